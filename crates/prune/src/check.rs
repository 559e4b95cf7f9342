//! Parses the patched text, so that a patch brings no new error or warning.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bstr::ByteSlice;
use metabol_clang::{Clang, Diagnostic};
use metabol_settings::paths::resolve;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::edit::{Decision, Edit, Rewrite};
use crate::index::{Index, Parsed};
use crate::project::{Project, Unit};

/// A build may have turned these errors off, and the map holds no `-W` flags.
const WARNINGS: &str = "-Wall -Wextra -ferror-limit=0 -Wno-error=implicit-function-declaration \
    -Wno-error=implicit-int -Wno-error=int-conversion -Wno-error=incompatible-pointer-types \
    -Wno-error=incompatible-function-pointer-types -Wno-error=c++11-narrowing -Wno-error=register \
    -Wno-error=return-mismatch -Wno-unknown-warning-option -Wno-unused-command-line-argument";
/// Warnings that the `unused` attribute answers.
const UNUSED: &str = "-Wunused-function -Wunused-variable -Wunused-const-variable -Wunused-parameter \
    -Wunused-but-set-variable -Wunused-but-set-parameter -Wunused-private-field \
    -Wunused-local-typedef -Wunneeded-internal-declaration";

#[derive(Clone)]
pub struct Finding {
    pub is_error: bool,
    pub message: String,
    pub option: String,
    pub path: PathBuf,
    pub line: u32,
    pub offset: usize,
}

pub enum Remedy {
    Tidy(Edit),
    Veto(Vec<Decision>, String),
}

pub struct Checker<'a> {
    pub clang: &'a Clang,
    pub project: &'a Project,
    pub index: &'a Index,
    /// Each unit, with the hash of a patched text of it that was clean.
    pub passed: FxHashSet<(usize, u64)>,
}

pub fn parse(
    clang: &Clang,
    unit: &Unit,
    replaced: &[(&Path, &[u8])],
) -> Result<metabol_clang::Unit> {
    let flags = unit.flags.iter().cloned().chain(WARNINGS.split_whitespace().map(String::from));
    Ok(clang.parse(&unit.source, &flags.collect::<Vec<_>>(), replaced)?)
}

pub fn findings(unit: &metabol_clang::Unit) -> Vec<Finding> {
    let own = |Diagnostic { is_error, message, option, location }| {
        let at = location.written();
        let path = at.map(|at| resolve(&at.file.path())).unwrap_or_default();
        let (line, offset) = at.map_or((0, 0), |at| (at.line, at.offset as usize));
        Finding { is_error, message, option, path, line, offset }
    };
    unit.diagnostics().into_iter().map(own).collect()
}

impl Checker<'_> {
    /// Empty if the rewritten files are as sound as the originals.
    pub fn remedies(&mut self, rewrites: &BTreeMap<usize, Rewrite>) -> Result<Vec<Remedy>> {
        let check = |(at, parsed): (usize, &Option<Parsed>)| {
            let parsed = parsed.as_ref()?;
            let replaced = parsed.files.iter().filter_map(|file| {
                Some((&*self.index.files[*file].path, &*rewrites.get(file)?.bytes))
            });
            let replaced: Vec<_> = replaced.collect();
            let state = (at, FxBuildHasher.hash_one(&replaced));
            (!replaced.is_empty() && !self.passed.contains(&state)).then(|| {
                let unit = parse(self.clang, &self.project.units[at], &replaced)?;
                Ok((state, self.answer(findings(&unit), parsed, rewrites)))
            })
        };
        let results: Result<Vec<_>> =
            self.index.units.par_iter().enumerate().filter_map(check).collect();
        let results = results?;
        self.passed.extend(results.iter().filter(|it| it.1.is_empty()).map(|it| it.0));
        Ok(results.into_iter().flat_map(|(_, remedies)| remedies).collect())
    }

    fn answer(
        &self,
        mut found: Vec<Finding>,
        unit: &Parsed,
        rewrites: &BTreeMap<usize, Rewrite>,
    ) -> Vec<Remedy> {
        for finding in &mut found {
            if let Some(rewrite) =
                self.index.file_ids.get(&finding.path).and_then(|it| rewrites.get(it))
            {
                finding.offset = rewrite.original_offset(finding.offset);
            }
        }
        let known: FxHashSet<_> =
            unit.findings.iter().map(|it| (&it.path, it.offset, &it.option)).collect();
        found.retain(|it| it.is_error || !known.contains(&(&it.path, it.offset, &it.option)));
        // Errors bring false warnings, and other errors, in their wake.
        if let Some(first) = found.iter().position(|it| it.is_error) {
            let is_telling =
                |it: &Finding| it.is_error && !self.named(it, unit, rewrites).is_empty();
            found = found
                .iter()
                .enumerate()
                .filter(|(at, it)| *at == first || is_telling(it))
                .map(|it| it.1.clone())
                .collect();
        }
        let remedy = |finding: &Finding| match self.tidy(finding, rewrites) {
            Some(edit) => Remedy::Tidy(edit),
            None => {
                let path = self.project.relative(&finding.path).display();
                let reason = format!("without it, clang says of {path}: {}", finding.message);
                Remedy::Veto(self.blame(finding, unit, rewrites), reason)
            }
        };
        found.iter().map(remedy).collect()
    }

    /// Answers a warning about something that other configurations may still use.
    fn tidy(&self, finding: &Finding, rewrites: &BTreeMap<usize, Rewrite>) -> Option<Edit> {
        let id = *self.index.file_ids.get(&finding.path)?;
        let (file, start) = (&self.index.files[id], finding.offset);
        let mut edits = rewrites.get(&id).into_iter().flat_map(|rewrite| &rewrite.edits);
        let was_tried = edits.any(|edit| edit.decision.is_none() && edit.span.start == start);
        let (text, name) = (&file.text, subject(finding)?.as_bytes());
        if file.frozen.is_some() || was_tried || text.word_at(start) != name {
            return None;
        }
        let at = text.token_at(start);
        if finding.option == "-Wunused-label" && text.token(at + 1) == b":" {
            let label = text.span(&(at..at + 2));
            let marked = format!("{}: __attribute__((unused));", name.as_bstr());
            let is_in_block = matches!(text.before(at), b";" | b"{" | b"}" | b":");
            return is_in_block.then(|| Edit::new(id, label, marked));
        }
        let is_unused = UNUSED.split_whitespace().any(|option| option == finding.option);
        is_unused.then(|| Edit::new(id, start..start, "__attribute__((unused)) "))
    }

    /// The removals of what a finding names.
    fn named(
        &self,
        finding: &Finding,
        unit: &Parsed,
        rewrites: &BTreeMap<usize, Rewrite>,
    ) -> Vec<Decision> {
        let is_subject = |decision: &Decision| matches!(decision, Decision::Entity(id) if Some(&*self.index.entities[*id].name) == subject(finding));
        edits_of(unit, rewrites).filter_map(|edit| edit.decision).filter(is_subject).collect()
    }

    /// The narrowest guess that names some decision.
    fn blame(
        &self,
        finding: &Finding,
        unit: &Parsed,
        rewrites: &BTreeMap<usize, Rewrite>,
    ) -> Vec<Decision> {
        let edits = || edits_of(unit, rewrites).filter(|edit| edit.decision.is_some());
        let took_last_use = |edit: &&Edit| {
            let mut words =
                crate::lex::words(&self.index.files[edit.file].text.bytes[edit.span.clone()]);
            finding.option.starts_with("-Wun")
                && words.any(|word| Some(word) == subject(finding).map(str::as_bytes))
        };
        let distance = |edit: &&Edit| {
            edit.span.start.abs_diff(finding.offset).min(edit.span.end.abs_diff(finding.offset))
        };
        let nearest = edits()
            .filter(|edit| self.index.files[edit.file].path == finding.path)
            .min_by_key(distance);
        let guesses = [
            self.named(finding, unit, rewrites),
            edits().filter(took_last_use).filter_map(|edit| edit.decision).collect(),
            nearest.and_then(|edit| edit.decision).into_iter().collect(),
            edits().filter_map(|edit| edit.decision).collect(),
        ];
        guesses.into_iter().find(|guess| !guess.is_empty()).unwrap_or_default()
    }
}

fn edits_of<'r>(
    unit: &Parsed,
    rewrites: &'r BTreeMap<usize, Rewrite>,
) -> impl Iterator<Item = &'r Edit> {
    unit.files.iter().filter_map(|file| rewrites.get(file)).flat_map(|rewrite| &rewrite.edits)
}

/// The first name that a message quotes.
fn subject(finding: &Finding) -> Option<&str> {
    finding.message.split('\'').nth(1)
}
