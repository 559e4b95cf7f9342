//! `metabol show`.

use std::path::PathBuf;

use metabol_report::show::Listing;

use super::reading::Reading;
use crate::output;

/// Print a source file with each line's verdict
#[derive(clap::Args)]
pub struct Args {
    /// Executables and shared libraries
    #[arg(required = true, value_name = "BINARY")]
    binaries: Vec<PathBuf>,
    /// The source file, or the end of its path
    file: PathBuf,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let report = args.reading.load(args.binaries, args.output.as_deref())?;
    let listing = Listing::new(&report, &args.file)?;
    output::write(args.output.as_deref(), |out| listing.write(out))
}
