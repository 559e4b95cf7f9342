//! Finds the entries, and for each node the set of entries that keep it in the program.

use metabol_flow::Graph;
use rustc_hash::FxHashMap;

use crate::graph::{Kind, NodeId, References};

/// Code that more entries than this hold is too widely shared to be one decision.
pub const MOST_HOLDERS: usize = 6;

/// Sorted, and padded with [`NOBODY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HolderSet([NodeId; MOST_HOLDERS]);

const NOBODY: NodeId = NodeId::MAX;

impl HolderSet {
    pub const EMPTY: Self = HolderSet([NOBODY; MOST_HOLDERS]);
    /// Stands for any set that is too large.
    pub const MANY: Self = HolderSet([NOBODY - 1; MOST_HOLDERS]);

    pub fn entries(&self) -> &[NodeId] {
        &self.0[..self.0.partition_point(|&entry| entry < NOBODY - 1)]
    }

    fn with(mut self, entry: NodeId) -> Self {
        match self.0.binary_search(&entry) {
            Ok(_) => self,
            Err(_) if self.0[MOST_HOLDERS - 1] != NOBODY => Self::MANY,
            Err(at) => {
                self.0[at..].rotate_right(1);
                self.0[at] = entry;
                self
            }
        }
    }

    fn union(self, other: Self) -> Self {
        if other == Self::MANY {
            other
        } else {
            other.entries().iter().fold(self, |set, &entry| set.with(entry))
        }
    }

    fn subsets(self) -> impl Iterator<Item = HolderSet> {
        (1u32..1 << self.entries().len()).map(move |mask| {
            let chosen = self.entries().iter().zip(0..).filter(|(_, bit)| mask >> bit & 1 != 0);
            chosen.fold(Self::EMPTY, |set, (&entry, _)| set.with(entry))
        })
    }
}

pub struct Holders {
    /// It stays whatever is cut.
    pub is_alive: Vec<bool>,
    pub is_entry: Vec<bool>,
    pub of: Vec<HolderSet>,
    /// The nodes that have holders, by their set.
    sorted: Vec<NodeId>,
    /// Where the nodes of each set of several entries start in `sorted`. Those of one entry are found by it.
    starts: FxHashMap<HolderSet, u32>,
    single_starts: Vec<u32>,
}

impl Holders {
    pub fn new(references: &References) -> Self {
        let References { nodes, graph, .. } = references;
        let is_root = |&id: &NodeId| {
            let node = references.node(id);
            let is_unused =
                graph.predecessors(id).is_empty() && !matches!(node.kind, Kind::Function);
            !node.is_dead() && (node.is_root || node.is_exported || is_unused)
        };
        let mut is_alive =
            graph.reach(references.ids().filter(is_root), |id| !references.node(id).is_dead());
        let mut is_entry = vec![false; nodes.len()];
        for id in references.ids().filter(|&id| is_dead_table(references, id)) {
            is_entry[id as usize] = std::mem::take(&mut is_alive[id as usize]);
        }
        for id in references.ids().filter(|&id| references.node(id).is_dead()) {
            let node = references.node(id);
            let is_held = graph.predecessors(id).iter().any(|&from| is_alive[from as usize]);
            is_entry[id as usize] = is_held
                || node.is_exported
                || matches!(&node.kind, Kind::Branch(branch) if branch.is_entry);
        }

        let of = vec![HolderSet::EMPTY; nodes.len()];
        let mut holders = Holders {
            is_alive,
            is_entry,
            of,
            sorted: Vec::new(),
            starts: FxHashMap::default(),
            single_starts: Vec::new(),
        };
        let order = sources_first(graph);
        order.iter().for_each(|&id| {
            if holders.is_entry[id as usize] {
                holders.spread(id, graph)
            }
        });
        // What no entry reaches has no reference, or only ones from a cycle that it is in.
        for id in order.into_iter().filter(|&id| references.node(id).is_dead()) {
            if holders.of[id as usize] == HolderSet::EMPTY {
                holders.is_entry[id as usize] = true;
                holders.spread(id, graph);
            }
        }
        holders.index();
        holders
    }

    /// A set only grows, and at most a few times, so all calls together take linear time.
    fn spread(&mut self, entry: NodeId, graph: &Graph) {
        let mut pending = vec![entry];
        let own = HolderSet::EMPTY.with(entry);
        while let Some(id) = pending.pop() {
            let grown = self.of[id as usize].union(own);
            if std::mem::replace(&mut self.of[id as usize], grown) != grown {
                pending
                    .extend(graph.successors(id).iter().filter(|&&to| !self.is_alive[to as usize]));
            }
        }
    }

    fn index(&mut self) {
        self.sorted = (0..self.of.len() as NodeId)
            .filter(|&id| !self.of[id as usize].entries().is_empty())
            .collect();
        self.sorted.sort_by_key(|&id| self.of[id as usize]);
        self.single_starts = vec![u32::MAX; self.of.len()];
        for (at, &id) in self.sorted.iter().enumerate().rev() {
            match self.of[id as usize].entries() {
                &[entry] => self.single_starts[entry as usize] = at as u32,
                _ => _ = self.starts.insert(self.of[id as usize], at as u32),
            }
        }
    }

    /// Each set, with the nodes that exactly it holds.
    pub fn sets(&self) -> impl Iterator<Item = (HolderSet, &[NodeId])> {
        let alike =
            self.sorted.chunk_by(|&left, &right| self.of[left as usize] == self.of[right as usize]);
        alike.map(|nodes| (self.of[nodes[0] as usize], nodes))
    }

    /// The nodes that go if all the set's entries are cut.
    pub fn freed_by(&self, set: HolderSet) -> impl Iterator<Item = NodeId> {
        set.subsets().flat_map(move |subset| {
            let start = match subset.entries() {
                &[entry] => Some(self.single_starts[entry as usize]),
                _ => self.starts.get(&subset).copied(),
            };
            let later =
                start.and_then(|start| self.sorted.get(start as usize..)).unwrap_or_default();
            later.iter().copied().take_while(move |&id| self.of[id as usize] == subset)
        })
    }

    /// The same for any number of entries, at the cost of a walk of the whole graph.
    pub fn freed_by_many(&self, entries: &[NodeId], graph: &Graph) -> Vec<NodeId> {
        let ids = 0..self.of.len() as NodeId;
        let is_held = |id: NodeId| !self.is_alive[id as usize];
        let others = ids.clone().filter(|id| self.is_entry[*id as usize] && !entries.contains(id));
        let (kept, reached) =
            (graph.reach(others, is_held), graph.reach(entries.iter().copied(), is_held));
        ids.filter(|&id| reached[id as usize] && !kept[id as usize]).collect()
    }
}

/// A table of functions that are all dead is one decision, not one for each row.
fn is_dead_table(references: &References, id: NodeId) -> bool {
    let targets = || references.graph.successors(id).iter().map(|&to| references.node(to));
    references.node(id).variable().is_some_and(|variable| !variable.is_virtual_table())
        && !references.node(id).is_root
        && targets().filter(|node| node.is_dead()).count() > 1
        && targets().all(|node| matches!(node.kind, Kind::Dead | Kind::Library))
}

/// Orders the nodes so that none comes before one that reaches it, unless they share a cycle.
fn sources_first(graph: &Graph) -> Vec<NodeId> {
    let count = graph.node_count() as NodeId;
    let rooted = Graph::new(count as usize + 1, |id| {
        let (all, own) =
            if id == 0 { (0..count, &[][..]) } else { (0..0, graph.successors(id - 1)) };
        all.chain(own.iter().copied()).map(|to| to + 1)
    });
    rooted.reverse_postorder()[1..].iter().map(|id| id - 1).collect()
}

#[cfg(test)]
mod tests {
    use metabol_verdict::Place;

    use super::*;
    use crate::graph::{Edge, Node};

    #[test]
    fn a_set_frees_just_what_no_other_entry_reaches() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let count = random.u32(2..30);
            let node = |_| match random.u8(..6) {
                0 => Node { is_root: true, ..Node::new(Kind::Function, 0) },
                1 => Node::new(Kind::Library, 0),
                _ => Node::new(Kind::Dead, 0),
            };
            let nodes = (0..count).map(node).collect();
            let edge = |_| Edge {
                from: random.u32(..count),
                to: random.u32(..count),
                place: Place { file: 0, line: 0 },
            };
            let references = References::new(nodes, (0..count * 3 / 2).map(edge).collect());
            let holders = Holders::new(&references);
            assert!(
                references.ids().all(|id| !references.node(id).is_dead()
                    || holders.of[id as usize] != HolderSet::EMPTY)
            );
            for (set, _) in holders.sets() {
                let mut freed: Vec<NodeId> = holders.freed_by(set).collect();
                freed.sort_unstable();
                assert_eq!(
                    freed,
                    holders.freed_by_many(set.entries(), &references.graph),
                    "seed {seed}"
                );
                for &id in &freed {
                    let is_cut = |from: &NodeId| {
                        holders.is_alive[*from as usize] && set.entries().contains(&id)
                    };
                    let is_gone = |from: &NodeId| {
                        freed.contains(from)
                            || holders.of[*from as usize] == HolderSet::EMPTY
                                && !holders.is_alive[*from as usize]
                    };
                    assert!(
                        references
                            .graph
                            .predecessors(id)
                            .iter()
                            .all(|from| is_cut(from) || is_gone(from)),
                        "seed {seed}"
                    );
                }
            }
        }
    }
}
