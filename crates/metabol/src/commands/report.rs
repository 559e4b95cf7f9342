//! `metabol report`.

use std::path::PathBuf;

use metabol_report::{json, lcov, text};

use super::reading::Reading;
use crate::output;

/// List the functions and blocks that never ran
#[derive(clap::Args)]
pub struct Args {
    /// Executables and shared libraries. Code is dead only if it ran in none of them
    #[arg(required = true, value_name = "BINARY")]
    binaries: Vec<PathBuf>,
    /// The kind of report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Lcov,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let report = args.reading.load(args.binaries, args.output.as_deref())?;
    let written = output::write(args.output.as_deref(), |out| match args.format {
        Format::Text => text::write(&report, out),
        Format::Json => json::write(&report, out),
        Format::Lcov => lcov::write(&report, out),
    });
    // The process is about to end, and a large report takes a while to free.
    std::mem::forget(report);
    written
}
