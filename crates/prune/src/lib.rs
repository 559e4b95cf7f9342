//! Writes patches that delete dead code.
//!
//! Each unit is parsed with the flags in its map. A dead function goes if no text that stays may
//! use it, and the patched units are parsed again.
//!
//! Invariant: the project's files are only read.

mod check;
mod cuts;
mod diff;
mod edit;
mod extent;
mod facts;
mod hazard;
mod index;
mod lex;
mod mentions;
mod outcome;
mod plan;
mod project;
mod pruner;
mod scratch;
mod standing;
mod text;
mod tripwire;
mod verify;

use anyhow::Result;
use metabol_clang::Clang;
use metabol_groups::{Group, Groups};
use metabol_report::Report;
use metabol_settings::paths::resolve;
use metabol_sources::State;
pub use outcome::{Kept, Outcome};

use crate::cuts::Cutter;
use crate::index::Index;
use crate::plan::Vetoes;
use crate::project::Project;
use crate::pruner::Pruner;
use crate::scratch::Scratch;
use crate::standing::Standings;

pub struct Request<'a> {
    /// The cuts to make, with what they free. By default there are none, and all dead code may go.
    pub group: Option<&'a Group>,
    pub tripwire: bool,
    /// A shell command that must pass with the patch.
    pub verify: Option<&'a str>,
}

pub fn prune(report: &Report, groups: &Groups<'_>, request: &Request<'_>) -> Result<Outcome> {
    let clang = Clang::load()?;
    let project = Project::find(report)?;
    let changed = report.sources.iter().filter(|source| source.state == State::Changed);
    let changed = changed.map(|source| &*source.path).collect();
    let wanted = cuts::wanted(report, request.group.map_or(&[], |group| &group.cuts));
    let index = Index::build(&clang, &project, &changed, &wanted)?;
    let standings = Standings::new(&index, report, groups);
    let cutter = Cutter { index: &index, project: &project, report, standings: &standings };
    let mut pruner = Pruner::new(&clang, &cutter, request.group, request.tripwire);
    let (draft, measured) = match request.verify {
        None => (pruner.draft(&Vetoes::new())?, None),
        Some(command) => {
            let real = |path| Ok(resolve(&std::path::absolute(path)?));
            let binaries =
                report.binaries.iter().map(|it| real(&it.path)).collect::<Result<_>>()?;
            verify::verify(&mut pruner, &mut Scratch::new(&project, &index, binaries, command)?)?
        }
    };
    Ok(Outcome {
        measured,
        ..Outcome::new(&cutter, groups, request.group, &draft, &pruner.vetoes)?
    })
}
