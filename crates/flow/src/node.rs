//! A block of source-level code, as far as inference needs to know it.

use serde::{Deserialize, Serialize};

use crate::Graph;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// Where control goes by design, an exception on its way to a handler in this function included.
    pub successors: Vec<u32>,
    /// Where an exception goes that only cleans up on its way out.
    pub cleanup: Option<u32>,
    pub stop: Stop,
    pub watch: Watch,
}

/// How control can enter a node and reach none of its successors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stop {
    /// It only computes on locals, so nobody can tell a kill inside it from one before it.
    #[default]
    Never,
    /// An instruction may fault, or leave an effect that outlasts a kill.
    Trap,
    /// A callee may exit, throw, jump away, block for ever or return twice.
    Call,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Watch {
    /// Its verdict comes from its neighbours.
    #[default]
    Inferred,
    Marked,
    /// A baseline says that it is live, so it has no mark.
    Known,
}

impl Node {
    pub fn edges(&self) -> impl Iterator<Item = u32> {
        self.successors.iter().copied().chain(self.cleanup)
    }
}

/// Whether there is an entry, and every edge leads to a node.
pub fn is_well_formed(nodes: &[Node]) -> bool {
    !nodes.is_empty() && nodes.iter().flat_map(Node::edges).all(|to| (to as usize) < nodes.len())
}

/// The same nodes with no word of a baseline, if any had one.
pub fn without_baseline(nodes: &[Node]) -> Option<Vec<Node>> {
    let forget = |node: &Node| match node.watch {
        Watch::Known => Node { watch: Watch::Inferred, ..node.clone() },
        _ => node.clone(),
    };
    nodes.iter().any(|node| node.watch == Watch::Known).then(|| nodes.iter().map(forget).collect())
}

/// The graph of every edge between nodes that `keep` accepts.
pub(crate) fn all_edges(nodes: &[Node], keep: impl Fn(u32) -> bool) -> Graph {
    Graph::new(nodes.len(), |from| {
        let keep = &keep;
        nodes[from as usize].edges().filter(move |&to| keep(from) && keep(to))
    })
}

/// The same without cleanup edges: where control goes if callees return.
pub(crate) fn designed_edges(nodes: &[Node], keep: impl Fn(u32) -> bool) -> Graph {
    Graph::new(nodes.len(), |from| {
        let keep = &keep;
        nodes[from as usize].successors.iter().copied().filter(move |&to| keep(from) && keep(to))
    })
}
