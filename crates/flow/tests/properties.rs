//! Placement and inference on random graphs, judged against walks through them.

use fastrand::Rng;
use metabol_flow::*;

const GRAPHS: u64 = 4000;

fn random_nodes(random: &mut Rng) -> (Vec<Node>, Vec<Worth>) {
    let len = random.u32(1..18);
    let mut node = |at: u32| {
        let stop = random.choice([Stop::Never, Stop::Trap, Stop::Call]).unwrap();
        let count =
            if at + 1 == len { 0 } else { random.choice([0, 1, 1, 1, 2, 2, 2, 3]).unwrap() };
        // As in LLVM, nothing jumps to the entry.
        let mut target = || {
            if random.u8(..5) == 0 {
                random.u32(1..len)
            } else {
                random.u32(at + 1..len.min(at + 5))
            }
        };
        let successors: Vec<u32> = (0..count).map(|_| target()).collect();
        let cleanup =
            (stop == Stop::Call && count == 1).then(target).filter(|_| random.u8(..4) == 0);
        let worth = random
            .choice([Worth::Lines(0), Worth::Lines(2), Worth::Lines(4), Worth::Full])
            .unwrap();
        (Node { successors, cleanup, stop, watch: Watch::Inferred }, worth)
    };
    (0..len).map(&mut node).unzip()
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// In any node that can stop, or spinning in a cycle; exceptions and second returns happen too.
    Anywhere,
    /// In a call, or at an exit.
    InCalls,
    AtExit,
}

/// The nodes entered, in order, or `None` if the walk did not end as asked.
fn walk(nodes: &[Node], ending: Ending, random: &mut Rng) -> Option<Vec<u32>> {
    let mut entered = vec![0];
    let mut at = 0;
    while entered.len() < 200 {
        let node = &nodes[at as usize];
        let can_stop = match ending {
            Ending::Anywhere => node.stop != Stop::Never,
            Ending::InCalls => node.stop == Stop::Call,
            Ending::AtExit => false,
        };
        if can_stop && random.u8(..6) == 0 {
            let calls: Vec<u32> =
                entered.iter().copied().filter(|&n| nodes[n as usize].stop == Stop::Call).collect();
            match random.choice(calls).filter(|_| random.bool()) {
                Some(setjmp) => at = setjmp,
                None => return Some(entered),
            }
            continue;
        }
        let ways: Vec<u32> =
            if ending == Ending::AtExit { node.successors.clone() } else { node.edges().collect() };
        let Some(next) = random.choice(ways) else { return Some(entered) };
        at = next;
        entered.push(at);
    }
    let spins = entered[..entered.len() - 1].contains(&at);
    (ending == Ending::Anywhere && spins).then_some(entered)
}

fn visits(nodes: &[Node], ending: Ending, random: &mut Rng) -> Vec<u64> {
    let mut counts = vec![0; nodes.len()];
    for _ in 0..random.u8(..4) {
        walk(nodes, ending, random)
            .into_iter()
            .flatten()
            .for_each(|node| counts[node as usize] += 1);
    }
    counts
}

fn verdicts(nodes: &[Node], visits: &[u64]) -> Vec<Verdict> {
    let probed: Vec<Verdict> =
        visits.iter().map(|&n| if n > 0 { Verdict::Live } else { Verdict::Dead }).collect();
    infer(nodes, &probed)
}

fn for_each_graph(check: impl Fn(Vec<Node>, Vec<Worth>, &mut Rng)) {
    for seed in 0..GRAPHS {
        let mut random = Rng::with_seed(seed);
        let (nodes, worth) = random_nodes(&mut random);
        check(nodes, worth, &mut random);
    }
}

#[test]
fn a_node_that_ran_is_never_dead() {
    for_each_graph(|mut nodes, worth, random| {
        place_marks(&mut nodes, &worth);
        let visits = visits(&nodes, Ending::Anywhere, random);
        for (verdict, count) in verdicts(&nodes, &visits).into_iter().zip(&visits) {
            assert!(*count == 0 || verdict != Verdict::Dead, "{nodes:?} {visits:?}");
        }
    });
}

#[test]
fn that_holds_for_any_marks_baseline_and_lifted_probes() {
    for_each_graph(|mut nodes, _, random| {
        for node in &mut nodes {
            node.watch = random
                .choice([
                    Watch::Inferred,
                    Watch::Inferred,
                    Watch::Marked,
                    Watch::Marked,
                    Watch::Known,
                ])
                .unwrap();
        }
        let visits = visits(&nodes, Ending::Anywhere, random);
        let mut probed = |&count| match random.u8(..4) {
            0 => Verdict::Unobserved,
            _ if count > 0 => Verdict::Live,
            _ => Verdict::Dead,
        };
        let probed: Vec<Verdict> = visits.iter().map(&mut probed).collect();
        for (verdict, count) in infer(&nodes, &probed).into_iter().zip(&visits) {
            assert!(*count == 0 || verdict != Verdict::Dead, "{nodes:?} {visits:?}");
        }
    });
}

#[test]
fn when_calls_return_nodes_of_full_worth_are_judged_exactly() {
    for_each_graph(|mut nodes, worth, random| {
        place_marks(&mut nodes, &worth);
        let visits = visits(&nodes, Ending::AtExit, random);
        for (at, verdict) in verdicts(&nodes, &visits).into_iter().enumerate() {
            let exact = if visits[at] > 0 { Verdict::Live } else { Verdict::Dead };
            let may_be_unobserved = worth[at] != Worth::Full && verdict == Verdict::Unobserved;
            assert!(
                verdict == exact || may_be_unobserved,
                "node {at} is {verdict:?}: {nodes:?} {worth:?} {visits:?}"
            );
        }
    });
}

#[test]
fn counts_are_exact_even_when_calls_do_not_return() {
    for_each_graph(|mut nodes, worth, random| {
        place_marks(&mut nodes, &worth);
        let wanted: Vec<bool> = nodes.iter().map(|_| random.u8(..4) != 0).collect();
        place_counters(&mut nodes, &wanted);
        let visits = visits(&nodes, Ending::InCalls, random);
        for (at, count) in solve_counts(&nodes, &visits).into_iter().enumerate() {
            assert!(
                count == Some(visits[at]) || count.is_none() && !wanted[at],
                "node {at}: {nodes:?} {visits:?}"
            );
        }
    });
}

#[test]
fn dominators_and_loops_agree_with_their_definitions() {
    for_each_graph(|nodes, _, _| {
        let graph = Graph::new(nodes.len(), |at| nodes[at as usize].edges());
        let dominators = Dominators::new(&graph);
        let loops = Loops::new(&graph, &dominators);
        let reachable = graph.reverse_postorder();
        let mut depths = vec![0; nodes.len()];
        for &above in &reachable {
            let without = graph.reach((above != 0).then_some(0), |node| node != above);
            let latches: Vec<u32> = graph
                .predecessors(above)
                .iter()
                .copied()
                .filter(|&from| dominators.dominates(above, from))
                .collect();
            let body = graph
                .reach_back(latches.iter().copied().filter(|&from| from != above), |node| {
                    node != above
                });
            for &below in &reachable {
                assert_eq!(
                    dominators.dominates(above, below),
                    !without[below as usize],
                    "{nodes:?}"
                );
                let is_inside = body[below as usize] || below == above && !latches.is_empty();
                assert_eq!(loops.holds(above, below), is_inside, "{above} {below} {nodes:?}");
                depths[below as usize] += u32::from(is_inside);
            }
        }
        assert!(reachable.iter().all(|&node| loops.depth(node) == depths[node as usize]));
    });
}

#[test]
fn a_chain_of_a_hundred_thousand_branches_needs_one_mark_for_each() {
    let len = 200_001;
    let successors = |at: u32| (at + 1..len.min(at + 3 - at % 2)).collect();
    let mut nodes: Vec<Node> =
        (0..len).map(|at| Node { successors: successors(at), ..Node::default() }).collect();
    place_marks(&mut nodes, &vec![Worth::Full; len as usize]);
    assert_eq!(nodes.iter().filter(|node| node.watch == Watch::Marked).count(), 100_001);
}
