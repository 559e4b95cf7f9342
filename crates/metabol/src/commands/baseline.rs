//! `metabol baseline`.

use std::path::PathBuf;

use anyhow::Context;
use metabol_report::baseline::{Expiry, Plan, plan};

use super::reading::Reading;
use crate::output;

/// Write what is known to be live, so that the next build need not probe it
#[derive(clap::Args)]
pub struct Args {
    /// Executables and shared libraries
    #[arg(required = true, value_name = "BINARY")]
    binaries: Vec<PathBuf>,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Entries fall due between a sixth of this age and all of it
    #[arg(long, value_name = "DAYS", default_value_t = 180, value_parser = clap::value_parser!(u32).range(1..))]
    max_age: u32,
    /// Leave out at most this share of the entries, the oldest first
    #[arg(long, value_name = "PERCENT", default_value_t = 10, value_parser = clap::value_parser!(u8).range(..=100))]
    max_expired: u8,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let report = args.reading.load(args.binaries, args.output.as_deref())?;
    let today = report.last_day().context("the evidence has no date")?;
    let expiry = Expiry { max_age_days: args.max_age, max_percent: args.max_expired };
    let Plan { rows, expired } = plan(&report.verdicts, report.history.as_ref(), today, expiry);
    output::write(args.output.as_deref(), |out| metabol_baseline::write(out, rows))?;
    if expired > 0 {
        output::note(
            "note",
            format!("{expired} of the entries expired; the next build probes their code again"),
        );
    }
    Ok(())
}
