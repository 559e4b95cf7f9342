//! Says what keeps a dead function in the program.

use std::io::{self, Write};

use metabol_groups::{Class, FunctionIndex, Groups};
use metabol_verdict::{Function, Status};
use rayon::prelude::*;

use crate::words::{counted, printable, size};
use crate::{Report, describe_cut, text};

const CHAINS_SHOWN: usize = 5;

/// The functions with this symbol or name, one for each definition. Leading scopes may be left out.
pub fn find(report: &Report, wanted: &str) -> Vec<FunctionIndex> {
    let is_wanted = |function: &Function| {
        let name = metabol_names::demangle(&function.symbol);
        let untemplated = name.qualified.split('<').next().unwrap_or_default();
        [&function.symbol, &*name.full, &*name.qualified, untemplated].iter().any(|name| {
            name.strip_suffix(wanted).is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
        })
    };
    let functions = &report.verdicts.functions;
    let mut found: Vec<usize> =
        (0..functions.len()).into_par_iter().filter(|&at| is_wanted(&functions[at])).collect();
    found.sort_by_key(|&at| (functions[at].place, std::cmp::Reverse(functions[at].status)));
    found.dedup_by_key(|at| functions[*at].place);
    found.into_iter().map(|at| at as FunctionIndex).collect()
}

pub fn write(
    report: &Report,
    groups: &Groups<'_>,
    found: &[FunctionIndex],
    out: &mut impl Write,
) -> io::Result<()> {
    text::write_exposure(report, out)?;
    for &index in found {
        let function = &report.verdicts.functions[index as usize];
        let Function { symbol, place, status, .. } = function;
        let name = printable(&metabol_names::full_name(symbol)).into_owned();
        write!(out, "\n{}: {name} ", report.shown_place(*place))?;
        match status {
            Status::Live | Status::Known => writeln!(out, "is live: it ran.")?,
            Status::Unobserved(doubt) => writeln!(out, "is unobserved: {}.", doubt.reason())?,
            Status::Dead => write_dead(report, groups, index, out)?,
        }
        if let Some(site) = report.history_of(function) {
            writeln!(out, "  {}", crate::fleet::describe(&site))?;
        }
    }
    Ok(())
}

fn write_dead(
    report: &Report,
    groups: &Groups<'_>,
    index: FunctionIndex,
    out: &mut impl Write,
) -> io::Result<()> {
    let mut chains = groups.chains(index).peekable();
    if chains.peek().is_none() {
        return writeln!(out, "never ran, but its source is also that of code that is not dead.");
    }
    writeln!(out, "never ran.")?;
    for chain in chains.by_ref().take(CHAINS_SHOWN) {
        writeln!(out)?;
        for (step, lead) in chain
            .steps
            .iter()
            .zip(["It is used by"].into_iter().chain(std::iter::repeat("  which is used by")))
        {
            let place = step.place.map(|place| format!(" at {}", report.shown_place(place)));
            writeln!(out, "  {lead} {}{}", printable(&step.title), place.unwrap_or_default())?;
        }
        chain
            .cuts
            .iter()
            .try_for_each(|cut| writeln!(out, "  Cut: {}", describe_cut(report, cut)))?;
    }
    match chains.count() {
        0 => writeln!(out)?,
        more => writeln!(out, "\n  And {}.\n", counted(more as u64, "more chain"))?,
    }
    let Some(group) = groups.group_of(index) else {
        return writeln!(out, "  Too many groups share it for one decision to free it.");
    };
    let (edits, lines) = (counted(group.edits.into(), "edit"), counted(group.lines.into(), "line"));
    writeln!(
        out,
        "  It goes with group {} ({}): {edits}, {lines}, {}.",
        group.id,
        printable(&group.title),
        size(group.bytes)
    )?;
    let notes = [
        (group.class == Class::ErrorHandling).then(|| "That is error handling.".to_owned()),
        group.exported.then(|| "That holds exported API.".to_owned()),
        group.kept.map(|reason| format!("The keep-list keeps it: {}", printable(&reason))),
    ];
    notes.into_iter().flatten().try_for_each(|note| writeln!(out, "  {note}"))
}
