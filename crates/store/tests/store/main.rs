//! The store against plain models, on SQLite and on PostgreSQL.

mod place;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
use std::thread;

use fastrand::Rng;
use metabol_evidence::{BuildId, Ledger};
use metabol_map::{Day, UnitId};
use metabol_store::Trust::{App, Owner};
use metabol_store::{
    BuildRecord, Filter, Hosts, Limits, Refusal, Store, StoreError, Trust, Upload,
};
use place::{Kind, Place, on_both_stores};
use snapshot::{BUILD, Snapshot, UNITS, probes, register, totals};

const TODAY: Day = Day(21_000);

on_both_stores! {
    repeated_and_stale_snapshots_in_any_order_count_once,
    a_long_run_counts_for_each_day_and_filters_select,
    the_sample_is_the_smallest_hosts_with_all_their_hits,
    apps_cannot_poison_backdate_or_crowd_out,
    retention_drops_no_hit_and_counts_no_run_again,
    collectors_that_start_together_agree_and_refuse_a_newer_schema,
}

fn upload(snapshot: &Snapshot, label: &str, trust: Trust) -> Upload {
    Upload::new(&Ledger::unpack(&snapshot.pack()).unwrap(), label, trust).unwrap()
}

fn add(store: &Store, snapshot: &Snapshot, label: &str, trust: Trust) -> Result<(), Refusal> {
    store.add(&[upload(snapshot, label, trust)], TODAY).unwrap().remove(0)
}

fn ago(days: u32) -> Day {
    Day(TODAY.0 - days)
}

/// Each row's age, runs, hosts and probes.
fn rows(store: &Store, filter: &Filter) -> Vec<(u32, u64, u64, Vec<usize>)> {
    let days = store.days(BUILD, filter).unwrap().into_iter();
    days.map(|it| (TODAY.0 - it.day.0, it.runs, it.hosts.count(), Vec::from_iter(probes(&it.hits))))
        .collect()
}

fn repeated_and_stale_snapshots_in_any_order_count_once(place: &Place) {
    let (store, mut random) = (place.open(), Rng::with_seed(1));
    let mut files = Vec::from_iter((0..300).map(|id| Snapshot::new(id, ago(id as u32 % 4))));
    files.iter_mut().for_each(|file| file.source.device %= 37);
    let mut sent = files.clone();
    for _ in 0..300 {
        let file = random.choice(&mut files).unwrap();
        file.source.runs += random.u64(..3);
        file.probes.insert(random.usize(7900..8013));
        sent.extend([file.clone(), file.clone()]);
    }
    random.shuffle(&mut sent);
    let uploads = Vec::from_iter(sent.iter().map(|it| upload(it, "production", Owner)));
    for (at, batch) in [&uploads[..1], &uploads[1..600], &uploads[500..]].into_iter().enumerate() {
        assert!(store.add(batch, TODAY).unwrap().iter().all(Result::is_ok));
        if at == 1 {
            assert!(matches!(store.bundle(BUILD), Err(StoreError::UnknownBuild(BUILD))));
            register(&store, TODAY);
        }
    }
    let mut merged = Ledger::default();
    files.iter().for_each(|file| merged.merge(Ledger::unpack(&file.pack()).unwrap()).unwrap());

    let expected = [3, 2, 1, 0].map(|age| {
        let files = || files.iter().filter(move |file| file.source.first_day == ago(age).0);
        let hosts = BTreeSet::from_iter(files().map(|file| file.source.device)).len() as u64;
        let probes = BTreeSet::from_iter(files().flat_map(|file| file.probes.clone()));
        (age, files().map(|file| file.source.runs).sum(), hosts, Vec::from_iter(probes))
    });
    assert_eq!(rows(&store, &Filter::default()), expected);
    let before = totals(&store);
    store.add_ledger(&merged, "production", TODAY).unwrap();
    assert_eq!(
        (totals(&store), merged.evidence()[&BUILD].exposure.runs),
        (before.clone(), before.0)
    );
}

fn a_long_run_counts_for_each_day_and_filters_select(place: &Place) {
    let store = place.open();
    register(&store, TODAY);
    let mut daemon = Snapshot::new(1, ago(3));
    daemon.source.last_day = ago(2).0;
    add(&store, &daemon, "production", Owner).unwrap();
    daemon.source.last_day = ago(1).0;
    daemon.probes.insert(2);
    add(&store, &daemon, "production", Owner).unwrap();
    let mut no_run = Snapshot::new(3, TODAY);
    no_run.source.runs = 0;
    add(&store, &no_run, "it's tests", Owner).unwrap();

    let all =
        [(3, 1, 1, vec![1]), (2, 0, 1, vec![1, 2]), (1, 0, 1, vec![1, 2]), (0, 0, 0, vec![3])];
    assert_eq!(rows(&store, &Filter::default()), all);
    let span = Filter { since: Some(ago(2)), until: Some(ago(1)), labels: Vec::new() };
    assert_eq!(rows(&store, &span), all[1..3]);
    let labels = vec!["staging".into(), "it's tests".into()];
    assert_eq!(rows(&store, &Filter { labels, ..Filter::default() }), all[3..]);
}

fn the_sample_is_the_smallest_hosts_with_all_their_hits(place: &Place) {
    let store = place.open();
    register(&store, TODAY);
    let sample = |label: &str| {
        let filter = Filter { labels: vec![label.into()], ..Filter::default() };
        let hosts = store.host_sample(BUILD, &filter).unwrap().into_iter();
        BTreeMap::from_iter(hosts.map(|(host, hits)| (host, probes(&hits))))
    };
    // Labels with few hosts show the hash of each, and what the large one should hold.
    for (label, start) in [("a", 0), ("b", 100), ("c", 200)].repeat(2) {
        let first = if sample(label).is_empty() { 0 } else { 1000 };
        let snapshots = (start..start + 100).map(|device| {
            let mut snapshot = Snapshot::new(first + device, TODAY);
            snapshot.source.device = device as u64;
            snapshot
        });
        let uploads = snapshots.flat_map(|it| [upload(&it, label, App), upload(&it, "all", App)]);
        store.add(&Vec::from_iter(uploads), TODAY).unwrap();
    }
    let every_host = BTreeMap::from_iter(["a", "b", "c"].into_iter().flat_map(sample));
    assert_eq!(every_host.values().filter(|probes| probes.len() == 2).count(), 300);
    assert_eq!(sample("all"), every_host.into_iter().take(128).collect());
}

fn apps_cannot_poison_backdate_or_crowd_out(place: &Place) {
    let limits = Limits { pending_bytes: 230_000, labels: 2, sources: 3 };
    let store = place.open().with_limits(limits);
    let wrong = |build| Snapshot { build, units: vec![(UnitId(9), 5)], ..Snapshot::new(4, TODAY) };
    add(&store, &wrong(BUILD), "production", App).unwrap();
    add(&store, &Snapshot::new(1, ago(300)), "production", App).unwrap();
    add(&store, &Snapshot::new(2, Day(u32::MAX)), "production", App).unwrap();

    let strangers = (10..20).map(|id| upload(&wrong(BuildId([id; 16])), "production", App));
    let outcomes = store.add(&Vec::from_iter(strangers), TODAY).unwrap();
    assert_eq!(outcomes[..3], [Ok(()), Ok(()), Err(Refusal::NoRoom(BuildId([12; 16])))]);
    let vouched = Snapshot { build: BuildId([30; 16]), ..Snapshot::new(1, TODAY) };
    add(&store, &vouched, "production", Owner).unwrap();
    let refused = add(&store, &wrong(vouched.build), "production", App);
    assert_eq!(refused, Err(Refusal::WrongBuild(vouched.build)));

    register(&store, TODAY);
    assert_eq!(rows(&store, &Filter::default()), [(0, 2, 2, vec![1, 2])]);
    assert_eq!(add(&store, &wrong(BUILD), "production", App), Err(Refusal::WrongBuild(BUILD)));
    let third = Snapshot::new(3, TODAY);
    add(&store, &third, "second", App).unwrap();
    assert_eq!(add(&store, &third, "third", App), Err(Refusal::TooManyLabels(BUILD)));
    add(&store, &Snapshot::new(5, TODAY), "staging", App).unwrap();
    store.discard_pending().unwrap();
    assert_eq!((store.pending_bytes().unwrap(), totals(&store)), (0, (3, [1, 2, 3, 5].into())));
}

fn retention_drops_no_hit_and_counts_no_run_again(place: &Place) {
    let store = place.open();
    register(&store, ago(100));
    let files = Vec::from_iter((0..100).map(|age| Snapshot::new(age as usize, ago(age))));
    for file in &files {
        store.add(&[upload(file, "production", App)], Day(file.source.last_day)).unwrap();
    }
    let (before, recent) = (totals(&store), Filter { since: Some(ago(30)), ..Filter::default() });
    let recent_rows = rows(&store, &recent);
    for _ in 0..2 {
        store.tidy(TODAY, 30).unwrap();
        assert_eq!((totals(&store), rows(&store, &recent)), (before.clone(), recent_rows.clone()));
        assert_eq!(rows(&store, &Filter::default()).len(), 3 + 31);
        for age in [31, 45, 60, 61, 99] {
            let one_day = Filter { since: Some(ago(age)), until: Some(ago(age)), labels: vec![] };
            assert!(rows(&store, &one_day)[0].3.contains(&(age as usize)));
        }
        let again = Vec::from_iter(files.iter().map(|file| upload(file, "production", App)));
        store.add(&again, TODAY).unwrap();
        assert_eq!(totals(&store), before);
    }
    store.tidy(Day(TODAY.0 + 15), 30).unwrap();
    assert_eq!(execute(place, "DELETE FROM sources"), 0);
}

fn collectors_that_start_together_agree_and_refuse_a_newer_schema(place: &Place) {
    let values = thread::scope(|scope| {
        let start = |id| scope.spawn(move || place.open().setting("shared", &[id]).unwrap());
        BTreeSet::from([1, 2, 3, 4].map(start).map(|thread| thread.join().unwrap()))
    });
    assert_eq!(values.len(), 1);

    let store = place.open();
    let record = |release: &str| BuildRecord {
        id: BUILD,
        release: release.into(),
        name: "app".into(),
        registered: TODAY,
    };
    for release in ["b", "a", "b"] {
        store.register(&record(release), &UNITS, release.as_bytes()).unwrap();
    }
    let other_units = store.register(&record("c"), &UNITS[1..], b"");
    assert!(matches!(other_units, Err(StoreError::Refused(Refusal::WrongBuild(BUILD)))));
    assert_eq!(store.builds().unwrap(), [record("b"), record("a")]);
    assert_eq!(store.bundle(BUILD).unwrap(), b"b");

    execute(place, "INSERT INTO migrations VALUES (99)");
    assert!(matches!(Store::open(&place.location), Err(StoreError::NewerSchema { found: 99, .. })));
}

/// Returns the number of rows changed.
fn execute(place: &Place, statement: &str) -> u64 {
    match place.kind {
        Kind::Sqlite => {
            let database = rusqlite::Connection::open(&place.location).unwrap();
            database.execute(statement, []).unwrap() as u64
        }
        Kind::Postgres => {
            let mut client =
                ::postgres::Client::connect(&place.location, ::postgres::NoTls).unwrap();
            client.execute(statement, &[]).unwrap()
        }
    }
}

#[test]
fn host_counts_are_exact_for_few_and_close_for_many() {
    let mut random = Rng::with_seed(2);
    for count in [0, 1, 1023, 5000, 100_000] {
        let hashes = Vec::from_iter((0..count).map(|_| random.u64(..1 << 63)));
        let mut hosts = Hosts::from_iter(hashes[..count * 2 / 3].to_vec());
        hosts.merge(&Hosts::from_iter(hashes[count / 3..].to_vec()));
        assert_eq!(hosts, Hosts::from_iter(hashes));
        let slack = if count < 1024 { 0 } else { count as u64 / 10 };
        assert!(hosts.count().abs_diff(count as u64) <= slack, "{count}: {}", hosts.count());
    }
}
