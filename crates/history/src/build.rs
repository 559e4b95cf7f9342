//! What one build's evidence says of each of its blocks.

use std::collections::BTreeMap;

use metabol_flow::Watch;
use metabol_map::{Day, Record, SymbolHash, Unit, UnitId};
use metabol_verdict::{Binary, Doubt, FileTable, ObservedUnit, Status, judge, observe};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::QUIET_DAYS;
use crate::model::Shape;
use crate::occasions::Occasions;

/// More hosts would take longer, and a share of this many is right to about 3 points.
const MAX_SAMPLE: usize = 256;

/// A bit for each probe of each unit that had cells.
pub type Hits = BTreeMap<UnitId, Vec<u8>>;

pub struct Build {
    pub release: String,
    /// Its `units` are not read.
    pub binary: Binary,
    pub units: Vec<(UnitId, Unit)>,
    /// For a library: an executable of its release ran, and watched every inline function.
    pub has_watched_host: bool,
    /// In any order. A day may come several times.
    pub days: Vec<Daily>,
    pub hosts: u64,
    /// The hits of some hosts, chosen and ordered at random.
    pub sample: Vec<Hits>,
}

pub struct Daily {
    pub day: Day,
    /// The runs that started on this day.
    pub runs: u64,
    /// If no process of the build is known to have been running, the hits count but the day does not.
    pub was_running: bool,
    pub hits: Hits,
}

/// The first and last days of stretches in which a block ran with no long silence, in order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spells(pub SmallVec<[(Day, Day); 1]>);

pub(crate) struct BodyFindings {
    /// It stays when the key changes: the function moves to another file, or becomes `static`.
    pub symbol: SymbolHash,
    pub blocks: Vec<Finding>,
}

#[derive(Clone, Default)]
pub(crate) struct Finding {
    pub spells: Spells,
    pub is_unwatched: bool,
    pub may_have_run: bool,
    pub sample_share: f32,
}

impl Spells {
    pub fn absorb(&mut self, other: &Spells) {
        self.0.extend_from_slice(&other.0);
        self.0.sort_unstable();
        self.0.dedup_by(|later, kept| Spells::lengthen(kept, *later));
    }

    fn push(&mut self, day: Day) {
        if !self.0.last_mut().is_some_and(|last| Spells::lengthen(last, (day, day))) {
            self.0.push((day, day));
        }
    }

    fn lengthen(spell: &mut (Day, Day), later: (Day, Day)) -> bool {
        let is_near = later.0.0.saturating_sub(spell.1.0) <= QUIET_DAYS;
        if is_near {
            spell.1 = spell.1.max(later.1);
        }
        is_near
    }
}

impl Build {
    pub(crate) fn findings(mut self) -> FxHashMap<Shape, BodyFindings> {
        self.days.sort_by_key(|daily| daily.day);
        self.sample.truncate(MAX_SAMPLE);
        let units = std::mem::take(&mut self.units).into_par_iter();
        let (observed, bodies): (Vec<_>, Vec<_>) =
            units.map(|(id, unit)| self.read_unit(id, unit)).unzip();
        let mut findings: FxHashMap<Shape, BodyFindings> = FxHashMap::default();
        for (shape, body) in bodies.into_iter().flatten() {
            let Some(twin) = findings.get_mut(&shape) else {
                findings.insert(shape, body);
                continue;
            };
            for (ours, theirs) in twin.blocks.iter_mut().zip(body.blocks) {
                ours.spells.absorb(&theirs.spells);
                ours.is_unwatched |= theirs.is_unwatched;
                ours.sample_share = ours.sample_share.max(theirs.sample_share);
            }
        }

        let files = file_table(&observed);
        let binary = Binary { has_evidence: true, units: observed, ..self.binary };
        let host = self.has_watched_host.then(|| Binary {
            has_evidence: true,
            link: Some(Default::default()),
            ..Binary::default()
        });
        let verdicts = judge([binary].into_iter().chain(host).collect(), &files);
        for body in verdicts.functions.iter().flat_map(|function| &function.bodies) {
            let found = findings.get_mut(&Shape::of(body)).expect("both come from the same units");
            let was_entered = body.blocks.iter().any(|block| block.status == Status::Live);
            for (finding, block) in found.blocks.iter_mut().zip(&body.blocks) {
                finding.is_unwatched |= !matches!(block.status, Status::Dead | Status::Live);
                finding.may_have_run |= match block.status {
                    Status::Live => true,
                    Status::Unobserved(Doubt::Unprobed) if body.baseline_day.is_none() => true,
                    // A greater doubt hides whether the probes could tell.
                    Status::Unobserved(_) => was_entered,
                    Status::Dead | Status::Known => false,
                };
            }
        }
        findings
    }

    fn read_unit(&self, id: UnitId, mut unit: Unit) -> (ObservedUnit, Vec<(Shape, BodyFindings)>) {
        let occasions = self.days.iter().map(|daily| &daily.hits).chain(&self.sample);
        let bitmaps: Vec<&[u8]> =
            occasions.map(|it| it.get(&id).map_or(&[][..], |it| it)).collect();
        let (days, hosts) = (0..self.days.len(), self.days.len()..bitmaps.len());
        let probes = Occasions::of_probes(&unit, &bitmaps);
        let sites = Occasions::of_sites(&unit, &probes);
        let bodies = unit.entries().map(|(entry, function)| {
            let block = |(node, site): (&metabol_flow::Node, usize)| {
                let mut spells = Spells::default();
                sites.within(site, days.clone()).for_each(|at| spells.push(self.days[at].day));
                Finding {
                    spells,
                    is_unwatched: node.watch == Watch::Known,
                    may_have_run: false,
                    sample_share: sites.count(site, hosts.clone()) as f32
                        / hosts.len().max(1) as f32,
                }
            };
            let blocks: Vec<_> = function.graph.iter().zip(entry.0 as usize..).map(block).collect();
            let shape =
                Shape { key: unit.key(function), hash: function.body, blocks: blocks.len() as u32 };
            (shape, BodyFindings { symbol: SymbolHash::of(function.symbol.as_bytes()), blocks })
        });
        let bodies = bodies.collect();
        // A sample may hold hits of days that do not count.
        let was_hit = |probe| u64::from(probes.count(probe, days.clone()) > 0);
        let cells: Vec<u64> = (0..unit.probes.len()).map(was_hit).collect();
        let is_recorded = self.days.iter().any(|daily| daily.hits.contains_key(&id));
        // Bits are no counts, and counts must not be solved from them.
        unit.record = Record::Seen;
        (observe(unit, is_recorded.then_some(&cells)), bodies)
    }
}

/// Within one build, a path stands for one file.
fn file_table(units: &[ObservedUnit]) -> FileTable {
    let mut numbers = FxHashMap::default();
    let mut of_unit = Vec::with_capacity(units.len());
    for unit in units {
        let numbered = unit.files.iter().map(|file| {
            let next = numbers.len() as u32;
            *numbers.entry(&file.path).or_insert(next)
        });
        of_unit.push(numbered.collect());
    }
    FileTable { of_unit, original: (0..numbers.len() as u32).collect() }
}
