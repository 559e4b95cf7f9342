//! Finds a function's untaken branches, and which of its code only deals with errors.

use metabol_flow::{Dominators, Graph, Node};
use metabol_map::Failure;

pub struct Shape {
    pub graph: Graph,
    /// For each block, the surest failure that every way on from it meets.
    pub doom: Vec<Option<Failure>>,
}

impl Shape {
    pub fn new(nodes: &[Node], failures: impl Iterator<Item = (u32, Failure)> + Clone) -> Self {
        let graph = Graph::new(nodes.len(), |at| nodes[at as usize].successors.iter().copied());
        let mut doom = vec![None; nodes.len()];
        for level in [Failure::Certain, Failure::Named] {
            let mut ways_out: Vec<usize> = nodes.iter().map(|node| node.successors.len()).collect();
            let mut is_doomed = vec![false; nodes.len()];
            let mut pending: Vec<u32> =
                failures.clone().filter(|(_, it)| *it >= level).map(|(at, _)| at).collect();
            while let Some(at) = pending.pop() {
                if std::mem::replace(&mut is_doomed[at as usize], true) {
                    continue;
                }
                doom[at as usize].get_or_insert(level);
                for &from in graph.predecessors(at) {
                    ways_out[from as usize] -= 1;
                    if ways_out[from as usize] == 0 {
                        pending.push(from);
                    }
                }
            }
        }
        Shape { graph, doom }
    }

    /// For each dead block, the first block of its branch: its topmost dead dominator.
    pub fn heads(&self, is_dead: impl Fn(u32) -> bool) -> Vec<Option<u32>> {
        let dominators = Dominators::new(&self.graph);
        let mut heads = vec![None; self.graph.node_count()];
        for block in self.graph.reverse_postorder().into_iter().filter(|&block| is_dead(block)) {
            heads[block as usize] =
                dominators.parent(block).and_then(|above| heads[above as usize]).or(Some(block));
        }
        heads
    }
}
