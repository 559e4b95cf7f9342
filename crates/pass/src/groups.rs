//! Gathers an optimised function's marks into groups that one probe can stand for.
//!
//! A barrier is an instruction after which the program may not go on: a call that may not return,
//! or a volatile or atomic access. Barriers cut blocks into stretches.
//!
//! Invariant: a mark only moves to a place that dominates it, so whenever its site runs, the probe
//! has fired already.

use anyhow::Result;
use metabol_flow::{Dominators, Graph, Loops};
use metabol_llvm::{Attribute, Block, Function, Instruction};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::marks::{Mark, Marker};

/// How many blocks a mark may move up across. It keeps the work linear.
const FARTHEST: usize = 64;

/// A function's blocks, numbered.
pub struct Layout<'m> {
    pub blocks: Vec<Block<'m>>,
    pub graph: Graph,
}

impl<'m> Layout<'m> {
    pub fn new(function: Function<'m>) -> Self {
        let blocks: Vec<Block> = function.blocks().collect();
        let numbers: FxHashMap<Block, u32> = blocks.iter().copied().zip(0..).collect();
        let graph =
            Graph::new(blocks.len(), |at| blocks[at as usize].successors().map(|to| numbers[&to]));
        Layout { blocks, graph }
    }
}

pub struct Stretch<'m> {
    pub block: u32,
    /// The barrier or terminator that ends it.
    pub end: Instruction<'m>,
    /// Where its first mark was, or else its end.
    pub place: Instruction<'m>,
    pub marks: Vec<Mark>,
    /// The stretch that takes its marks. It is its own if none does.
    pub leader: usize,
}

pub struct Groups<'m> {
    pub layout: Layout<'m>,
    pub dominators: Dominators,
    pub loops: Loops,
    pub stretches: Vec<Stretch<'m>>,
    /// Where each block's stretches start, and then their total.
    starts: Vec<usize>,
    has_barrier: Vec<bool>,
}

impl<'m> Groups<'m> {
    /// Takes the marks out of the function.
    pub fn take(function: Function<'m>, marker: Marker<'m>) -> Result<Self> {
        let layout = Layout::new(function);
        let barriers = Barriers::new();
        let (mut stretches, mut starts, mut has_barrier) = (Vec::new(), vec![0], Vec::new());
        for (&block, number) in layout.blocks.iter().zip(0..) {
            let (mut marks, mut place, mut crossed) = (Vec::new(), None, false);
            for instruction in block.instructions() {
                if let Some(mark) = marker.read(instruction)? {
                    marks.push(mark);
                    marker.module.remove(instruction);
                    continue;
                }
                if !marks.is_empty() {
                    place.get_or_insert(instruction);
                }
                let is_barrier = barriers.is_barrier(instruction);
                crossed |= is_barrier;
                if is_barrier || instruction.next().is_none() {
                    let (place, marks) =
                        (place.take().unwrap_or(instruction), std::mem::take(&mut marks));
                    stretches.push(Stretch {
                        block: number,
                        end: instruction,
                        place,
                        marks,
                        leader: stretches.len(),
                    });
                }
            }
            starts.push(stretches.len());
            has_barrier.push(crossed);
        }
        let dominators = Dominators::new(&layout.graph);
        let loops = Loops::new(&layout.graph, &dominators);
        Ok(Groups { layout, dominators, loops, stretches, starts, has_barrier })
    }

    pub fn has_barrier(&self, block: u32) -> bool {
        self.has_barrier[block as usize]
    }

    pub fn first_stretch(&self, block: u32) -> usize {
        self.starts[block as usize]
    }

    pub fn last_stretch(&self, block: u32) -> usize {
        self.starts[block as usize + 1] - 1
    }

    /// Drops each mark that an equal one dominates.
    pub fn drop_twins(&mut self) {
        let mut order: Vec<usize> = (0..self.stretches.len()).collect();
        order.sort_by_key(|&at| self.dominators.preorder(self.stretches[at].block));
        let mut kept_in: FxHashMap<Mark, u32> = FxHashMap::default();
        for at in order {
            let Stretch { block, marks, .. } = &mut self.stretches[at];
            marks.retain(|&mark| {
                let is_twin = kept_in
                    .get(&mark)
                    .is_some_and(|&above| self.dominators.dominates(above, *block));
                if !is_twin {
                    kept_in.insert(mark, *block);
                }
                !is_twin
            });
        }
    }

    /// Moves marks up to the earliest stretch that always leads to them with no barrier between.
    /// That takes them out of each loop whose first round is sure to reach them.
    pub fn merge_upward(&mut self) {
        let after = Dominators::reversed(&self.layout.graph);
        for block in self.layout.graph.reverse_postorder() {
            let Some(anchor) = self.anchor(block).filter(|&anchor| after.dominates(block, anchor))
            else {
                continue;
            };
            if self.is_clear_between(anchor, block) {
                let (from, leader) =
                    (self.first_stretch(block), self.stretches[self.last_stretch(anchor)].leader);
                self.stretches[from].leader = leader;
                self.move_marks(from, leader);
            }
        }
    }

    pub fn move_marks(&mut self, from: usize, to: usize) {
        let marks = std::mem::take(&mut self.stretches[from].marks);
        self.stretches[to].marks.extend(marks);
    }

    /// The nearest dominator that is in no loop but those that hold `block`.
    fn anchor(&self, block: u32) -> Option<u32> {
        let above = std::iter::successors(self.dominators.parent(block), |&node| {
            self.dominators.parent(node)
        });
        above.take(FARTHEST).find(|&node| {
            self.loops.innermost(node).is_none_or(|header| self.loops.holds(header, block))
        })
    }

    fn is_clear_between(&self, anchor: u32, block: u32) -> bool {
        let mut between = FxHashSet::default();
        let mut pending = vec![block];
        while let Some(node) = pending.pop() {
            for &from in self.layout.graph.predecessors(node) {
                let is_between = from != anchor && !self.dominators.dominates(block, from);
                if is_between && between.insert(from) {
                    if self.has_barrier(from) || between.len() > FARTHEST {
                        return false;
                    }
                    pending.push(from);
                }
            }
        }
        !self.layout.blocks[anchor as usize].terminator().is_call()
    }

    /// Moves the marks that start a loop onto the edge into it, in a new block if need be.
    /// The graph does not learn of those blocks, so this comes last.
    pub fn leave_loop_headers(&mut self) {
        for header in (0..self.layout.blocks.len() as u32)
            .filter(|&block| self.loops.innermost(block) == Some(block))
        {
            let first = self.first_stretch(header);
            if self.stretches[first].marks.is_empty() {
                continue;
            }
            let mut outside = self.layout.graph.predecessors(header).to_vec();
            outside.retain(|&from| !self.dominators.dominates(header, from));
            outside.dedup();
            let blocks: Vec<Block> =
                outside.iter().map(|&from| self.layout.blocks[from as usize]).collect();
            if let Some(preheader) = self.layout.blocks[header as usize].split_predecessors(&blocks)
            {
                let stretch = &mut self.stretches[first];
                (stretch.place, stretch.block) = (preheader.terminator(), outside[0]);
            }
        }
    }
}

struct Barriers {
    will_return: Attribute,
    no_unwind: Attribute,
}

impl Barriers {
    fn new() -> Self {
        Barriers {
            will_return: Attribute::named("willreturn"),
            no_unwind: Attribute::named("nounwind"),
        }
    }

    fn is_barrier(&self, instruction: Instruction<'_>) -> bool {
        if !instruction.is_call() {
            return instruction.is_volatile_or_atomic();
        }
        // LLVM also says `willreturn` of the program's own functions, though they may crash.
        let is_library = instruction.callee().is_some_and(|callee| callee.entry().is_none());
        !(is_library
            && self.will_return.applies_to(instruction)
            && self.no_unwind.applies_to(instruction))
    }
}
