//! Dominator and post-dominator trees, by the Semi-NCA algorithm (Georgiadis, 2005).

use super::Graph;

const NONE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Dominators {
    parents: Vec<u32>,
    /// Each node's interval in a preorder walk of the tree. It is empty for a node outside the tree.
    spans: Vec<(u32, u32)>,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Self {
        Self::from_root(graph, 0)
    }

    /// Post-dominators. A loop with no way out is taken to end at its last node, so that nothing
    /// post-dominates a branch that may lead into it.
    pub fn reversed(graph: &Graph) -> Self {
        let exit = graph.node_count() as u32;
        let mut ends: Vec<u32> =
            (0..exit).filter(|&node| graph.successors(node).is_empty()).collect();
        let mut can_end = graph.reach_back(ends.iter().copied(), |_| true);
        for last in (0..exit).rev() {
            if can_end[last as usize] {
                continue;
            }
            ends.push(last);
            let mut pending = vec![last];
            while let Some(node) = pending.pop() {
                if !std::mem::replace(&mut can_end[node as usize], true) {
                    pending.extend(graph.predecessors(node));
                }
            }
        }
        let backward = Graph::new(exit as usize + 1, |node| {
            if node == exit { &ends } else { graph.predecessors(node) }.iter().copied()
        });
        let mut tree = Self::from_root(&backward, exit);
        tree.parents.iter_mut().filter(|parent| **parent == exit).for_each(|parent| *parent = NONE);
        tree
    }

    /// The nearest other node that dominates `node`.
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.parents[node as usize]).filter(|&parent| parent != NONE)
    }

    /// A node in the tree dominates itself.
    pub fn dominates(&self, above: u32, below: u32) -> bool {
        let (start, end) = self.spans[above as usize];
        (start..end).contains(&self.spans[below as usize].0)
    }

    /// Sorting by this puts each node before the ones that it dominates, and keeps those together.
    pub fn preorder(&self, node: u32) -> u32 {
        self.spans[node as usize].0
    }

    fn from_root(graph: &Graph, root: u32) -> Self {
        let Search { nodes, numbers, parents: search_parents } = Search::new(graph, root);
        let semi = semidominators(graph, &nodes, &numbers, &search_parents);
        let mut dominators = search_parents;
        for at in 1..nodes.len() {
            while dominators[at] > semi[at] {
                dominators[at] = dominators[dominators[at] as usize];
            }
        }

        let mut sizes = vec![1; nodes.len()];
        for at in (1..nodes.len()).rev() {
            sizes[dominators[at] as usize] += sizes[at];
        }
        let mut tree = Dominators {
            parents: vec![NONE; numbers.len()],
            spans: vec![(NONE, NONE); numbers.len()],
        };
        tree.spans[root as usize] = (0, sizes[0]);
        let mut next_child = vec![1; nodes.len()];
        for at in 1..nodes.len() {
            let parent = dominators[at] as usize;
            let start = next_child[parent];
            next_child[parent] += sizes[at];
            next_child[at] = start + 1;
            tree.parents[nodes[at] as usize] = nodes[parent];
            tree.spans[nodes[at] as usize] = (start, start + sizes[at]);
        }
        tree
    }
}

/// A depth-first search. `parents` is indexed by, and holds, preorder numbers.
struct Search {
    nodes: Vec<u32>,
    numbers: Vec<u32>,
    parents: Vec<u32>,
}

impl Search {
    fn new(graph: &Graph, root: u32) -> Self {
        let mut search = Search {
            nodes: Vec::new(),
            numbers: vec![NONE; graph.node_count()],
            parents: Vec::new(),
        };
        let mut pending = vec![(root, 0)];
        while let Some((node, parent)) = pending.pop() {
            if search.numbers[node as usize] == NONE {
                let number = search.nodes.len() as u32;
                search.numbers[node as usize] = number;
                search.nodes.push(node);
                search.parents.push(parent);
                pending.extend(graph.successors(node).iter().map(|&next| (next, number)));
            }
        }
        search
    }
}

fn semidominators(graph: &Graph, nodes: &[u32], numbers: &[u32], parents: &[u32]) -> Vec<u32> {
    let mut semi: Vec<u32> = (0..nodes.len() as u32).collect();
    // The least semidominator on the compressed path from each node up to its `ancestors` entry.
    let mut least = semi.clone();
    let mut ancestors = parents.to_vec();
    let mut path = Vec::new();
    for at in (1..nodes.len()).rev() {
        for from in graph.predecessors(nodes[at]).iter().map(|&from| numbers[from as usize]) {
            if from == NONE {
                continue;
            }
            let mut node = from as usize;
            while node > at && ancestors[node] as usize > at {
                path.push(node);
                node = ancestors[node] as usize;
            }
            while let Some(below) = path.pop() {
                least[below] = least[below].min(least[node]);
                ancestors[below] = ancestors[node];
                node = below;
            }
            semi[at] = semi[at].min(least[from as usize]);
        }
        least[at] = semi[at];
    }
    semi
}
