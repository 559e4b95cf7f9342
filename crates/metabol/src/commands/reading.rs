//! The options of every command that judges binaries.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use metabol_config::Config;
use metabol_groups::Groups;
use metabol_report::{Inputs, Remap, Report};

use super::fleet::Fleet;
use crate::output;

#[derive(clap::Args)]
pub struct Reading {
    /// A file or folder of evidence, to add to the usual places
    #[arg(long, value_name = "PATH", conflicts_with = "server")]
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
    #[command(flatten)]
    pub fleet: Fleet,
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
        command + &self.fleet.options()
    }

    /// Prints the report's warnings too. `output` is where the command is going to write.
    pub fn load(self, binaries: Vec<PathBuf>, output: Option<&Path>) -> anyhow::Result<Report> {
        let inputs = self.inputs(binaries, output)?;
        let report = match self.fleet.history(&[], &[])? {
            Some(history) => Report::load_with_history(&inputs, history),
            None => output::with_progress("Reading maps and evidence", || Report::load(&inputs)),
        }?;
        report.warnings.iter().for_each(|warning| output::note("warning", warning));
        Ok(report)
    }

    /// One report on the runs with any of `labels`, and one on all the other runs.
    pub fn load_apart(
        self,
        labels: &[String],
        binaries: Vec<PathBuf>,
        output: Option<&Path>,
    ) -> anyhow::Result<[Report; 2]> {
        let inputs = self.inputs(binaries, output)?;
        let load = |only, except| -> anyhow::Result<Report> {
            let history = self.fleet.history(only, except)?.context("labels need --server")?;
            Ok(Report::load_with_history(&inputs, history)?)
        };
        let named = labels.join(" or ");
        Ok([
            load(labels, &[]).with_context(|| format!("with the label {named}"))?,
            load(&[], labels).with_context(|| format!("with a label other than {named}"))?,
        ])
    }

    fn inputs(&self, binaries: Vec<PathBuf>, output: Option<&Path>) -> anyhow::Result<Inputs> {
        if let Some(output) = output.and_then(|path| path.canonicalize().ok()) {
            let mut inputs = binaries.iter().chain(&self.evidence).chain(&self.map);
            let is_input =
                inputs.any(|input| input.canonicalize().is_ok_and(|input| input == output));
            ensure!(!is_input, "{} is an input, so it cannot be the output", output.display());
        }
        Ok(Inputs {
            binaries,
            evidence: self.evidence.clone(),
            maps: self.map.clone(),
            roots: self.root.clone(),
            remaps: self.remap.clone(),
            minimum: self.fleet.minimum(),
        })
    }
}

/// Groups the dead code, with the keep-list of the `metabol.toml` above the binaries or the working folder.
pub fn groups(report: &Report) -> anyhow::Result<Groups<'_>> {
    let binaries: Vec<PathBuf> = report.binaries.iter().map(|binary| binary.path.clone()).collect();
    let keep = report.keep(&Config::nearest(&binaries)?);
    Ok(output::with_progress("Grouping dead code", || report.groups(&keep))?)
}
