//! When hits were first seen, which shows whether the evidence has settled.

use std::collections::BTreeMap;

use metabol_map::{Day, UnitId};

use crate::{BuildId, Ledger};

type Hits = BTreeMap<UnitId, Vec<u8>>;

#[derive(Debug, Default)]
pub struct Timeline {
    builds: BTreeMap<BuildId, BTreeMap<Day, Hits>>,
}

impl Timeline {
    /// `file` is the evidence of one file.
    pub(crate) fn add(&mut self, file: &Ledger) {
        for (&id, build) in &file.builds {
            let Some(day) = build.sources.values().map(|source| Day(source.last_day)).max() else {
                continue;
            };
            let of_day = self.builds.entry(id).or_default().entry(day).or_default();
            for (&unit, evidence) in &build.units {
                absorb(of_day.entry(unit).or_default(), &evidence.hits);
            }
        }
    }

    pub(crate) fn last_new_day(&self, build: BuildId) -> Option<Day> {
        let (mut seen, mut last) = (Hits::new(), None);
        for (&day, units) in self.builds.get(&build)? {
            for (&unit, hits) in units {
                if absorb(seen.entry(unit).or_default(), hits) {
                    last = Some(day);
                }
            }
        }
        last
    }
}

/// Returns whether any hit was new.
fn absorb(seen: &mut Vec<u8>, hits: &[u8]) -> bool {
    seen.resize(seen.len().max(hits.len()), 0);
    seen.iter_mut()
        .zip(hits)
        .fold(0, |new, (seen, &hits)| new | hits & !std::mem::replace(seen, *seen | hits))
        != 0
}

#[test]
fn a_day_that_repeats_earlier_hits_is_not_new() {
    let day = |day, hits| (Day(day), Hits::from([(UnitId(1), vec![hits])]));
    let build = BuildId([0; 16]);
    let timeline =
        Timeline { builds: [(build, [day(1, 0b001), day(2, 0b110), day(3, 0b101)].into())].into() };
    assert_eq!(timeline.last_new_day(build), Some(Day(2)));
}
