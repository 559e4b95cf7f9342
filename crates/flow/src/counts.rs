//! Execution counts for every node from counters on a few (Knuth and Stevenson, 1973).
//!
//! The ends of nodes that edges join form junctions, and each node is an arc from one junction to
//! another. What flows into a junction flows out of it, so arcs that close no cycle need no
//! counter. A call may return any number of times: its node ends in the outside world, and an arc
//! of unknown count comes back. A fault or a kill leaves derived counts out by one.

use crate::node::all_edges;
use crate::{Dominators, Loops, Node, Stop, Watch};

/// Adds to the marks already placed until [`solve_counts`] can count every `wanted` node.
pub fn place_counters(nodes: &mut [Node], wanted: &[bool]) {
    let graph = all_edges(nodes, |_| true);
    let loops = Loops::new(&graph, &Dominators::new(&graph));
    let network = Network::new(nodes);
    let mut forest = Partition::new(network.junctions);
    for &(from, to) in &network.arcs[nodes.len()..] {
        forest.join(from, to);
    }
    let mut unmarked: Vec<usize> =
        (0..nodes.len()).filter(|&at| nodes[at].watch == Watch::Inferred).collect();
    unmarked.sort_by_key(|&at| (wanted[at], std::cmp::Reverse(loops.depth(at as u32))));
    for at in unmarked {
        let (from, to) = network.arcs[at];
        if !forest.join(from, to) && wanted[at] {
            nodes[at].watch = Watch::Marked;
        }
    }
}

/// `counted` has the count of each [`Watch::Marked`] node. A node's count is `None` if those do not
/// determine it.
pub fn solve_counts(nodes: &[Node], counted: &[u64]) -> Vec<Option<u64>> {
    let network = Network::new(nodes);
    let mut counts: Vec<Option<u64>> = nodes
        .iter()
        .zip(counted)
        .map(|(node, &count)| (node.watch == Watch::Marked).then_some(count))
        .collect();
    let mut surplus = vec![0i128; network.junctions];
    let mut unknown = vec![Vec::new(); network.junctions];
    for (arc, &(from, to)) in network.arcs.iter().enumerate() {
        if let Some(&Some(count)) = counts.get(arc) {
            surplus[from] -= i128::from(count);
            surplus[to] += i128::from(count);
        } else {
            unknown[from].push((arc, to));
            unknown[to].push((arc, from));
        }
    }

    // An unknown arc is determined if it is a bridge: it then carries all that the far side has over.
    let mut depths = vec![None; network.junctions];
    let mut highest = vec![0; network.junctions];
    for root in 0..network.junctions {
        let mut stack = vec![(root, None)];
        depths[root].get_or_insert(0);
        while let Some(&(junction, came_by)) = stack.last() {
            if let Some((arc, next)) = unknown[junction].pop() {
                match depths[next] {
                    Some(_) if Some(arc) == came_by => {}
                    Some(depth) => highest[junction] = highest[junction].min(depth),
                    None => {
                        (depths[next], highest[next]) = (Some(stack.len()), stack.len());
                        stack.push((next, Some(arc)));
                    }
                }
                continue;
            }
            stack.pop();
            let (Some(&(parent, _)), Some(arc)) = (stack.last(), came_by) else { continue };
            if highest[junction] == stack.len() && arc < nodes.len() {
                let flow = if network.arcs[arc].0 == junction {
                    surplus[junction]
                } else {
                    -surplus[junction]
                };
                counts[arc] = Some(u64::try_from(flow).unwrap_or(0));
            }
            surplus[parent] += surplus[junction];
            highest[parent] = highest[parent].min(highest[junction]);
        }
    }
    counts
}

struct Network {
    junctions: usize,
    /// One for each node, then the ones that come back from calls.
    arcs: Vec<(usize, usize)>,
}

impl Network {
    fn new(nodes: &[Node]) -> Self {
        let (start, end) = (|node: usize| 2 * node, |node: usize| 2 * node + 1);
        let outside = 2 * nodes.len();
        let mut ends = Partition::new(outside + 1);
        ends.join(outside, start(0));
        for (at, node) in nodes.iter().enumerate() {
            if node.edges().next().is_none() {
                ends.join(end(at), outside);
            }
            for to in node.edges() {
                ends.join(end(at), start(to as usize));
            }
        }
        let calls = |at: &usize| nodes[*at].stop == Stop::Call;
        let own =
            (0..nodes.len()).map(|at| (start(at), if calls(&at) { outside } else { end(at) }));
        let returns = (0..nodes.len()).filter(calls).map(|at| (outside, end(at)));
        let arcs = own.chain(returns).map(|(from, to)| (ends.find(from), ends.find(to))).collect();
        Network { junctions: outside + 1, arcs }
    }
}

/// Union-find with path halving.
struct Partition(Vec<usize>);

impl Partition {
    fn new(len: usize) -> Self {
        Partition((0..len).collect())
    }

    fn find(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    /// Returns whether the two were apart.
    fn join(&mut self, left: usize, right: usize) -> bool {
        let (left, right) = (self.find(left), self.find(right));
        self.0[left] = right;
        left != right
    }
}
