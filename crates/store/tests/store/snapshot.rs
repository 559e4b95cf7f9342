//! Snapshots of a made-up build, as the runtime would write them. The collector's tests use them too.

use std::collections::BTreeSet;

use metabol_abi::packed::{Output, Source, Writer};
use metabol_abi::unit::CELL_SEEN;
use metabol_evidence::BuildId;
use metabol_map::{Day, UnitId};
use metabol_store::{BuildRecord, Filter, Hits, Store};

pub const BUILD: BuildId = BuildId([7; 16]);
/// They are out of order, and the one that is stored first does not fill its last byte.
pub const UNITS: [(UnitId, u32); 2] = [(UnitId(9), 8000), (UnitId(2), 13)];

#[derive(Clone)]
pub struct Snapshot {
    pub build: BuildId,
    pub units: Vec<(UnitId, u32)>,
    pub source: Source,
    /// Numbered through the units, in their order.
    pub probes: BTreeSet<usize>,
}

impl Snapshot {
    /// One run on a device of its own, which hit the probe of its number.
    pub fn new(number: usize, Day(day): Day) -> Snapshot {
        let id = number as u64;
        let source = Source { id, device: id, first_day: day, last_day: day, runs: 1 };
        Snapshot { build: BUILD, units: UNITS.into(), source, probes: [number].into() }
    }

    pub fn pack(&self) -> Vec<u8> {
        let mut writer = Writer::new(Bytes(Vec::new()));
        writer.build(&self.build.0);
        writer.source(&self.source);
        let mut first = 0;
        for &(id, probes) in &self.units {
            writer.unit(id.0, CELL_SEEN, probes, |at| self.probes.get(&(first + at)).map(|_| 1));
            first += probes as usize;
        }
        writer.finish().0
    }
}

pub fn register(store: &Store, registered: Day) {
    let record = BuildRecord { id: BUILD, release: "1.0".into(), name: "app".into(), registered };
    store.register(&record, &UNITS, b"bundle").unwrap();
}

pub fn probes(hits: &Hits) -> BTreeSet<usize> {
    let bits = UNITS.iter().flat_map(|(id, probes)| {
        let bytes = &hits[id];
        (0..*probes as usize).map(|at| bytes[at / 8] >> (at % 8) & 1 != 0)
    });
    bits.enumerate().filter(|&(_, is_hit)| is_hit).map(|(probe, _)| probe).collect()
}

/// The runs and the probes hit, over all days and labels.
pub fn totals(store: &Store) -> (u64, BTreeSet<usize>) {
    let days = store.days(BUILD, &Filter::default()).unwrap();
    (days.iter().map(|day| day.runs).sum(), days.iter().flat_map(|day| probes(&day.hits)).collect())
}

struct Bytes(Vec<u8>);

impl Output for Bytes {
    fn push(&mut self, byte: u8) {
        self.0.push(byte);
    }

    fn written(&self) -> &[u8] {
        &self.0
    }
}
