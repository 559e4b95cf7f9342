//! Turns the hits of a function's marks into a verdict for each of its nodes.
//!
//! First comes the set of nodes that may have run; the rest are dead. That step is exact logic.
//! Within the set, a node is live if it lies on every path to a live node, or on every path from
//! one. The second half presumes that callees return, so it errs only toward live.

use serde::{Deserialize, Serialize};

use crate::node::{all_edges, designed_edges};
use crate::{Dominators, Graph, Node, Stop, Watch};

/// Ordered so that the verdict of several copies of the same code is the greatest of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Dead,
    Unobserved,
    Live,
}

/// `probed` has, for each [`Watch::Marked`] node, what its probes say: live if one that proves it
/// was hit, unobserved if one that only permits it was. Other nodes' entries are not read.
pub fn infer(nodes: &[Node], probed: &[Verdict]) -> Vec<Verdict> {
    let direct = |node: u32| direct(nodes, probed, node);
    let all = 0..nodes.len() as u32;
    if direct(0).is_some() && !all.clone().any(|node| is_witness(direct(node))) {
        return vec![Verdict::Dead; nodes.len()];
    }
    if nodes.len() == 1 {
        return vec![direct(0).unwrap_or(Verdict::Unobserved)];
    }

    let Implications { possible, implied } = Implications::new(nodes, probed);
    let proven = all.filter(|&node| direct(node) == Some(Verdict::Live));
    let live = implied.reach(proven, |node| possible[node as usize]);

    let verdict = |(live, possible)| match (live, possible) {
        (true, _) => Verdict::Live,
        (false, true) => Verdict::Unobserved,
        (false, false) => Verdict::Dead,
    };
    live.into_iter().zip(possible).map(verdict).collect()
}

/// Which nodes ran along with which. That holds for any part of the runs behind the hits, too.
pub struct Implications {
    possible: Vec<bool>,
    implied: Graph,
}

impl Implications {
    /// Takes what [`infer`] does.
    pub fn new(nodes: &[Node], probed: &[Verdict]) -> Self {
        let direct = |node: u32| direct(nodes, probed, node);
        let graph = all_edges(nodes, |_| true);
        let unwatched_entry = direct(0).is_none().then_some(0);
        let witnesses = (0..nodes.len() as u32).filter(|&node| is_witness(direct(node)));
        let mut possible =
            graph.reach(witnesses.chain(unwatched_entry), |node| direct(node).is_none());
        rule_out_dead_ends(nodes, &graph, Stop::Never, &mut possible);
        let mut plausible = possible.clone();
        rule_out_dead_ends(nodes, &graph, Stop::Call, &mut plausible);

        let before = Dominators::new(&all_edges(nodes, |node| possible[node as usize]));
        let always_after = Dominators::reversed(&designed_edges(nodes, |_| true));
        let plausibly_after =
            Dominators::reversed(&designed_edges(nodes, |node| plausible[node as usize]));
        let implied = Graph::new(nodes.len(), |node| {
            [&before, &always_after, &plausibly_after]
                .into_iter()
                .filter_map(move |tree| tree.parent(node))
        });
        Implications { possible, implied }
    }

    /// The nearest nodes that ran if `node` did.
    pub fn of(&self, node: u32) -> impl Iterator<Item = u32> {
        self.implied.successors(node).iter().copied().filter(|&to| self.possible[to as usize])
    }
}

fn direct(nodes: &[Node], probed: &[Verdict], node: u32) -> Option<Verdict> {
    match nodes[node as usize].watch {
        Watch::Inferred => None,
        Watch::Marked => Some(probed[node as usize]),
        Watch::Known => Some(Verdict::Live),
    }
}

fn is_witness(direct: Option<Verdict>) -> bool {
    direct.is_some_and(|verdict| verdict != Verdict::Dead)
}

/// A node that cannot stop did not run if none of its successors did. A cycle of such nodes stays
/// possible, as a program can spin there until it is killed.
fn rule_out_dead_ends(
    nodes: &[Node],
    graph: &Graph,
    presumed_to_pass: Stop,
    possible: &mut [bool],
) {
    let passes_through = |node: u32| {
        let Node { stop, watch, successors, .. } = &nodes[node as usize];
        *stop <= presumed_to_pass && *watch == Watch::Inferred && !successors.is_empty()
    };
    let all = 0..nodes.len() as u32;
    let mut ways_on: Vec<usize> = all
        .clone()
        .map(|node| graph.successors(node).iter().filter(|&&to| possible[to as usize]).count())
        .collect();
    let mut pending: Vec<u32> = all.filter(|&node| ways_on[node as usize] == 0).collect();
    while let Some(node) = pending.pop() {
        if passes_through(node) && std::mem::take(&mut possible[node as usize]) {
            for &from in graph.predecessors(node) {
                ways_on[from as usize] -= 1;
                if ways_on[from as usize] == 0 {
                    pending.push(from);
                }
            }
        }
    }
}
