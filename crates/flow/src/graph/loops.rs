//! Natural loops and how they nest.

use super::{Dominators, Graph};

/// A loop is named by its header.
#[derive(Clone, Debug)]
pub struct Loops {
    innermost: Vec<Option<u32>>,
    enclosing: Vec<Option<u32>>,
    depths: Vec<u32>,
}

impl Loops {
    pub fn new(graph: &Graph, dominators: &Dominators) -> Self {
        let order = graph.reverse_postorder();
        let mut innermost = vec![None; graph.node_count()];
        let mut enclosing: Vec<Option<u32>> = vec![None; graph.node_count()];
        for &header in order.iter().rev() {
            let inside = |node: &&u32| dominators.dominates(header, **node);
            let mut pending: Vec<u32> =
                graph.predecessors(header).iter().filter(inside).copied().collect();
            if !pending.is_empty() {
                innermost[header as usize] = Some(header);
            }
            while let Some(mut node) = pending.pop() {
                if let Some(inner) = innermost[node as usize] {
                    node = std::iter::successors(Some(inner), |&at| enclosing[at as usize])
                        .last()
                        .unwrap_or(inner);
                    if node == header {
                        continue;
                    }
                    enclosing[node as usize] = Some(header);
                } else {
                    innermost[node as usize] = Some(header);
                }
                pending.extend(graph.predecessors(node).iter().filter(inside));
            }
        }
        let mut depths = vec![0; graph.node_count()];
        for &node in &order {
            depths[node as usize] = match innermost[node as usize] {
                Some(header) if header == node => {
                    1 + enclosing[node as usize].map_or(0, |outer| depths[outer as usize])
                }
                Some(header) => depths[header as usize],
                None => 0,
            };
        }
        Loops { innermost, enclosing, depths }
    }

    pub fn innermost(&self, node: u32) -> Option<u32> {
        self.innermost[node as usize]
    }

    /// Whether `node` is in the loop of `header`, or in one within it.
    pub fn holds(&self, header: u32, node: u32) -> bool {
        std::iter::successors(self.innermost(node), |&inner| self.enclosing[inner as usize])
            .any(|each| each == header)
    }

    pub fn depth(&self, node: u32) -> u32 {
        self.depths[node as usize]
    }
}
