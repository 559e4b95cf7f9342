//! How many uploads a collector acknowledges in a second, how soon, and in how much memory.
//!
//! Invariant: each upload is from a new device, and the store must end with one run for each.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use metabol_abi::packed::Source;
use metabol_image::Image;
use ureq::Agent;

use crate::cache::Cache;
use crate::collector::{Collector, Kind, UPLOAD_TOKEN, megabytes};
use crate::fleet::{UNITS, was_hit};
use crate::synthetic;
use crate::table::Table;

const CLIENTS: usize = 64;
const TIME_PER_ROUND: Duration = Duration::from_millis(500);
/// With a connection for each upload, more would use up the ports of loopback.
const MOST_UPLOADS: u64 = 25_000;
const PATTERNS: u64 = 256;
/// Stands in for the source's id and the device's until an upload is made.
const PLACEHOLDER: u64 = u64::from_le_bytes(*b"<the id>");

pub fn measure(cache: &Cache, rounds: u32) -> Result<()> {
    let image = synthetic::link(&cache.folder.join("uploads"), UNITS, |_| 0)?;
    if rounds == 0 {
        return Ok(());
    }
    let patterns = Vec::from_iter((0..PATTERNS).map(|seed| pattern(&image, seed)));
    let mut rows = Vec::new();
    for kind in Kind::ALL {
        for (connections, keeps_alive) in [("kept alive", true), ("one each", false)] {
            let collector = Collector::start(cache, kind)?;
            collector.register(&image, "1")?;
            let start = Instant::now();
            let mut waits = load(&collector, &patterns, keeps_alive, TIME_PER_ROUND * rounds)?;
            let rate = waits.len() as f64 / start.elapsed().as_secs_f64();
            let (acknowledged, stored) = (waits.len() as u64, collector.runs()?);
            ensure!(stored == acknowledged, "{acknowledged} uploads left {stored} runs");
            waits.sort_unstable();
            let percentile = |rank: usize| {
                format!("{:.0} ms", waits[waits.len() * rank / 100].as_secs_f64() * 1e3)
            };
            rows.push(vec![
                kind.name().to_owned(),
                connections.to_owned(),
                format!("{rate:.0}"),
                percentile(50),
                percentile(99),
                megabytes(collector.peak_memory()?),
            ]);
        }
    }
    let header = ["store", "connections", "uploads a second", "p50", "p99", "peak memory"];
    let header = header.map(String::from).to_vec();
    println!("{}", Table { title: "Uploads of 100,000 probes".into(), header, rows });
    Ok(())
}

/// Returns how long each upload took. Any answer but 200 is an error.
fn load(
    collector: &Collector,
    patterns: &[Vec<u8>],
    keeps_alive: bool,
    time: Duration,
) -> Result<Vec<Duration>> {
    let url = format!("{}/v1/evidence", collector.client.server());
    let authorization = format!("Bearer {UPLOAD_TOKEN}");
    let connection = if keeps_alive { "keep-alive" } else { "close" };
    let (next, end) = (AtomicU64::new(1), Instant::now() + time);
    let client = || {
        let agent = Agent::config_builder().proxy(None).build().new_agent();
        let mut waits = Vec::new();
        loop {
            let id = next.fetch_add(1, Ordering::Relaxed);
            if id > MOST_UPLOADS || Instant::now() > end {
                return anyhow::Ok(waits);
            }
            let body = with_id(&patterns[id as usize % patterns.len()], id);
            let request = agent.post(&url).header("authorization", &authorization);
            let start = Instant::now();
            request.header("connection", connection).send(body)?.body_mut().read_to_vec()?;
            waits.push(start.elapsed());
        }
    };
    let waits = thread::scope(|scope| {
        let clients = Vec::from_iter((0..CLIENTS).map(|_| scope.spawn(client)));
        Result::<Vec<_>>::from_iter(clients.into_iter().map(|it| it.join().expect("no panic")))
    });
    Ok(waits?.concat())
}

fn pattern(image: &Image, seed: u64) -> Vec<u8> {
    let (day, mut random) = (metabol_evidence::today().0, fastrand::Rng::with_seed(seed));
    let source =
        Source { id: PLACEHOLDER, device: PLACEHOLDER, first_day: day, last_day: day, runs: 1 };
    synthetic::pack(image, [source], |probe| was_hit(probe, &mut random))
}

/// Packing each upload afresh would cost the clients more than it costs the collector to take it.
fn with_id(pattern: &[u8], id: u64) -> Vec<u8> {
    let mut bytes = pattern.to_vec();
    let (placeholder, id) = (PLACEHOLDER.to_le_bytes(), id.to_le_bytes());
    let at = pattern.windows(8).position(|word| word == placeholder).expect("it has a source");
    bytes[at..][..16].copy_from_slice([id; 2].as_flattened());
    let (content, check) = bytes.split_last_chunk_mut().expect("it has a checksum");
    *check = metabol_abi::hash(content).to_le_bytes();
    bytes
}
