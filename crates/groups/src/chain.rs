//! Explains what keeps one dead function in the program.

use std::collections::VecDeque;

use metabol_verdict::Place;
use rustc_hash::FxHashMap;

use crate::graph::NodeId;
use crate::{Cut, FunctionIndex, Group, Groups};

/// One way from an entry to the function.
pub struct Chain {
    /// From the function's user outward, ending at the entry. Empty if the function is the entry.
    pub steps: Vec<Step>,
    /// What frees the entry.
    pub cuts: Vec<Cut>,
}

pub struct Step {
    pub title: String,
    /// Where it refers to the step before, if it is code.
    pub place: Option<Place>,
}

impl Groups<'_> {
    /// The shortest chain from each entry that holds a dead function, shortest first.
    pub fn chains(&self, function: FunctionIndex) -> impl Iterator<Item = Chain> {
        let start = self.firsts[function as usize];
        let mut toward: FxHashMap<NodeId, Option<(NodeId, Place)>> =
            FxHashMap::from_iter([(start, None)]);
        let mut pending = VecDeque::from([start]);
        std::iter::from_fn(move || {
            while let Some(id) = pending.pop_front() {
                for edge in self
                    .references
                    .edges_to(id)
                    .iter()
                    .filter(|edge| !self.holders.is_alive[edge.from as usize])
                {
                    toward.entry(edge.from).or_insert_with(|| {
                        pending.push_back(edge.from);
                        Some((id, edge.place))
                    });
                }
                if self.holders.is_entry[id as usize] {
                    let (mut steps, mut cuts, mut at) = (Vec::new(), self.cuts(id), id);
                    if self.references.node(id).variable().is_some() {
                        cuts.retain(|cut| cut.target == toward[&id].map(|(next, _)| next));
                    }
                    while let Some((next, place)) = toward[&at] {
                        steps.push(Step {
                            title: self.title(at),
                            place: self.place(at).map(|_| place),
                        });
                        at = next;
                    }
                    steps.reverse();
                    return Some(Chain { steps, cuts });
                }
            }
            None
        })
    }

    /// The smallest decision that frees the function, unless too many entries hold it.
    pub fn group_of(&self, function: FunctionIndex) -> Option<Group> {
        let set = self.holders.of[self.firsts[function as usize] as usize];
        self.ranking.iter().position(|summary| summary.set == set).map(|rank| self.get(rank))
    }
}
