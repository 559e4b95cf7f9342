//! `metabol merge`: many evidence files become one.

use std::fs::{self, Permissions};
use std::io::{self, Write, stderr};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use metabol_evidence::collect;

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
        writeln!(stderr(), "metabol: warning: set aside {set_aside}")?;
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
    replace(&output, &collected.ledger.pack())
        .with_context(|| format!("cannot write {}", output.display()))
}

/// The file may hold the only copy of earlier evidence, so it is replaced whole or not at all.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
