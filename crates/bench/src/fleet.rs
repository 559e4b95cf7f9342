//! A fleet over 90 days and 12 releases: the size of the store, and the time of a report.
//!
//! A day's devices that run one release are sent as one merged file, with a source for each.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use metabol_abi::packed::Source;
use metabol_client::TOKEN_VARIABLE;
use metabol_image::Image;
use metabol_workloads::process;

use crate::cache::Cache;
use crate::collector::{Collector, Kind, TOKEN, megabytes};
use crate::synthetic;
use crate::table::Table;
use crate::timing::{self, Contestant};

/// Of a thousand probes each.
pub const UNITS: u32 = 100;
const DAYS: u64 = 90;
const RELEASES: u64 = 12;
/// The newest release and those before it that some devices still run.
const RELEASES_IN_USE: u64 = 3;
/// A release edits one unit in this many.
const EDITS_ONE_IN: u32 = 5;

struct Fleet {
    name: &'static str,
    devices: u64,
    /// How many report on one day. They take turns.
    daily: u64,
}

const FLEETS: [Fleet; 2] = [
    Fleet { name: "1,000", devices: 1_000, daily: 1_000 },
    Fleet { name: "1,000,000", devices: 1_000_000, daily: 1_000_000_u64.div_ceil(DAYS) },
];

/// Two fifths of the probes are hit each time, a fifth now and then, and the rest never.
pub fn was_hit(probe: usize, random: &mut fastrand::Rng) -> bool {
    match probe {
        0..400 => true,
        400..600 => random.u8(..) < 16,
        _ => false,
    }
}

pub fn measure(cache: &Cache, rounds: u32) -> Result<()> {
    let folder = cache.folder.join("fleet");
    let releases = process::parallel_map(&Vec::from_iter(0..RELEASES as u32), |&release| {
        let edition = |unit| (release + unit % EDITS_ONE_IN) / EDITS_ONE_IN;
        synthetic::link(&folder.join(release.to_string()), UNITS, edition)
    })?;
    if rounds == 0 {
        return Ok(());
    }
    let mut rows = Vec::new();
    for kind in Kind::ALL {
        for fleet in &FLEETS {
            let collector = Collector::start(cache, kind)?;
            fill(&collector, &releases, fleet)?;
            let [all, sources] = collector.sizes()?;
            let [first, later] = time_report(cache, &collector, &releases, rounds)?;
            rows.push(vec![
                kind.name().to_owned(),
                fleet.name.to_owned(),
                megabytes(all - sources),
                megabytes(sources),
                format!("{first:.2} s"),
                format!("{later:.2} s"),
                megabytes(collector.peak_memory()?),
            ]);
        }
    }
    let header = [
        "store",
        "devices",
        "maps and evidence",
        "de-duplication",
        "first report",
        "later reports",
        "peak memory",
    ];
    let header = header.map(String::from).to_vec();
    println!("{}", Table { title: "90 days and 12 releases".into(), header, rows });
    Ok(())
}

fn fill(collector: &Collector, releases: &[Image], fleet: &Fleet) -> Result<()> {
    for (number, image) in releases.iter().enumerate() {
        collector.register(image, &format!("1.{number}"))?;
    }
    let today = metabol_evidence::today().0;
    process::parallel_map(&Vec::from_iter(0..DAYS), |&number| {
        let day = today + 1 + number as u32 - DAYS as u32;
        let newest = number * RELEASES / DAYS;
        let in_use = RELEASES_IN_USE.min(newest + 1);
        let mut random = fastrand::Rng::with_seed(number);
        for lag in 0..in_use {
            let ids = (number * fleet.daily..).take(fleet.daily as usize);
            let sources = ids.filter(|id| id % in_use == lag).map(|id| Source {
                id,
                device: id % fleet.devices,
                first_day: day,
                last_day: day,
                runs: 1,
            });
            let image = &releases[(newest - lag) as usize];
            let merged = synthetic::pack(image, sources, |probe| was_hit(probe, &mut random));
            collector.client.upload(&merged, None)?;
        }
        Ok(())
    })?;
    let (sent, stored) = (DAYS * fleet.daily, collector.runs()?);
    ensure!(stored == sent, "{sent} sources left {stored} runs");
    Ok(())
}

/// Gives the seconds of the first report on the newest release, then of those that follow.
fn time_report(
    cache: &Cache,
    collector: &Collector,
    releases: &[Image],
    rounds: u32,
) -> Result<[f64; 2]> {
    let app = &releases[releases.len() - 1].path;
    let output = app.with_file_name("report.txt");
    let mut command = Command::new(&cache.metabol);
    command.arg("report").arg(app).arg("-o").arg(&output).env(TOKEN_VARIABLE, TOKEN);
    command.args(["--server", collector.client.server()]);
    let mut report = [Contestant::silent(command)];
    let times = [report[0].run()?, timing::race(&mut report, rounds.div_ceil(2))?[0]];
    ensure!(fs::read_to_string(&output)?.contains("--group"), "{} has no group", output.display());
    Ok(times)
}
