//! What a collector keeps of a ledger: who ran each build, and a bit for each probe.

use metabol_abi::packed::Source;
use metabol_map::UnitId;

use crate::{BuildId, Ledger};

#[derive(Clone, Debug)]
pub struct BuildHits {
    pub build: BuildId,
    pub sources: Vec<Source>,
    /// Each unit's id and number of probes, by ascending id.
    pub units: Vec<(UnitId, u32)>,
    /// The bits of one unit after another, each padded to whole bytes.
    pub hits: Vec<u8>,
}

impl Ledger {
    pub fn hits(&self) -> impl Iterator<Item = BuildHits> {
        self.builds.iter().map(|(&id, build)| BuildHits {
            build: id,
            sources: build.sources.values().copied().collect(),
            units: build.units.iter().map(|(&id, unit)| (id, unit.probes)).collect(),
            hits: build.units.values().map(|unit| &unit.hits[..]).collect::<Vec<_>>().concat(),
        })
    }
}
