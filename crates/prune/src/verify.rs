//! Drops from a patch whatever makes the user's command fail.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;

use crate::edit::Decision;
use crate::index::Index;
use crate::lex::words;
use crate::plan::Vetoes;
use crate::pruner::{Draft, Pruner};
use crate::scratch::Scratch;

const MAX_FAILURES: usize = 40;
const SHOWN_LINES: usize = 20;

/// Gives a draft with which the command passes, and the bytes that it saves if they can be measured.
pub fn verify(pruner: &mut Pruner<'_>, scratch: &mut Scratch<'_>) -> Result<(Draft, Option<i64>)> {
    if let Some(output) = scratch.failure(&Default::default())? {
        bail!(
            "the --verify command fails in a copy of the project even with no patch; the copy has \
             no build folders and none of the files that git ignores\n{}",
            tail(&output)
        );
    }
    let before = scratch.size();
    for _ in 0..MAX_FAILURES {
        let draft = pruner.draft(&Vetoes::new())?;
        let Some(output) = scratch.failure(&draft.rewrites)? else {
            let saved =
                before.zip(scratch.size()).map(|(before, after)| before as i64 - after as i64);
            return Ok((draft, saved));
        };
        let decisions: BTreeSet<_> = draft.plan.edits.iter().filter_map(|it| it.decision).collect();
        let decisions: Vec<_> = decisions.into_iter().collect();
        if decisions.is_empty() {
            bail!(
                "the --verify command passed with no patch, and now fails with none\n{}",
                tail(&output)
            );
        }
        let mut culprits = named_in(&output, &decisions, pruner.index);
        if culprits.is_empty() {
            culprits.push(bisect(pruner, scratch, &decisions)?);
        }
        pruner.vetoes.extend(
            culprits.into_iter().map(|it| (it, "the --verify command fails without it".into())),
        );
    }
    bail!("the --verify command still fails after {MAX_FAILURES} parts of the patch were dropped")
}

/// The removals that a compiler or linker says it misses.
fn named_in(output: &str, decisions: &[Decision], index: &Index) -> Vec<Decision> {
    let complaints =
        ["undefined", "undeclared", "implicit declaration", "not declared", "no member"];
    let missing =
        output.lines().filter_map(|line| complaints.iter().find_map(|it| line.split_once(it)));
    let names: FxHashSet<_> = missing.flat_map(|(_, rest)| words(rest.as_bytes())).collect();
    let is_named = |decision: &Decision| matches!(decision, Decision::Entity(id) if names.contains(index.entities[*id].name.as_bytes()));
    decisions.iter().copied().filter(is_named).collect()
}

/// The first decision that, taken with all before it, makes the command fail.
fn bisect(
    pruner: &mut Pruner<'_>,
    scratch: &mut Scratch<'_>,
    decisions: &[Decision],
) -> Result<Decision> {
    let (mut passes, mut fails) = (0, decisions.len());
    while fails - passes > 1 {
        let middle = passes.midpoint(fails);
        let left_out = decisions[middle..].iter().map(|&it| (it, String::new())).collect();
        match scratch.failure(&pruner.draft(&left_out)?.rewrites)? {
            None => passes = middle,
            Some(_) => fails = middle,
        }
    }
    Ok(decisions[passes])
}

fn tail(output: &str) -> String {
    let lines: Vec<_> = output.lines().collect();
    lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
}
