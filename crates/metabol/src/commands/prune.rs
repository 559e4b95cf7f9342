//! `metabol prune`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use metabol_groups::{Class, Group, GroupId, Groups};
use metabol_prune::{Kept, Outcome, Request};
use metabol_report::words::{counted, grouped, printable};

use super::reading::{self, Reading};
use crate::output;

const SHOWN_FOR_A_REASON: u64 = 10;

/// Print a patch that deletes dead code, for `git apply`
///
/// By default it removes the dead functions that nothing else refers to. What it keeps, and why,
/// goes to standard error. It never edits your files.
#[derive(clap::Args)]
pub struct Args {
    /// Executables and shared libraries: all that are built from the sources
    #[arg(required = true, value_name = "BINARY")]
    binaries: Vec<PathBuf>,
    /// Make the cuts of this group of `metabol report`, and remove what they free
    #[arg(long, value_name = "ID")]
    group: Vec<GroupId>,
    /// The same for the first N groups of the ranking
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// Remove nothing: make the code say once, on standard error, that it was reached
    #[arg(long)]
    tripwire: bool,
    /// Run this shell command on a patched copy of the project, and drop what makes it fail
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,
    /// List every dead function that stays, not just a few for each reason
    #[arg(short, long)]
    verbose: bool,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let report = args.reading.load(args.binaries, args.output.as_deref())?;
    let groups = reading::groups(&report)?;
    let group = chosen(&groups, args.group, args.top)?;
    let request =
        Request { group: group.as_ref(), tripwire: args.tripwire, verify: args.verify.as_deref() };
    let outcome = output::with_progress("Writing the patch", || {
        metabol_prune::prune(&report, &groups, &request)
    })?;
    outcome.warnings.iter().for_each(|warning| output::note("warning", printable(warning)));
    let _ = list_kept(&outcome.kept, args.verbose, &mut io::stderr().lock());
    let _ = explain(&outcome, &request, &mut io::stderr().lock());
    if group.is_some() && outcome.patch.is_empty() {
        bail!("none of the cuts can be made safely");
    }
    output::write(args.output.as_deref(), |out| out.write_all(&outcome.patch))
}

fn chosen(
    groups: &Groups<'_>,
    mut ids: Vec<GroupId>,
    top: Option<u32>,
) -> anyhow::Result<Option<Group>> {
    for id in &ids {
        let unknown =
            || format!("there is no group {id}; its code may have run since it was reported");
        if let Some(reason) = groups.find(*id).with_context(unknown)?.kept {
            bail!("the group {id} is on the keep-list: {reason}");
        }
    }
    if let Some(top) = top {
        ids.extend(groups.ranked(Class::Feature).take(top as usize).map(|group| group.id));
        anyhow::ensure!(!ids.is_empty(), "the ranking has no groups");
    }
    Ok(groups.freed_by(&ids))
}

fn list_kept(kept: &[Kept], verbose: bool, out: &mut impl Write) -> io::Result<()> {
    let mut counts = BTreeMap::<&str, u64>::new();
    for Kept { place, name, reason } in kept {
        let count = counts.entry(reason.split(", at ").next().unwrap_or(reason)).or_default();
        *count += 1;
        if verbose || *count <= SHOWN_FOR_A_REASON {
            writeln!(out, "{}", printable(&format!("{place}: kept {name}: {reason}")))?;
        }
    }
    for (reason, count) in counts.into_iter().filter(|it| !verbose && it.1 > SHOWN_FOR_A_REASON) {
        let more = grouped(count - SHOWN_FOR_A_REASON);
        writeln!(out, "kept {more} more (see --verbose): {}", printable(reason))?;
    }
    Ok(())
}

fn explain(outcome: &Outcome, request: &Request<'_>, out: &mut impl Write) -> io::Result<()> {
    for (cut, reason) in &outcome.refused {
        writeln!(out, "{}", printable(&format!("{cut}: refused: {reason}")))?;
    }
    if outcome.patch.is_empty() {
        return writeln!(out, "Nothing can be removed. `metabol report` lists groups for --group.");
    }
    let count = |number: usize, noun| counted(number as u64, noun);
    let (functions, cuts) = (count(outcome.functions, "function"), count(outcome.cuts, "cut"));
    let files = count(outcome.files, "file");
    if request.tripwire {
        writeln!(out, "The patch sets tripwires in {files}, for {functions} and {cuts}.")?;
    } else {
        let variables = count(outcome.variables, "variable");
        writeln!(
            out,
            "The patch makes {cuts} and removes {functions} and {variables} in {files}."
        )?;
        if outcome.stopped > 0 {
            writeln!(out, "It leaves {} with only a stop.", count(outcome.stopped, "function"))?;
        }
        writeln!(out, "Predicted saving: {} bytes", grouped(outcome.predicted))?;
    }
    match outcome.measured {
        Some(..0) | None if request.tripwire => {}
        Some(bytes @ ..0) => {
            writeln!(out, "Measured growth: {} bytes", grouped(bytes.unsigned_abs()))?
        }
        Some(bytes) => writeln!(out, "Measured saving: {} bytes", grouped(bytes.unsigned_abs()))?,
        None if request.verify.is_some() => {
            writeln!(
                out,
                "Nothing was measured: the command did not make the binaries in the copy."
            )?;
        }
        None => {}
    }
    writeln!(out, "Apply it with `git apply` in {}", printable(&outcome.root.to_string_lossy()))
}
