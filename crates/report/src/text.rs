//! The report for people. Each row starts with `file:line`, which editors and `grep` understand.

use std::collections::BTreeMap;
use std::io::{self, Write};

use metabol_groups::Groups;
use metabol_history::Minimum;
use metabol_map::Day;
use metabol_sources::State;
use metabol_verdict::{Body, Definition, Doubt, LineRange, Place, Status};

use crate::overview::{self, Palette};
use crate::words::{counted, exposure, grouped, printable, shown};
use crate::{Report, Tally, in_batches};

/// In count mode, code is rare if it ran at most once in this many runs, or just once.
const RUNS_PER_RARE_HIT: u64 = 100;
/// How many rows of rarely run code, and how many places for each doubt, are shown.
const RAREST: usize = 20;
const EXAMPLES: usize = 3;

struct Text<'a> {
    report: &'a Report,
    paths: Vec<String>,
}

pub struct Options {
    /// How many groups to show.
    pub top: usize,
    /// Rank error handling, and not features.
    pub error_handling: bool,
    /// Go on after the first screen, with every dead function and range.
    pub lists_all: bool,
    pub has_colour: bool,
    /// What a suggested command needs in order to count the same evidence, each after a space.
    pub evidence_options: String,
}

pub fn write(
    report: &Report,
    groups: &Groups<'_>,
    options: &Options,
    out: &mut impl Write,
) -> io::Result<()> {
    let palette = Palette::new(options.has_colour);
    let paths = report.sources.iter().map(|source| {
        let note = if source.state == State::Changed { " (before it changed)" } else { "" };
        format!("{}{note}", shown(&source.path))
    });
    let text = Text { report, paths: paths.collect() };
    write_exposure(report, out)?;
    overview::write_settling(report, palette, out)?;
    text.write_summary(out)?;
    let shown = overview::write_groups(report, groups, options, out)?;
    let heading = |title| format!("{0}{title}{0:#}", palette.heading);
    section(out, &heading("Unobserved"), text.doubts())?;
    section(out, &heading("Skipped as live by the baseline"), text.baselines())?;
    section(out, &heading("Warnings"), report.warnings.iter().cloned())?;
    overview::write_next(report, &shown, options, out)?;
    if options.lists_all {
        section(out, &heading("Dead functions"), text.dead_functions())?;
        section(out, &heading("Dead code in functions that ran"), text.dead_ranges())?;
        section(out, &heading("Rarely run"), text.rare_ranges())?;
    }
    Ok(())
}

pub(crate) fn write_exposure(report: &Report, out: &mut impl Write) -> io::Result<()> {
    report.binaries.iter().try_for_each(|binary| {
        writeln!(
            out,
            "{}: {}",
            printable(&binary.path.to_string_lossy()),
            exposure(binary.exposure)
        )
    })
}

pub(crate) fn section(
    out: &mut impl Write,
    title: &str,
    rows: impl IntoIterator<Item = String>,
) -> io::Result<()> {
    let mut rows = rows.into_iter().peekable();
    if rows.peek().is_some() {
        writeln!(out, "\n{title}")?;
    }
    rows.try_for_each(|row| writeln!(out, "  {row}"))
}

impl<'a> Text<'a> {
    fn write_summary(&self, out: &mut impl Write) -> io::Result<()> {
        let summary = self.report.summary();
        writeln!(out, "Dead code never ran in those runs. It may still be needed in others.\n")?;
        let has_new = summary.blocks.too_new > 0;
        let new = |cell: &str| if has_new { format!(" {cell:>11}") } else { String::new() };
        writeln!(
            out,
            "{:9} {:>11} {:>11} {:>11}{}",
            "",
            "live",
            "dead",
            "unobserved",
            new("too new")
        )?;
        let rows = [
            ("functions", summary.functions),
            ("blocks", summary.blocks),
            ("lines", summary.lines),
        ];
        for (title, Tally { live, dead, unobserved, too_new, .. }) in rows {
            let [live, dead, unobserved, too_new] =
                [live, dead, unobserved - too_new, too_new].map(grouped);
            writeln!(out, "{title:9} {live:>11} {dead:>11} {unobserved:>11}{}", new(&too_new))?;
        }
        if has_new {
            let Minimum { days, runs } = self.report.minimum;
            let (days, runs) = (counted(days.max(1), "day"), counted(runs, "run"));
            writeln!(
                out,
                "Code is too new until it has been watched for {days} and {runs} (--min-days, --min-runs)."
            )?;
        }
        Ok(())
    }

    fn dead_functions(&self) -> impl Iterator<Item = String> {
        let dead = self.report.verdicts.definitions().filter(|it| it.status() == Status::Dead);
        in_batches(dead, |definition| {
            let place = definition.place();
            format!("{}  {}", self.place(place, place.line), name(definition))
        })
    }

    fn dead_ranges(&self) -> impl Iterator<Item = String> {
        let others = self.report.verdicts.definitions().filter(|it| it.status() != Status::Dead);
        let rows = in_batches(others, |definition| {
            let dead = self.ranges(definition).filter(|range| range.status == Status::Dead);
            let mut named = None;
            dead.map(|range| self.row(range, named.get_or_insert_with(|| name(definition))))
                .collect::<Vec<_>>()
        });
        rows.flatten()
    }

    fn rare_ranges(&self) -> Vec<String> {
        let runs = self.report.binaries.iter().filter_map(|it| Some(it.exposure?.runs)).max();
        let rare = 1..=(runs.unwrap_or(0) / RUNS_PER_RARE_HIT).max(1);
        let is_counted = |it: &Definition<'_>| it.functions().iter().any(|it| it.count > 0);
        let ranges =
            self.report.verdicts.definitions().filter(is_counted).flat_map(|definition| {
                self.ranges(definition).map(move |range| (range, definition))
            });
        let mut ranges: Vec<_> = ranges.filter(|(range, _)| rare.contains(&range.count)).collect();
        ranges.sort_by_key(|(range, _)| (range.count, std::cmp::Reverse(range.lines)));
        let rows = ranges.iter().take(RAREST).map(|&(range, definition)| {
            format!("{}, {}", self.row(range, &name(definition)), counted(range.count, "time"))
        });
        let rest = ranges.len().saturating_sub(RAREST) as u64;
        rows.chain(
            (rest > 0)
                .then(|| format!("and {} more; `metabol show` has every count", grouped(rest))),
        )
        .collect()
    }

    fn doubts(&self) -> impl Iterator<Item = String> {
        let mut totals: BTreeMap<Doubt, (u64, u64, Vec<String>)> = BTreeMap::new();
        for line in self.report.verdicts.lines.iter().flatten() {
            line.status
                .doubt()
                .into_iter()
                .for_each(|doubt| totals.entry(doubt).or_default().0 += 1);
        }
        for definition in self.report.verdicts.definitions() {
            let Some(doubt) = definition.status().doubt() else { continue };
            let (_, functions, examples) = totals.entry(doubt).or_default();
            *functions += 1;
            if examples.len() < EXAMPLES {
                let place = definition.place();
                examples.push(format!("  {}  {}", self.place(place, place.line), name(definition)));
            }
        }
        totals.into_iter().flat_map(|(doubt, (lines, functions, examples))| {
            let rest = functions - examples.len() as u64;
            let rest = (rest > 0).then(|| format!("  and {} more", grouped(rest)));
            let heading = format!("{}: {}", amount(functions, lines), doubt.reason());
            [heading].into_iter().chain(examples).chain(rest)
        })
    }

    fn baselines(&self) -> impl Iterator<Item = String> {
        let mut totals: BTreeMap<Day, (u64, u64)> = BTreeMap::new();
        for definition in self.report.verdicts.definitions() {
            let Some(day) = definition.bodies().filter_map(Body::known_since).min() else {
                continue;
            };
            let known = self.ranges(definition).filter(|range| range.status == Status::Known);
            let (functions, lines) = totals.entry(day).or_default();
            *functions += u64::from(definition.status() == Status::Known);
            *lines += known.map(|range| range.lines as u64).sum::<u64>();
        }
        let row =
            |(day, (functions, lines))| format!("{}: seen on {day}", amount(functions, lines));
        totals.into_iter().map(row)
    }

    fn ranges(&self, definition: Definition<'a>) -> impl Iterator<Item = LineRange> + use<> {
        self.report.verdicts.ranges(definition).into_iter()
    }

    fn row(&self, range: LineRange, name: &str) -> String {
        format!("{}  in {name}", self.place(range.first, range.last))
    }

    fn place(&self, first: Place, last: u32) -> String {
        let path = &self.paths[first.file as usize];
        match first.line {
            0 => path.clone(),
            line if line == last => format!("{path}:{line}"),
            line => format!("{path}:{line}-{last}"),
        }
    }
}

fn amount(functions: u64, lines: u64) -> String {
    match functions {
        0 => counted(lines, "line"),
        _ => format!("{} and {}", counted(functions, "function"), counted(lines, "line")),
    }
}

/// The name of the first function that has the definition's status.
pub(crate) fn name(definition: Definition<'_>) -> String {
    let functions = definition.functions();
    let status = definition.status();
    let first = functions.iter().find(|it| it.status == status).unwrap_or(&functions[0]);
    let name = printable(&metabol_names::full_name(&first.symbol)).into_owned();
    match functions.len() {
        1 => name,
        all => format!("{name} and {} more at this place", all - 1),
    }
}
