//! Random fleets, against a model that remembers every run.

use std::collections::{BTreeMap, BTreeSet};

use metabol_flow::{Node, Stop, Watch};
use metabol_map::{
    Day, FileId, Function, Line, Link, Linkage, Probe, Scope, SiteId, SourceFile, Unit, UnitId,
};
use metabol_verdict::Status::{Dead, Live, Unobserved};
use metabol_verdict::{Binary, Body, Doubt, FileTable, Status, judge, observe};

use crate::*;

const ANY: Minimum = Minimum { days: 0, runs: 0 };
const NEW: Status = Unobserved(Doubt::TooNew);
/// The hits of a call that skips the arm, and of one that takes it.
const PAST: u8 = 0b01;
const THROUGH: u8 = 0b11;

/// A unit with one static function, `if (..) call(); return;`, whose entry and arm have probes.
fn unit(file: &str, symbol: &str, body: u64) -> Unit {
    let line = Line { file: FileId(0), number: 1 };
    let node = |successors: &[u32], watch| Node {
        successors: successors.to_vec(),
        cleanup: None,
        stop: Stop::Call,
        watch,
    };
    let function = Function {
        symbol: symbol.to_owned(),
        place: line,
        linkage: Linkage::Internal,
        scope: Scope::Watched,
        generated: false,
        traceless: None,
        body,
        baseline_day: None,
        graph: vec![
            node(&[1, 2], Watch::Marked),
            node(&[2], Watch::Marked),
            node(&[], Watch::Inferred),
        ],
        lines: vec![vec![line]; 3],
    };
    Unit {
        files: vec![SourceFile { path: file.into(), digest: None }],
        functions: vec![function],
        probes: [0, 1].map(|site| Probe { proves: vec![SiteId(site)], permits: vec![] }).into(),
        ..Unit::default()
    }
}

fn binary() -> Binary {
    Binary {
        has_runtime: true,
        has_evidence: true,
        link: Some(Link::default()),
        ..Binary::default()
    }
}

fn hits(bytes: &[u8]) -> Hits {
    bytes.iter().zip(0..).map(|(&byte, id)| (UnitId(id), vec![byte])).collect()
}

/// Each day has one run, and a byte of hits for each unit.
fn build(release: u32, units: &[&Unit], days: &[(u32, &[u8])]) -> Build {
    Build {
        release: release.to_string(),
        binary: binary(),
        units: units.iter().zip(0..).map(|(&unit, id)| (UnitId(id), unit.clone())).collect(),
        has_watched_host: false,
        days: days
            .iter()
            .map(|it| Daily { day: Day(it.0), runs: 1, was_running: true, hits: hits(it.1) })
            .collect(),
        hosts: 1,
        sample: Vec::new(),
    }
}

fn history(builds: impl IntoIterator<Item = Build>) -> History {
    let mut builder = Builder::default();
    builds.into_iter().for_each(|build| builder.add(build));
    builder.finish()
}

fn body(unit: &Unit) -> Body {
    let binary = Binary { units: vec![observe(unit.clone(), None)], ..binary() };
    let files = FileTable { of_unit: vec![vec![0]], original: vec![0] };
    judge(vec![binary], &files).functions.remove(0).bodies.remove(0)
}

#[derive(Default)]
struct Truth {
    watched: BTreeMap<(u32, u32), u64>,
    ran: [BTreeSet<u32>; 3],
}

#[test]
fn every_site_has_the_history_of_the_runs_behind_it() {
    for seed in 0..150 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut truths = BTreeMap::<(usize, u64), Truth>::new();
        let mut builds = Vec::new();
        for release in 0..rng.u32(1..5) {
            let versions = [(); 4].map(|()| (rng.u64(..2), rng.u8(..5) > 0, rng.u8(..12)));
            let mut build = build(release, &[], &[]);
            for (at, &(version, is_watched, _)) in versions.iter().enumerate() {
                let mut unit = unit("a.c", &format!("f{at}"), version);
                if !is_watched {
                    unit.functions[0].scope = Scope::Listed;
                    unit.probes.clear();
                }
                build.units.push((UnitId(at as u64), unit));
                truths.entry((at, version)).or_default();
            }
            for _ in 0..rng.u32(1..100) {
                let (day, runs) = (rng.u32(..90) + 20 * release, rng.u64(..4));
                let was_running = runs > 0 || rng.bool();
                let mut bytes = [0; 4];
                for (at, &(version, _, heat)) in versions.iter().enumerate().filter(|it| it.1.1) {
                    let truth = truths.get_mut(&(at, version)).unwrap();
                    if was_running {
                        *truth.watched.entry((day, release)).or_default() += runs;
                    }
                    if rng.u8(..100) < heat.saturating_sub(4) {
                        bytes[at] = if rng.u8(..4) == 0 { THROUGH } else { PAST };
                        let path = [0, 2].into_iter().chain((bytes[at] == THROUGH).then_some(1));
                        path.for_each(|block| _ = truth.ran[block].insert(day));
                    }
                }
                build.days.push(Daily { day: Day(day), runs, was_running, hits: hits(&bytes) });
            }
            builds.push(build);
        }
        rng.shuffle(&mut builds);
        let history = History::from_bytes(&history(builds).to_bytes()).unwrap();
        let minimum = Minimum { days: rng.u64(..40), runs: rng.u64(..80) };
        for (&(at, version), truth) in &truths {
            let body = body(&unit("a.c", &format!("f{at}"), version));
            let other_ran = truths.get(&(at, 1 - version)).is_some_and(|it| !it.ran[0].is_empty());
            check(truth, other_ran, &history, &body, minimum);
        }
        let seen = truths.values().flat_map(|truth| &truth.ran).filter_map(BTreeSet::first);
        let on_curve: u32 = history.curve.iter().map(|new| new.fresh + new.woken).sum();
        assert_eq!(on_curve as usize, seen.clone().count());
        assert_eq!(history.last_new_day(), seen.max().copied().map(Day));
    }
}

fn check(truth: &Truth, other_ran: bool, history: &History, body: &Body, minimum: Minimum) {
    let days: BTreeSet<u32> = truth.watched.keys().map(|key| key.0).collect();
    let runs: u64 = truth.watched.values().sum();
    for (block, ran) in truth.ran.iter().enumerate() {
        let status = match () {
            () if !ran.is_empty() => Live,
            () if days.is_empty() || runs < minimum.runs || (days.len() as u64) < minimum.days => {
                NEW
            }
            () if other_ran && truth.ran[0].is_empty() => Unobserved(Doubt::RanBeforeEdit),
            () => Dead,
        };
        assert_eq!(history.statuses(body, minimum)[block], status);
        let mut returns = ran.iter().zip(ran.iter().skip(1)).map(|(&before, &day)| Return {
            day: Day(day),
            after_days: days.range(before + 1..day).count() as u32,
        });
        let expected = Site {
            first_watched: days.first().copied().map(Day),
            days: days.len() as u32,
            runs,
            last_seen: ran.last().copied().map(Day),
            may_have_run: !ran.is_empty(),
            host_share: None,
            quiet_days: ran.last().map_or(0, |last| days.range(last + 1..).count() as u32),
            came_back: returns.by_ref().filter(|it| it.after_days >= QUIET_DAYS).max(),
        };
        assert_eq!(history.site(body, block), expected);
    }
}

#[test]
fn a_static_function_follows_its_file_only_if_it_has_no_twin() {
    let [old, new, twin] = ["old.c", "new.c", "twin.c"].map(|file| unit(file, "f", 1));
    let moved = history([build(1, &[&old], &[(1, &[PAST])]), build(2, &[&new], &[(2, &[0])])]);
    assert_eq!(moved.statuses(&body(&new), Minimum { days: 2, runs: 2 }), [Live, Dead, Live]);
    let unclear =
        history([build(1, &[&old, &twin], &[(1, &[PAST, 0])]), build(2, &[&new], &[(2, &[0])])]);
    assert_eq!(unclear.statuses(&body(&new), Minimum { days: 2, runs: 2 }), [NEW; 3]);
    assert_eq!(unclear.statuses(&body(&twin), ANY), [Dead; 3]);
}

#[test]
fn a_function_that_ran_is_not_dead_once_edited_and_made_static() {
    let [mut external, edited, bystander] =
        [("a.c", 1), ("a.c", 2), ("b.c", 3)].map(|(file, body)| unit(file, "f", body));
    external.functions[0].linkage = Linkage::External;
    let history = history([
        build(1, &[&external, &bystander], &[(1, &[PAST, 0])]),
        build(2, &[&edited, &bystander], &[(2, &[0, 0])]),
    ]);
    assert_eq!(history.statuses(&body(&edited), ANY), [Unobserved(Doubt::RanBeforeEdit); 3]);
    assert_eq!(history.statuses(&body(&bystander), ANY), [Dead; 3]);
}

#[test]
fn a_build_that_skipped_or_lost_the_probes_gives_no_exposure() {
    let probed = unit("a.c", "f", 1);
    let mut skipped = probed.clone();
    skipped.functions[0].graph[0].watch = Watch::Known;
    skipped.functions[0].baseline_day = Some(Day(0));
    skipped.probes.remove(0);
    let history = history([build(1, &[&skipped], &[(1, &[0])]), build(2, &[&probed], &[(2, &[])])]);
    assert_eq!(history.statuses(&body(&probed), ANY), [NEW, Dead, NEW]);
    assert_eq!(history.site(&body(&probed), 1).days, 1);
}

#[test]
fn a_block_that_may_have_run_in_an_old_release_is_never_dead() {
    let probed = unit("a.c", "f", 1);
    let mut hoisted = probed.clone();
    hoisted.probes[1] = Probe { proves: vec![], permits: vec![SiteId(1)] };
    let history =
        history([build(1, &[&hoisted], &[(1, &[THROUGH])]), build(2, &[&probed], &[(2, &[0])])]);
    assert_eq!(history.statuses(&body(&probed), ANY), [Live, Unobserved(Doubt::Unprobed), Live]);
}

#[test]
fn shares_of_hosts_are_weighed_by_the_hosts_of_each_build() {
    let unit = unit("a.c", "f", 1);
    let sampled = |release, hosts, sample: &[u8]| Build {
        hosts,
        sample: sample.iter().map(|&byte| hits(&[byte])).collect(),
        ..build(release, &[&unit], &[(1, &[THROUGH])])
    };
    let wide = [THROUGH, PAST, 0, 0].repeat(40);
    let history = history([sampled(1, 300, &wide), sampled(2, 100, &[THROUGH])]);
    let shares = [0, 1, 2].map(|block| history.site(&body(&unit), block).host_share.unwrap());
    assert_eq!(shares, [0.625, 0.4375, 0.625]);
}

#[test]
fn a_history_that_is_cut_short_is_refused() {
    let bytes = history([build(1, &[&unit("a.c", "f", 1)], &[(1, &[PAST])])]).to_bytes();
    (0..bytes.len()).for_each(|end| assert!(History::from_bytes(&bytes[..end]).is_err()));
}
