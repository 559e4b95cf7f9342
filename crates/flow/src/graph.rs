//! Directed graphs over dense indices, with the analyses that placement and thinning share.

mod dominators;
mod loops;

pub use dominators::Dominators;
pub use loops::Loops;

/// Node 0 is the entry.
#[derive(Clone, Debug)]
pub struct Graph {
    successors: Adjacency,
    predecessors: Adjacency,
}

#[derive(Clone, Debug)]
struct Adjacency {
    starts: Vec<u32>,
    targets: Vec<u32>,
}

impl Graph {
    pub fn new<Targets: IntoIterator<Item = u32>>(
        len: usize,
        mut successors: impl FnMut(u32) -> Targets,
    ) -> Self {
        let mut forward =
            Adjacency { starts: Vec::with_capacity(len + 1), targets: Vec::with_capacity(2 * len) };
        forward.starts.push(0);
        for node in 0..len as u32 {
            forward.targets.extend(successors(node));
            forward.starts.push(forward.targets.len() as u32);
        }
        Graph { predecessors: forward.reversed(), successors: forward }
    }

    pub fn node_count(&self) -> usize {
        self.successors.starts.len() - 1
    }

    pub fn successors(&self, node: u32) -> &[u32] {
        self.successors.of(node)
    }

    pub fn predecessors(&self, node: u32) -> &[u32] {
        self.predecessors.of(node)
    }

    /// The nodes that the entry reaches, each before its successors unless a cycle forbids it.
    pub fn reverse_postorder(&self) -> Vec<u32> {
        let mut order = Vec::with_capacity(self.node_count());
        let mut visited = vec![false; self.node_count()];
        visited[0] = true;
        let mut stack = vec![(0, self.successors(0).iter())];
        while let Some((node, rest)) = stack.last_mut() {
            match rest.find(|&&next| !visited[next as usize]) {
                Some(&next) => {
                    visited[next as usize] = true;
                    stack.push((next, self.successors(next).iter()));
                }
                None => {
                    order.push(*node);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Which nodes are among `seeds`, or follow one by steps onto nodes that `enter` accepts.
    pub fn reach(
        &self,
        seeds: impl IntoIterator<Item = u32>,
        enter: impl Fn(u32) -> bool,
    ) -> Vec<bool> {
        self.successors.reach(seeds, enter)
    }

    /// The same against the direction of the edges.
    pub fn reach_back(
        &self,
        seeds: impl IntoIterator<Item = u32>,
        enter: impl Fn(u32) -> bool,
    ) -> Vec<bool> {
        self.predecessors.reach(seeds, enter)
    }
}

impl Adjacency {
    fn of(&self, node: u32) -> &[u32] {
        &self.targets[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    fn reversed(&self) -> Self {
        let mut starts = vec![0; self.starts.len()];
        for &to in &self.targets {
            starts[to as usize] += 1;
        }
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut targets = vec![0; self.targets.len()];
        for from in (0..starts.len() as u32 - 1).rev() {
            for &to in self.of(from) {
                starts[to as usize] -= 1;
                targets[starts[to as usize] as usize] = from;
            }
        }
        Adjacency { starts, targets }
    }

    fn reach(
        &self,
        seeds: impl IntoIterator<Item = u32>,
        enter: impl Fn(u32) -> bool,
    ) -> Vec<bool> {
        let mut reached = vec![false; self.starts.len() - 1];
        let mut pending: Vec<u32> = seeds.into_iter().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut reached[node as usize], true) {
                pending.extend(
                    self.of(node).iter().filter(|&&next| !reached[next as usize] && enter(next)),
                );
            }
        }
        reached
    }
}
