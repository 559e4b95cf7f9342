//! Merging and the packed format, against a plain model of what runs recorded.

use std::fs;

use fastrand::Rng;
use metabol_abi::hash;
use metabol_abi::packed::Source;
use metabol_abi::unit::{CELL_COUNT, CELL_ORDER, CELL_SEEN};
use metabol_map::{Day, UnitId};

use crate::ledger::{Build, Unit};
use crate::{BuildId, EvidenceError, Exposure, Ledger, gather};

const BUILD: BuildId = BuildId([7; 16]);
const PROBES: usize = 21;

/// One state of a live file: a row of cells for each kind.
#[derive(Clone)]
struct State {
    source: Source,
    cells: [[u64; PROBES]; 3],
}

impl State {
    fn new(id: u64, days: (u32, u32)) -> State {
        let source = Source { id, device: id % 3, first_day: days.0, last_day: days.1, runs: 1 };
        State { source, cells: [[0; PROBES]; 3] }
    }

    fn run(&mut self, random: &mut Rng) {
        self.source.runs += 1;
        let [seen, counts, order] = &mut self.cells;
        seen[random.usize(..PROBES)] = 1;
        counts[random.usize(..PROBES)] += random.u64(..1 << 40);
        let cell = &mut order[random.usize(..PROBES)];
        let rank = random.u64(1..=if *cell == 0 { 1000 } else { *cell & 0xffff });
        *cell = (*cell >> 32 | 1 << random.u32(..32)) << 32 | rank;
    }

    fn ledger(&self) -> Ledger {
        let mut build = Build::default();
        build.add_source(self.source);
        for (kind, cells) in [CELL_SEEN, CELL_COUNT, CELL_ORDER].into_iter().zip(self.cells) {
            let mut unit = Unit::new(kind, PROBES as u32);
            for (probe, value) in (0..).zip(cells).filter(|&(_, value)| value != 0) {
                unit.record(self.source.id, probe, if kind == CELL_SEEN { 0 } else { value });
            }
            build.add_unit(UnitId(kind.into()), unit).unwrap();
        }
        Ledger { builds: [(BUILD, build)].into() }
    }
}

fn merged(ledgers: impl IntoIterator<Item = Ledger>) -> Ledger {
    let mut all = Ledger::default();
    ledgers.into_iter().for_each(|ledger| all.merge(ledger).unwrap());
    all
}

fn sample() -> Vec<u8> {
    let mut state = State::new(1, (5, 6));
    (0..9).for_each(|seed| state.run(&mut Rng::with_seed(seed)));
    state.ledger().pack()
}

#[test]
fn any_order_of_repeated_and_stale_states_gives_the_sum_of_the_last_ones() {
    for seed in 0..100 {
        let mut random = Rng::with_seed(seed);
        let mut files: Vec<_> = (0..random.u64(1..6)).map(|id| State::new(id, (5, 5))).collect();
        let mut ledgers = Vec::new();
        for _ in 0..30 {
            let file = random.choice(&mut files).unwrap();
            file.run(&mut random);
            ledgers.push(file.ledger());
        }
        ledgers.extend(files.iter().map(State::ledger));
        let in_order = merged(ledgers.clone());
        random.shuffle(&mut ledgers);
        let part = merged(ledgers[..random.usize(..30)].to_vec());
        ledgers.push(Ledger::unpack(&part.pack()).unwrap());
        let all = merged(ledgers);
        assert_eq!(all.pack(), in_order.pack());
        assert_eq!(Ledger::unpack(&all.pack()).unwrap(), all);

        let evidence = &all.evidence()[&BUILD];
        assert_eq!(evidence.exposure.runs, 30 + files.len() as u64);
        for probe in 0..PROBES {
            let column = |kind: usize| files.iter().map(move |file| file.cells[kind][probe]);
            let rank = column(2).map(|cell| cell & 0xffff).filter(|&rank| rank != 0).min();
            let launches = column(2).fold(0, |all, cell| all | cell >> 32);
            let expected =
                [column(0).max().unwrap(), column(1).sum(), launches << 32 | rank.unwrap_or(0)];
            assert_eq!([0, 1, 2].map(|unit| evidence.units[&UnitId(unit)].0[probe]), expected);
        }
    }
}

#[test]
fn exposure_counts_each_day_and_device_once() {
    let spans = [(10, 14), (11, 12), (14, 15), (30, 30)];
    let ledger = merged((0..).zip(spans).map(|(id, days)| State::new(id, days).ledger()));
    let (first_day, last_day) = (Some(Day(10)), Some(Day(30)));
    let expected = Exposure { runs: 4, hosts: 3, days: 7, first_day, last_day, last_new_day: None };
    assert_eq!(ledger.evidence()[&BUILD].exposure, expected);
}

#[test]
fn every_cut_and_every_changed_byte_is_refused() {
    let (bytes, mut random) = (sample(), Rng::with_seed(1));
    for at in 0..bytes.len() {
        assert!(Ledger::unpack(&bytes[..at]).is_err());
        let mut changed = bytes.clone();
        changed[at] ^= random.u8(1..);
        assert!(Ledger::unpack(&changed).is_err());
    }
}

#[test]
fn forged_files_are_refused_or_read_consistently() {
    let (sample, mut random) = (sample(), Rng::with_seed(2));
    let mut accepted = 0;
    for _ in 0..5000 {
        let mut bytes = sample[..sample.len() - 8].to_vec();
        for _ in 0..random.u8(1..4) {
            *random.choice(&mut bytes[9..]).unwrap() = random.u8(..);
        }
        bytes.extend(hash(&bytes).to_le_bytes());
        if let Ok(ledger) = Ledger::unpack(&bytes) {
            accepted += 1;
            assert_eq!(Ledger::unpack(&ledger.pack()).unwrap().evidence(), ledger.evidence());
        }
    }
    assert!((1..5000).contains(&accepted));
}

#[test]
fn a_conflict_changes_nothing() {
    let mut ledger = State::new(1, (5, 5)).ledger();
    let mut other = State::new(2, (5, 5)).ledger();
    other.builds.get_mut(&BUILD).unwrap().units.insert(UnitId(2), Unit::new(CELL_ORDER, 3));
    assert!(matches!(ledger.merge(other), Err(EvidenceError::Conflict)));
    assert_eq!(ledger, State::new(1, (5, 5)).ledger());
}

#[test]
fn gathering_names_what_is_damaged_and_ignores_what_is_not_its_business() {
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    fs::create_dir(path("hôte 2")).unwrap();
    fs::write(path("hôte 2/any name"), sample()).unwrap();
    fs::write(path("cut"), &sample()[..40]).unwrap();
    fs::write(path("notes.txt"), "notes").unwrap();
    fs::write(path("notes.metabol"), "notes").unwrap();
    fs::write(path(&format!("{}-0.metabol", BuildId([8; 16]))), "another build's").unwrap();
    std::os::unix::fs::symlink(".", path("loop")).unwrap();

    let gathered = gather(&[path(""), path("typo")], &[BUILD]);
    assert_eq!(gathered.evidence[&BUILD].exposure.runs, 10);
    let named: Vec<_> = gathered.set_aside.iter().map(|it| it.path.clone()).collect();
    assert_eq!(named, ["cut", "notes.metabol", "typo"].map(path));
    assert!(gather(&[path("")], &[BuildId([9; 16])]).evidence.is_empty());
}
