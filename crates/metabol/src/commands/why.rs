//! `metabol why`.

use std::path::PathBuf;

use anyhow::ensure;
use metabol_report::why;

use super::reading::{self, Reading};
use crate::output;

/// Show what keeps a dead function in the program
#[derive(clap::Args)]
pub struct Args {
    /// Executables and shared libraries
    #[arg(required = true, value_name = "BINARY")]
    binaries: Vec<PathBuf>,
    /// The function's symbol, or its name with or without scopes and parameters
    #[arg(required = true)]
    name: String,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let report = args.reading.load(args.binaries, None)?;
    let found = why::find(&report, &args.name);
    ensure!(
        !found.is_empty(),
        "no function is named `{}`; the compiler leaves out unused inline and static functions, and system headers are not watched",
        args.name
    );
    let groups = reading::groups(&report)?;
    output::write(None, |out| why::write(&report, &groups, &found, out))
}
