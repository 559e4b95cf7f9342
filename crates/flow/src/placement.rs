//! Chooses the nodes to mark.
//!
//! Nodes that always run together, if callees return, form a class with at most one mark, on its
//! first node. A class goes without one if its verdict follows from its neighbours', or if knowing
//! it is not worth a probe.

use crate::node::{all_edges, designed_edges};
use crate::{Dominators, Graph, Node, Watch};

/// The most lines that may be left unobserved to save a probe. It spares the arms that are small
/// enough to if-convert.
const SPARED_LINES: u32 = 1;
/// The same for code that marks further on show to be live whenever it runs to its end.
const SPARED_WITNESSED_LINES: u32 = 4;

/// How much users need a node's own verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    /// It calls nothing, and is the first code on this many lines.
    Lines(u32),
    /// It must be found dead whenever it is.
    Full,
}

/// Marks the entry and whichever other nodes need it.
pub fn place_marks(nodes: &mut [Node], worth: &[Worth]) {
    let graph = all_edges(nodes, |_| true);
    let designed = designed_edges(nodes, |_| true);
    let before = Dominators::new(&graph);
    let after = Dominators::reversed(&designed);
    let order = graph.reverse_postorder();

    let mut heads: Vec<u32> = (0..nodes.len() as u32).collect();
    let mut class_worth = worth.to_vec();
    for &node in &order {
        if let Some(parent) = before.parent(node).filter(|&parent| after.dominates(node, parent)) {
            let head = heads[parent as usize];
            heads[node as usize] = head;
            class_worth[head as usize] = class_worth[head as usize].max(worth[node as usize]);
        }
    }

    // Whether the class's verdict is always live or dead.
    let mut decided = vec![false; nodes.len()];
    for &head in order.iter().filter(|&&node| heads[node as usize] == node) {
        let leads_here = |&from: &u32| {
            before.dominates(head, from)
                || decided[heads[from as usize] as usize] && after.dominates(head, from)
        };
        if head != 0 && graph.predecessors(head).iter().all(leads_here) {
            decided[head as usize] = true;
        } else if head == 0 || class_worth[head as usize] == Worth::Full {
            decided[head as usize] = true;
            nodes[head as usize].watch = Watch::Marked;
        }
    }

    // The lines in and below each node that have no better witness than it has.
    let mut in_doubt = vec![0; nodes.len()];
    let mut horizon = Horizon::new(nodes.len());
    for &node in order.iter().rev() {
        let at = node as usize;
        let (Worth::Lines(own), false) = (worth[at], decided[heads[at] as usize]) else { continue };
        let lines = in_doubt[at] + own;
        let needs_mark = heads[at] == node
            && lines > SPARED_LINES
            && (lines > SPARED_WITNESSED_LINES
                || !horizon.is_witnessed(node, nodes, &designed, &before));
        if needs_mark {
            nodes[at].watch = Watch::Marked;
        } else if let Some(parent) = before.parent(node) {
            in_doubt[parent as usize] += lines;
        }
    }
}

/// Searches forward from a node for a way on that passes no mark.
struct Horizon {
    last_searched_from: Vec<Option<u32>>,
}

impl Horizon {
    /// Keeps placement linear in the size of the function.
    const MOST_NODES: usize = 64;

    fn new(len: usize) -> Self {
        Horizon { last_searched_from: vec![None; len] }
    }

    /// Whether every way on from `start` meets a mark that `start` dominates.
    fn is_witnessed(
        &mut self,
        start: u32,
        nodes: &[Node],
        graph: &Graph,
        before: &Dominators,
    ) -> bool {
        let mut pending = vec![start];
        for _ in 0..Self::MOST_NODES {
            let Some(node) = pending.pop() else { return true };
            let successors = graph.successors(node);
            if successors.is_empty() || successors.iter().any(|&to| !before.dominates(start, to)) {
                return false;
            }
            for &to in successors.iter().filter(|&&to| nodes[to as usize].watch == Watch::Inferred)
            {
                if self.last_searched_from[to as usize].replace(start) != Some(start) {
                    pending.push(to);
                }
            }
        }
        false
    }
}
