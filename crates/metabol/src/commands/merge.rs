//! `metabol merge`: many evidence files become one.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use metabol_evidence::collect;

use crate::output;

/// Merge evidence from any runs, hosts and builds into one file
#[derive(clap::Args)]
pub struct Args {
    /// Evidence folders, their files, snapshots or merged files. What is named twice counts once
    #[arg(required = true)]
    evidence: Vec<PathBuf>,
    /// The file to write. It may be one of the inputs
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(Args { evidence, output }: Args) -> anyhow::Result<()> {
    for path in &evidence {
        fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    }
    let output = fs::canonicalize(&output).unwrap_or(output);
    let collected = collect(&evidence, None);
    for set_aside in &collected.set_aside {
        output::note("warning", format!("set aside {set_aside}"));
        ensure!(
            fs::canonicalize(&set_aside.path).ok().as_ref() != Some(&output),
            "{} could not be merged, so it is not replaced",
            output.display()
        );
    }
    let searched: Vec<_> = collected.searched.iter().map(|path| path.to_string_lossy()).collect();
    ensure!(
        collected.ledger.exposures().next().is_some(),
        "no evidence in {}",
        searched.join(", ")
    );
    output::write(Some(&output), |out| out.write_all(&collected.ledger.pack()))
}
