//! The first screen of the text report: how far to trust the evidence, and what to do about it.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use metabol_evidence::Exposure;
use metabol_groups::{Class, Group, Groups, Total};
use metabol_history::QUIET_DAYS;

use crate::text::Options;
use crate::words::{counted, grouped, printable, size};
use crate::{Report, describe_cut};

const CUTS_SHOWN: usize = 2;

/// Styles that do nothing unless the output takes colour.
#[derive(Clone, Copy, Default)]
pub(crate) struct Palette {
    pub heading: Style,
    pub warning: Style,
    pub id: Style,
    pub faint: Style,
}

impl Palette {
    pub fn new(has_colour: bool) -> Self {
        let coloured = Palette {
            heading: Style::new().bold(),
            warning: AnsiColor::Yellow.on_default(),
            id: AnsiColor::Cyan.on_default(),
            faint: Style::new().dimmed(),
        };
        if has_colour { coloured } else { Palette::default() }
    }
}

pub(crate) fn write_settling(
    report: &Report,
    palette: Palette,
    out: &mut impl Write,
) -> io::Result<()> {
    let latest = |day: fn(Exposure) -> Option<_>| {
        report.binaries.iter().filter_map(|binary| day(binary.exposure?)).max()
    };
    let Some((new, last)) = latest(|it| it.last_new_day).zip(latest(|it| it.last_day)) else {
        return Ok(());
    };
    let (quiet, Palette { warning, .. }) = (last.0.saturating_sub(new.0), palette);
    let when = match quiet {
        0 => format!("new code was last seen on {new}, the last day of the evidence"),
        _ => format!(
            "new code was last seen on {new}, {} before the evidence ends",
            counted(quiet.into(), "day")
        ),
    };
    match quiet {
        QUIET_DAYS.. => writeln!(out, "Settled: {when}."),
        _ => writeln!(out, "{warning}Not settled{warning:#}: {when}."),
    }
}

/// Returns the groups that it showed.
pub(crate) fn write_groups(
    report: &Report,
    groups: &Groups<'_>,
    options: &Options,
    out: &mut impl Write,
) -> io::Result<Vec<Group>> {
    let Palette { heading, warning, id, faint } = Palette::new(options.has_colour);
    let totals = groups.totals();
    let amount =
        |total: Total| format!("{}, {}", counted(total.groups, "group"), size(total.bytes));
    let (class, title, total) = match options.error_handling {
        true => (Class::ErrorHandling, "Top groups of error handling", totals.error_handling),
        false => (Class::Feature, "Top groups", totals.ranked),
    };
    let shown: Vec<Group> = groups.ranked(class).take(options.top).collect();
    if !shown.is_empty() {
        writeln!(
            out,
            "\n{heading}{title}{heading:#}, by bytes saved for each edit (of {})",
            amount(total)
        )?;
        writeln!(
            out,
            "  {faint}{:12} {:>9} {:>6} {:>9}{faint:#}",
            "id", "saves", "lines", "functions"
        )?;
    }
    for group in &shown {
        let (bytes, lines, functions) =
            (size(group.bytes), grouped(group.lines.into()), group.functions.len());
        let mark = if group.exported {
            format!(" {warning}(exported API){warning:#}")
        } else {
            String::new()
        };
        writeln!(
            out,
            "  {id}{}{id:#} {bytes:>9} {lines:>6} {functions:>9}  {}{mark}",
            group.id,
            printable(&group.title)
        )?;
        let room = if group.edits == 1 { 1 } else { CUTS_SHOWN };
        for (at, cut) in group.cuts.iter().take(room).enumerate() {
            let rest = group.cuts.len().saturating_sub(room);
            let more = if rest > 0 && at + 1 == room {
                format!(" (and {rest} more)")
            } else {
                String::new()
            };
            writeln!(out, "      {faint}{}{more}{faint:#}", describe_cut(report, cut))?;
        }
    }
    if totals.error_handling.groups > 0 && !options.error_handling {
        writeln!(
            out,
            "  Not ranked: error handling ({}); see it with --error-handling.",
            amount(totals.error_handling)
        )?;
    }
    if totals.kept.groups > 0 {
        writeln!(out, "  Not ranked: on the keep-list ({}).", amount(totals.kept))?;
    }
    Ok(shown)
}

pub(crate) fn write_next(
    report: &Report,
    shown: &[Group],
    options: &Options,
    out: &mut impl Write,
) -> io::Result<()> {
    let Palette { heading, .. } = Palette::new(options.has_colour);
    let paths =
        report.binaries.iter().map(|binary| printable(&binary.path.to_string_lossy()).into_owned());
    let binaries = paths
        .map(|path| shlex::try_quote(&path).unwrap_or_default().into_owned())
        .collect::<Vec<_>>()
        .join(" ")
        + &printable(&options.evidence_options);
    writeln!(out, "\n{heading}Next{heading:#}")?;
    let can_prune = |group: &&Group| {
        let mut paths = group.cuts.iter().map(|cut| &report.sources[cut.place.file as usize].path);
        !paths.any(|path| path.extension().is_some_and(|it| it == "rs" || it == "swift"))
    };
    if let Some(first) = shown.iter().find(can_prune) {
        writeln!(out, "  metabol prune {binaries} --group {}", first.id)?;
    }
    writeln!(out, "  metabol report {binaries} --format html -o report.html")?;
    if !options.lists_all {
        writeln!(out, "  metabol report {binaries} --all")?;
    }
    Ok(())
}
