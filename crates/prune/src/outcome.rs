//! A patch, with an account of what it takes and what it leaves.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use metabol_groups::{CutKind, FunctionIndex, Group, Groups};
use rustc_hash::FxHashSet;

use crate::cuts::Cutter;
use crate::diff;
use crate::edit::{Decision, Watch};
use crate::facts::is_function;
use crate::index::EntityId;
use crate::plan::Vetoes;
use crate::pruner::Draft;
use crate::standing::Standing;

pub struct Outcome {
    pub patch: Vec<u8>,
    /// Where its paths start.
    pub root: PathBuf,
    pub files: usize,
    pub functions: usize,
    /// Functions that stay, with a stop for a body.
    pub stopped: usize,
    pub variables: usize,
    pub cuts: usize,
    /// In order of place.
    pub kept: Vec<Kept>,
    /// Each cut that was not made, with the reason.
    pub refused: Vec<(String, String)>,
    pub warnings: Vec<String>,
    /// Bytes saved in the binaries as they are built.
    pub predicted: u64,
    pub measured: Option<i64>,
}

/// A dead function that stays.
pub struct Kept {
    pub place: String,
    pub name: String,
    pub reason: String,
}

impl Outcome {
    pub(crate) fn new(
        cutter: &Cutter<'_>,
        groups: &Groups<'_>,
        group: Option<&Group>,
        draft: &Draft,
        vetoes: &Vetoes,
    ) -> Result<Self> {
        let Cutter { index, project, report, standings } = *cutter;
        let mut patch = Vec::new();
        for (id, rewrite) in &draft.rewrites {
            let file = &index.files[*id];
            diff::write(&mut patch, project.relative(&file.path), &file.text.bytes, rewrite)?;
        }
        let removed: FxHashSet<EntityId> = draft.plan.removed.iter().copied().collect();
        let stopped = draft.plan.edits.iter().filter_map(|edit| match edit.watch {
            Some(Watch::Function(id)) if !edit.text.is_empty() && !removed.contains(&id) => {
                Some(id)
            }
            _ => None,
        });
        let stopped: FxHashSet<_> = stopped.collect();
        let is_gone = |id: &EntityId| removed.contains(id) || stopped.contains(id);
        let is_code =
            |id: &&EntityId| index.entities[**id].definitions().any(|it| is_function(it.kind));
        let functions = removed.iter().filter(is_code).count();
        let macros = removed.iter().filter(|id| index.entities[**id].is_macro).count();

        let all = || 0..report.verdicts.functions.len() as FunctionIndex;
        let wished: Vec<_> = group.map_or_else(|| all().collect(), |group| group.functions.clone());
        let entities: BTreeSet<_> =
            wished.iter().filter_map(|it| standings.entity_of.get(it)).collect();
        let explain = |&id: &EntityId| {
            let reason = match standings.of_entity[id] {
                Standing::Partial => {
                    let hazard = index.entities[id].hazard();
                    hazard.map_or("it has another definition, which made no code", |it| it.reason())
                }
                Standing::Listed => "it is on the keep-list",
                Standing::Exported if group.is_none() => "it is exported",
                _ => draft.plan.kept.get(&id)?,
            };
            let spot = index.entities[id].definitions().next()?.name;
            let (place, name) = (index.place(project, spot), index.entities[id].name.clone());
            Some((
                (&index.files[spot.file].path, spot),
                Kept { place, name, reason: reason.into() },
            ))
        };
        let mut kept: Vec<_> =
            entities.into_iter().filter(|id| !is_gone(id)).filter_map(explain).collect();
        kept.sort_by_key(|(order, _)| *order);

        let cuts = group.map_or(&[][..], |group| &group.cuts);
        let refusal = |(at, cut): (usize, &metabol_groups::Cut)| {
            let target = cut.target.and_then(|it| standings.entity_of.get(&it));
            let is_removal = matches!(cut.kind, CutKind::Unreferenced | CutKind::Export);
            let stays = target
                .filter(|_| is_removal)
                .and_then(|id| draft.plan.kept.get(id).filter(|_| !is_gone(id)));
            let reason = vetoes.get(&Decision::Cut(at)).or(stays)?;
            Some((metabol_report::describe_cut(report, cut), reason.clone()))
        };
        let refused: Vec<_> = cuts.iter().enumerate().filter_map(refusal).collect();

        let goes = |it: &FunctionIndex| standings.entity_of.get(it).is_some_and(is_gone);
        let bytes = |it: FunctionIndex| groups.bytes[it as usize].dead;
        let predicted = match group {
            Some(group) if refused.len() < cuts.len() => {
                let written =
                    wished.iter().copied().filter(|it| standings.entity_of.contains_key(it));
                group.bytes.saturating_sub(written.filter(|it| !goes(it)).map(bytes).sum())
            }
            _ => all().filter(goes).map(bytes).sum(),
        };
        Ok(Outcome {
            patch,
            root: project.root.clone(),
            files: draft.rewrites.len(),
            functions,
            stopped: stopped.len(),
            variables: removed.len() - functions - macros,
            cuts: cuts.len() - refused.len(),
            kept: kept.into_iter().map(|(_, kept)| kept).collect(),
            refused,
            warnings: index.warnings.clone(),
            predicted,
            measured: None,
        })
    }
}
