//! No fault loses an acknowledged upload, and no retry counts twice.
//!
//! Upload number N is one run that hits only probe N. So the store's probes say which uploads it
//! holds, and its runs say how often it counted them.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fs, thread};

use metabol_store::today;
use rustix::process::Signal;

use super::place::{Kind, Place, on_both_stores};
use super::snapshot::{Snapshot, register, totals};
use super::{Collector, TOKEN};
use crate::support::Project;

const UPLOADS: usize = 240;
const CLIENTS: usize = 8;

on_both_stores! {
    killing_a_collector_under_load_loses_nothing,
    two_collectors_given_the_same_uploads_count_them_once,
    a_full_disk_gives_503_and_loses_nothing,
}

/// Sends each upload once, and causes `fault` when a third have been acknowledged. Returns those
/// that were.
fn load(collector: &Collector, fault: impl Fn() + Sync) -> BTreeSet<usize> {
    let (next, acknowledged, day) = (AtomicUsize::new(0), Mutex::new(BTreeSet::new()), today());
    let client = || {
        while let number @ ..UPLOADS = next.fetch_add(1, Relaxed) {
            match collector.status(TOKEN, "POST /v1/evidence", &Snapshot::new(number, day).pack()) {
                Some(200) => {
                    let mut acknowledged = acknowledged.lock().unwrap();
                    acknowledged.insert(number);
                    if acknowledged.len() == UPLOADS / 3 {
                        fault();
                    }
                }
                Some(503) | None => {}
                Some(status) => panic!("upload {number} got {status}"),
            }
        }
    };
    thread::scope(|scope| (0..CLIENTS).for_each(|_| _ = scope.spawn(client)));
    acknowledged.into_inner().unwrap()
}

/// Checks what a fault left, then that sending everything again completes it exactly.
fn check_recovery(place: &Place, acknowledged: &BTreeSet<usize>, collector: &Collector) {
    assert!((UPLOADS / 3..UPLOADS).contains(&acknowledged.len()), "the fault came too late");
    let store = place.open();
    register(&store, today());
    let (runs, stored) = totals(&store);
    assert!(stored.is_superset(acknowledged));
    assert_eq!(runs, stored.len() as u64);
    assert_eq!(load(collector, || ()).len(), UPLOADS);
    assert_eq!(totals(&store), (UPLOADS as u64, (0..UPLOADS).collect()));
}

fn start(place: &Place) -> Collector {
    Collector::start(&mut Collector::command(&place.location))
}

fn killing_a_collector_under_load_loses_nothing(place: &Place) {
    let collector = start(place);
    let acknowledged = load(&collector, || collector.signal(Signal::KILL));
    check_recovery(place, &acknowledged, &start(place));
}

#[test]
fn a_stopped_collector_answers_all_that_it_stored() {
    let place = Place::new(Kind::Sqlite);
    let mut collector = start(&place);
    let acknowledged = load(&collector, || collector.signal(Signal::TERM));
    assert!(collector.process.wait().unwrap().success());
    register(&place.open(), today());
    assert_eq!(totals(&place.open()).1, acknowledged);
}

fn two_collectors_given_the_same_uploads_count_them_once(place: &Place) {
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert_eq!(load(&start(place), || ()).len(), UPLOADS));
        }
    });
    register(&place.open(), today());
    assert_eq!(totals(&place.open()), (UPLOADS as u64, (0..UPLOADS).collect()));
}

#[test]
fn a_collector_outlives_a_postgres_restart() {
    let place = Place::new(Kind::Postgres);
    let collector = start(&place);
    let acknowledged = load(&collector, || place.stop_postgres());
    assert_eq!(collector.status(TOKEN, "GET /healthz", b""), Some(503));
    place.start_postgres("", &[]);
    check_recovery(&place, &acknowledged, &collector);

    // Connections that died while idle cost no request.
    assert_eq!(collector.status(TOKEN, "GET /healthz", b""), Some(200));
    place.stop_postgres();
    place.start_postgres("", &[]);
    assert_eq!(collector.status(TOKEN, "GET /healthz", b""), Some(200));
    assert_eq!(load(&collector, || ()).len(), UPLOADS);
}

fn a_full_disk_gives_503_and_loses_nothing(place: &Place) {
    let (library, flag) = (place.path("full_disk.so"), place.path("full"));
    let project = Project::new(&[("full_disk.c", include_str!("full_disk.c"))]);
    project.sh(&format!("umask 22; clang-22 -shared -fPIC full_disk.c -o '{}'", library.display()));
    let preload = [("LD_PRELOAD", library.into()), ("DISK_IS_FULL", flag.clone().into())];
    if place.kind == Kind::Postgres {
        place.stop_postgres();
        place.start_postgres("", &preload);
    }
    let collector = Collector::start(Collector::command(&place.location).envs(preload));
    let acknowledged = load(&collector, || fs::write(&flag, "").unwrap());
    let another = Snapshot::new(UPLOADS - 1, today()).pack();
    assert_eq!(collector.status(TOKEN, "POST /v1/evidence", &another), Some(503));
    let metrics = collector.send_as(TOKEN, "GET /metrics", b"").unwrap();
    assert!(metrics.body().contains("\nmetabol_store_up 0\n"));

    // PostgreSQL gives up when it cannot write its log.
    if place.kind == Kind::Postgres {
        place.stop_postgres();
    }
    fs::remove_file(flag).unwrap();
    if place.kind == Kind::Postgres {
        place.start_postgres("", &[]);
    }
    check_recovery(place, &acknowledged, &collector);
}
