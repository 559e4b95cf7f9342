//! The options of every command that judges binaries.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use metabol_config::Config;
use metabol_groups::Groups;
use metabol_report::{Inputs, Remap, Report};

use crate::output;

#[derive(clap::Args)]
pub struct Reading {
    /// A file or folder of evidence, to add to the usual places
    #[arg(long, value_name = "PATH")]
    evidence: Vec<PathBuf>,
    /// An unstripped copy of a stripped binary
    #[arg(long, value_name = "UNSTRIPPED")]
    map: Vec<PathBuf>,
    /// The folder of the project's sources, if they have moved
    #[arg(long, value_name = "FOLDER")]
    root: Vec<PathBuf>,
    /// Replace the start of source paths, both to find the files and in the output
    #[arg(long, value_name = "FROM=TO")]
    remap: Vec<Remap>,
}

impl Reading {
    /// The shell command that runs `verb` on the same binaries, evidence and sources.
    pub fn command(&self, verb: &str, binaries: &[PathBuf]) -> String {
        let mut command = format!("metabol {verb}");
        let lists = [
            ("", binaries),
            (" --evidence", &self.evidence),
            (" --map", &self.map),
            (" --root", &self.root),
        ];
        for (option, paths) in lists {
            for path in paths {
                let path = path.to_string_lossy();
                command += &format!("{option} {}", shlex::try_quote(&path).unwrap_or_default());
            }
        }
        command
    }

    /// Prints the report's warnings too. `output` is where the command is going to write.
    pub fn load(self, binaries: Vec<PathBuf>, output: Option<&Path>) -> anyhow::Result<Report> {
        if let Some(output) = output.and_then(|path| path.canonicalize().ok()) {
            let mut inputs = binaries.iter().chain(&self.evidence).chain(&self.map);
            let is_input =
                inputs.any(|input| input.canonicalize().is_ok_and(|input| input == output));
            ensure!(!is_input, "{} is an input, so it cannot be the output", output.display());
        }
        let inputs = Inputs {
            binaries,
            evidence: self.evidence,
            maps: self.map,
            roots: self.root,
            remaps: self.remap,
        };
        let report = output::with_progress("Reading maps and evidence", || Report::load(&inputs))?;
        report.warnings.iter().for_each(|warning| output::note("warning", warning));
        Ok(report)
    }
}

/// Groups the dead code, with the keep-list of the `metabol.toml` above the binaries or the working folder.
pub fn groups(report: &Report) -> anyhow::Result<Groups<'_>> {
    let binaries: Vec<PathBuf> = report.binaries.iter().map(|binary| binary.path.clone()).collect();
    let keep = report.keep(&Config::nearest(&binaries)?);
    Ok(output::with_progress("Grouping dead code", || report.groups(&keep))?)
}
