//! Adds up the findings of builds.
//!
//! A block's exposure is that of the set of builds that watched it. Most blocks share their set with
//! many others, so each set is stored and measured once.

use std::collections::{BTreeMap, BTreeSet};

use metabol_map::{Day, FunctionKey, SymbolHash};
use rustc_hash::FxHashMap;

use crate::build::Spells;
use crate::model::Shape;
use crate::{Build, History, NewlySeen, Return, Site};

/// Code is quiet, and evidence has settled, after this many days with nothing to see.
pub const QUIET_DAYS: u32 = 14;

#[derive(Default)]
pub struct Builder {
    releases: FxHashMap<String, u32>,
    /// Each build's release, and its runs on each day when it was running.
    builds: Vec<(u32, BTreeMap<Day, u64>)>,
    days: BTreeSet<Day>,
    bodies: FxHashMap<Shape, Track>,
    sets: Sets,
}

#[derive(Clone)]
struct Track {
    symbol: SymbolHash,
    releases: BTreeSet<u32>,
    blocks: Vec<Tally>,
}

#[derive(Clone, Default)]
struct Tally {
    watchers: BuildSet,
    spells: Spells,
    may_have_run: bool,
    /// Sums over builds, so a host that took an update counts for each.
    hosts: f32,
    hosts_that_ran: f32,
}

/// An index into [`Sets::links`]. `None` is the empty set.
type BuildSet = Option<u32>;

/// Each set is a smaller one and one more build.
#[derive(Default)]
struct Sets {
    links: Vec<(BuildSet, u32)>,
    known: FxHashMap<(BuildSet, u32), u32>,
}

struct Exposure {
    days: Vec<Day>,
    runs: u64,
}

impl Builder {
    pub fn add(&mut self, build: Build) {
        let (number, next) = (self.builds.len() as u32, self.releases.len() as u32);
        let release = *self.releases.entry(build.release.clone()).or_insert(next);
        let mut runs = BTreeMap::<Day, u64>::new();
        for daily in build.days.iter().filter(|daily| daily.was_running) {
            let sum = runs.entry(daily.day).or_default();
            *sum = sum.saturating_add(daily.runs);
        }
        self.builds.push((release, runs));
        self.days.extend(build.days.iter().map(|daily| daily.day));
        let hosts = if build.sample.is_empty() { 0.0 } else { build.hosts as f32 };
        for (shape, found) in build.findings() {
            let track = self.bodies.entry(shape).or_insert_with(|| Track {
                symbol: found.symbol,
                releases: BTreeSet::new(),
                blocks: vec![Tally::default(); found.blocks.len()],
            });
            track.releases.insert(release);
            for (tally, finding) in track.blocks.iter_mut().zip(found.blocks) {
                if !finding.is_unwatched {
                    tally.watchers = self.sets.with(tally.watchers, number);
                }
                if !finding.is_unwatched || !finding.spells.0.is_empty() {
                    tally.hosts += hosts;
                    tally.hosts_that_ran += hosts * finding.sample_share;
                }
                tally.spells.absorb(&finding.spells);
                tally.may_have_run |= finding.may_have_run;
            }
        }
    }

    pub fn finish(mut self) -> History {
        let blank = |&day| (day, NewlySeen { day, fresh: 0, woken: 0 });
        let mut curve: BTreeMap<Day, NewlySeen> = self.days.iter().map(blank).collect();
        let (mut history, mut exposures) = (History::default(), FxHashMap::default());
        history.entered = self.entered();
        for (shapes, track) in self.follow_moves() {
            let mut sites = Vec::with_capacity(track.blocks.len());
            for tally in &track.blocks {
                let exposure = exposures.entry(tally.watchers);
                let site = tally.site(exposure.or_insert_with(|| self.exposure(tally.watchers)));
                if let Some(new) = tally.spells.0.first().and_then(|it| curve.get_mut(&it.0)) {
                    let was_idle = site.first_watched.is_some_and(|day| day < new.day);
                    *(if was_idle { &mut new.woken } else { &mut new.fresh }) += 1;
                }
                sites.push(site);
            }
            history.bodies.extend(shapes.into_iter().map(|shape| (shape, sites.clone())));
        }
        history.bodies.sort_unstable_by_key(|(shape, _)| *shape);
        history.curve = curve.into_values().collect();
        history
    }

    /// A function may be an edit of any namesake that it never shared a release with. That guess
    /// only casts doubt, so it need not be the only one possible.
    fn entered(&self) -> Vec<FunctionKey> {
        let mut functions = BTreeMap::<(SymbolHash, FunctionKey), (BTreeSet<u32>, bool)>::new();
        for (shape, track) in &self.bodies {
            let (releases, ran) = functions.entry((track.symbol, shape.key)).or_default();
            releases.extend(&track.releases);
            *ran |= track.blocks.iter().any(|tally| tally.may_have_run);
        }
        let functions = Vec::from_iter(functions);
        let mut entered = BTreeSet::new();
        for namesakes in functions.chunk_by(|left, right| left.0.0 == right.0.0) {
            let running = namesakes.iter().filter(|(_, (_, ran))| *ran);
            let running = BTreeSet::from_iter(running.map(|(_, (releases, _))| releases));
            for ((_, key), (releases, ran)) in namesakes {
                if *ran || running.iter().any(|theirs| theirs.is_disjoint(releases)) {
                    entered.insert(*key);
                }
            }
        }
        entered.into_iter().collect()
    }

    /// Functions with one symbol and body, of which no release has two, are one that moved.
    fn follow_moves(&mut self) -> Vec<(Vec<Shape>, Track)> {
        let mut all: Vec<(Shape, Track)> = self.bodies.drain().collect();
        let likeness = |(shape, track): &(Shape, Track)| (track.symbol, shape.hash, shape.blocks);
        all.sort_unstable_by_key(|it| (likeness(it), it.0.key));
        let mut joined = Vec::with_capacity(all.len());
        for alike in all.chunk_by(|left, right| likeness(left) == likeness(right)) {
            let mut seen = BTreeSet::new();
            let mut releases = alike.iter().flat_map(|(_, track)| &track.releases);
            let is_one = releases.all(|it| seen.insert(it));
            for same in alike.chunks(if is_one { alike.len() } else { 1 }) {
                let mut track = same[0].1.clone();
                for (_, other) in &same[1..] {
                    for (ours, theirs) in track.blocks.iter_mut().zip(&other.blocks) {
                        ours.absorb(theirs, &mut self.sets);
                    }
                }
                joined.push((same.iter().map(|(shape, _)| *shape).collect(), track));
            }
        }
        joined
    }

    /// One process may load several binaries of a release, so only the busiest counts on each day.
    fn exposure(&self, watchers: BuildSet) -> Exposure {
        let mut busiest = BTreeMap::<(Day, u32), u64>::new();
        for build in self.sets.members(watchers) {
            let (release, days) = &self.builds[build as usize];
            for (&day, &runs) in days {
                let most = busiest.entry((day, *release)).or_default();
                *most = runs.max(*most);
            }
        }
        let mut days: Vec<Day> = busiest.keys().map(|&(day, _)| day).collect();
        days.dedup();
        Exposure { days, runs: busiest.into_values().fold(0, u64::saturating_add) }
    }
}

impl Tally {
    fn absorb(&mut self, other: &Tally, sets: &mut Sets) {
        for build in sets.members(other.watchers).collect::<Vec<_>>() {
            self.watchers = sets.with(self.watchers, build);
        }
        self.spells.absorb(&other.spells);
        self.may_have_run |= other.may_have_run;
        self.hosts += other.hosts;
        self.hosts_that_ran += other.hosts_that_ran;
    }

    fn site(&self, Exposure { days, runs }: &Exposure) -> Site {
        let watched_after = |day: Day| (days.len() - days.partition_point(|&it| it <= day)) as u32;
        let watched_from = |day: Day| (days.len() - days.partition_point(|&it| it < day)) as u32;
        let last_seen = self.spells.0.last().map(|spell| spell.1);
        let mut returns = self.spells.0.windows(2).map(|pair| Return {
            day: pair[1].0,
            after_days: watched_after(pair[0].1) - watched_from(pair[1].0),
        });
        Site {
            first_watched: days.first().copied(),
            days: days.len() as u32,
            runs: *runs,
            last_seen,
            may_have_run: self.may_have_run || last_seen.is_some(),
            // A sample may hold hits of days that do not count.
            host_share: (self.hosts > 0.0)
                .then(|| last_seen.map_or(0.0, |_| self.hosts_that_ran / self.hosts)),
            quiet_days: last_seen.map_or(0, watched_after),
            came_back: returns.rfind(|it| it.after_days >= QUIET_DAYS),
        }
    }
}

impl Sets {
    fn with(&mut self, set: BuildSet, build: u32) -> BuildSet {
        Some(*self.known.entry((set, build)).or_insert_with(|| {
            self.links.push((set, build));
            self.links.len() as u32 - 1
        }))
    }

    fn members(&self, set: BuildSet) -> impl Iterator<Item = u32> {
        let link = |set: BuildSet| Some(self.links[set? as usize]);
        std::iter::successors(link(set), move |&(rest, _)| link(rest)).map(|(_, build)| build)
    }
}
