//! Evidence in a form that can be merged.
//!
//! Invariant: merging is commutative and idempotent. Hits and ranks are so by nature. Runs and
//! counts are kept apart for each live file that they came from, and summed only when asked for.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use metabol_abi::live::join_order;
use metabol_abi::packed::Source;
use metabol_abi::unit::CELL_ORDER;
use metabol_map::{Day, UnitId};

use crate::{BuildId, Cells, Evidence, EvidenceError, Exposure};

/// The evidence of any number of files and builds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub(crate) builds: BTreeMap<BuildId, Build>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Build {
    pub sources: BTreeMap<u64, Source>,
    pub units: BTreeMap<UnitId, Unit>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Unit {
    pub cell_kind: u16,
    pub probes: u32,
    /// A bit for each probe.
    pub hits: Vec<u8>,
    /// The order cells of the probes that were hit.
    pub order: Sparse,
    /// The counts above 0, by the id of their source.
    pub counts: BTreeMap<u64, Sparse>,
}

/// Probes' indices, ascending, each with its value.
pub(crate) type Sparse = Vec<(u32, u64)>;

impl Ledger {
    /// On an error, nothing has changed.
    pub fn merge(&mut self, other: Ledger) -> Result<(), EvidenceError> {
        let conflicts = |(id, theirs): (_, &Build)| {
            self.builds.get(id).is_some_and(|ours| {
                theirs.units.iter().any(|(id, unit)| ours.conflicts_with(*id, unit))
            })
        };
        if other.builds.iter().any(conflicts) {
            return Err(EvidenceError::Conflict);
        }
        for (id, theirs) in other.builds {
            let ours = self.builds.entry(id).or_default();
            theirs.sources.into_values().for_each(|source| ours.add_source(source));
            theirs.units.into_iter().try_for_each(|(id, unit)| ours.add_unit(id, unit))?;
        }
        Ok(())
    }

    /// The exposure of each build that has a run. Hits with no run are only the first moments of
    /// runs that went on to record elsewhere, so they are no evidence that anything is dead.
    pub fn exposures(&self) -> impl Iterator<Item = (BuildId, Exposure)> {
        let all = self.builds.iter().map(|(&id, build)| (id, build.exposure()));
        all.filter(|(_, exposure)| exposure.runs > 0)
    }

    /// The evidence of each build that has a run.
    pub fn evidence(&self) -> BTreeMap<BuildId, Evidence> {
        let units = |id| self.builds[&id].units.iter().map(|(&id, unit)| (id, unit.cells()));
        self.exposures()
            .map(|(id, exposure)| (id, Evidence { exposure, units: units(id).collect() }))
            .collect()
    }
}

impl Build {
    pub fn add_source(&mut self, source: Source) {
        let known = self.sources.entry(source.id).or_insert(source);
        known.device = known.device.min(source.device);
        known.first_day = known.first_day.min(source.first_day);
        known.last_day = known.last_day.max(source.last_day);
        known.runs = known.runs.max(source.runs);
    }

    pub fn add_unit(&mut self, id: UnitId, unit: Unit) -> Result<(), EvidenceError> {
        if self.conflicts_with(id, &unit) {
            return Err(EvidenceError::Conflict);
        }
        match self.units.entry(id) {
            Entry::Vacant(entry) => _ = entry.insert(unit),
            Entry::Occupied(entry) => entry.into_mut().merge(unit),
        }
        Ok(())
    }

    fn conflicts_with(&self, id: UnitId, unit: &Unit) -> bool {
        let known = self.units.get(&id);
        known.is_some_and(|known| (known.cell_kind, known.probes) != (unit.cell_kind, unit.probes))
    }

    fn exposure(&self) -> Exposure {
        let sources = || self.sources.values().filter(|source| source.runs > 0);
        let spans: BTreeSet<_> = sources().map(|it| (it.first_day, it.last_day)).collect();
        let (mut days, mut counted_to) = (0, 0);
        for (first, last) in spans {
            let end = u64::from(last) + 1;
            days += end.saturating_sub(counted_to.max(first.into()));
            counted_to = counted_to.max(end);
        }
        Exposure {
            runs: sources().fold(0, |runs, source| source.runs.saturating_add(runs)),
            hosts: sources().map(|source| source.device).collect::<BTreeSet<_>>().len() as u64,
            days,
            first_day: sources().map(|source| Day(source.first_day)).min(),
            last_day: sources().map(|source| Day(source.last_day)).max(),
            last_new_day: None,
        }
    }
}

impl Unit {
    pub fn new(cell_kind: u16, probes: u32) -> Unit {
        let hits = vec![0; probes.div_ceil(8) as usize];
        Unit { cell_kind, probes, hits, order: Vec::new(), counts: BTreeMap::new() }
    }

    pub fn was_hit(&self, probe: usize) -> bool {
        self.hits[probe / 8] >> (probe % 8) & 1 != 0
    }

    /// Notes the hit of an order or count probe. Probes must come in ascending order.
    pub fn record(&mut self, source: u64, probe: u32, value: u64) {
        self.hits[probe as usize / 8] |= 1 << (probe % 8);
        if self.cell_kind == CELL_ORDER {
            self.order.push((probe, value));
        } else if value != 0 {
            self.counts.entry(source).or_default().push((probe, value));
        }
    }

    fn merge(&mut self, other: Unit) {
        self.hits.iter_mut().zip(&other.hits).for_each(|(ours, theirs)| *ours |= theirs);
        join(&mut self.order, other.order, join_order);
        for (source, counts) in other.counts {
            join(self.counts.entry(source).or_default(), counts, u64::max);
        }
    }

    fn cells(&self) -> Cells {
        let mut cells = vec![0_u64; self.probes as usize];
        for &(probe, value) in self.counts.values().flatten().chain(&self.order) {
            cells[probe as usize] = cells[probe as usize].saturating_add(value);
        }
        for (probe, cell) in cells.iter_mut().enumerate() {
            *cell = (*cell).max(self.was_hit(probe).into());
        }
        Cells(cells)
    }
}

fn join(ours: &mut Sparse, theirs: Sparse, combine: fn(u64, u64) -> u64) {
    ours.extend(theirs);
    // The stable sort merges two ascending runs in linear time.
    ours.sort_by_key(|&(probe, _)| probe);
    ours.dedup_by(|later, kept| {
        let same = later.0 == kept.0;
        if same {
            kept.1 = combine(kept.1, later.1);
        }
        same
    });
}
