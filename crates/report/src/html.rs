//! The report as one web page. `assets/model.js` describes the data as scripts see it.
//!
//! Invariant: a file's lines get verdicts only if the text in the page is the text that was compiled.

use std::borrow::Cow;
use std::path::Path;

use metabol_groups::{Class, Group, Groups};
use metabol_page::{Blob, Page};
use metabol_sources::{Source, State};
use metabol_verdict::{LineStatus, Place, Status, Verdict};
use rayon::prelude::*;
use serde::Serialize;

use crate::grouping::cut_action;
use crate::overview::{Palette, write_settling};
use crate::root::relative;
use crate::words::{all_exposure, exposure};
use crate::{Report, Summary};

const SCRIPTS: [&str; 7] = [
    include_str!("../assets/model.js"),
    include_str!("../assets/overview.js"),
    include_str!("../assets/groups.js"),
    include_str!("../assets/tables.js"),
    include_str!("../assets/syntax.js"),
    include_str!("../assets/source.js"),
    include_str!("../assets/main.js"),
];
const MAX_GROUPS: usize = 50_000;
/// How many of a group's cuts, functions and variables are listed.
const MAX_MEMBERS: usize = 500;

/// Each file's packed text and verdicts. It needs no groups, so it can be made while they are.
pub struct Listings(Vec<Result<[Blob; 2], State>>);

impl Listings {
    pub fn of(report: &Report) -> Self {
        let files = report.sources.par_iter().zip(&report.verdicts.lines);
        Listings(files.map(|(source, lines)| listing(source, lines)).collect())
    }
}

/// `prune` is the command that prunes these binaries, to which the page adds `--group`.
pub fn page(
    report: &Report,
    groups: &Groups<'_>,
    Listings(listings): Listings,
    prune: &str,
) -> Page {
    let ranks = (0..groups.len().min(MAX_GROUPS)).into_par_iter();
    let first = ranks.map(|rank| group(report, groups.get(rank))).collect();
    let root = report.root();
    let mut files: Vec<File<'_>> = (report.sources.iter().zip(&listings))
        .map(|(source, listing)| File {
            path: relative(&source.path, &root).to_string_lossy(),
            state: listing.as_ref().err().unwrap_or(&State::Unchanged).as_str(),
            summary: None,
        })
        .collect();
    report.files().for_each(|file| files[file.number as usize].summary = Some(file.summary()));
    let functions = report.verdicts.functions.par_iter().zip(&groups.bytes).map(|(it, bytes)| {
        let bytes = [bytes.live, bytes.dead, bytes.unobserved];
        (metabol_names::full_name(&it.symbol), pair(it.place), code(it.status), bytes, it.generated)
    });
    let binaries = report.binaries.iter().map(|it| (name(&it.path), exposure(it.exposure)));
    let mut settling = Vec::new();
    write_settling(report, Palette::default(), &mut settling).expect("memory takes every write");
    let findings = Findings {
        binaries: binaries.collect(),
        exposure: all_exposure(report),
        settling: String::from_utf8_lossy(&settling),
        prune,
        warnings: &report.warnings,
        summary: report.summary(),
        files,
        functions: functions.collect(),
        groups: Sample { count: groups.len(), first },
    };

    let mut blobs = vec![("report".to_owned(), Blob::json(&findings))];
    for (file, listing) in listings.into_iter().enumerate() {
        let names = [format!("text-{file}"), format!("lines-{file}")];
        blobs.extend(names.into_iter().zip(listing.into_iter().flatten()));
    }
    let names: Vec<_> = findings.binaries.into_iter().map(|(name, _)| name).collect();
    Page {
        title: format!("{} · metabol", names.join(", ")),
        styles: vec![include_str!("../assets/report.css")],
        scripts: SCRIPTS.to_vec(),
        blobs,
    }
}

type Pair = (u32, u32);

#[derive(Serialize)]
struct Findings<'a> {
    binaries: Vec<(Cow<'a, str>, String)>,
    exposure: String,
    settling: Cow<'a, str>,
    prune: &'a str,
    warnings: &'a [String],
    summary: Summary,
    files: Vec<File<'a>>,
    functions: Vec<(String, Pair, u8, [u64; 3], bool)>,
    groups: Sample<GroupRecord>,
}

#[derive(Serialize)]
struct File<'a> {
    path: Cow<'a, str>,
    state: &'static str,
    /// `None` if it holds no code.
    summary: Option<Summary>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct GroupRecord {
    id: String,
    title: String,
    place: Pair,
    error_handling: bool,
    exported: bool,
    kept: Option<String>,
    overlaps: bool,
    edits: u32,
    lines: u32,
    bytes: u64,
    cuts: Sample<(String, Pair)>,
    functions: Sample<u32>,
    data: Sample<(String, u64)>,
}

/// The start of a list.
#[derive(Serialize)]
struct Sample<T> {
    count: usize,
    first: Vec<T>,
}

#[derive(Serialize)]
struct Marks {
    notes: Vec<&'static str>,
    /// The distance from the last line, the verdict, an index into `notes`, and the count.
    lines: Vec<(u32, u8, usize, u64)>,
}

impl<T> Sample<T> {
    fn members<U>(all: &[U], show: impl Fn(&U) -> T) -> Self {
        Sample { count: all.len(), first: all.iter().take(MAX_MEMBERS).map(show).collect() }
    }
}

fn group(report: &Report, group: Group) -> GroupRecord {
    GroupRecord {
        id: group.id.to_string(),
        place: pair(group.place),
        error_handling: group.class == Class::ErrorHandling,
        cuts: Sample::members(&group.cuts, |cut| (cut_action(report, cut), pair(cut.place))),
        functions: Sample::members(&group.functions, |&index| index),
        data: Sample::members(&group.data, |it| (metabol_names::full_name(&it.symbol), it.bytes)),
        title: group.title,
        exported: group.exported,
        kept: group.kept,
        overlaps: group.overlaps,
        edits: group.edits,
        lines: group.lines,
        bytes: group.bytes,
    }
}

/// A file's text and its lines' verdicts, or why it has none.
fn listing(source: &Source, lines: &[LineStatus]) -> Result<[Blob; 2], State> {
    if source.state != State::Unchanged {
        return Err(source.state);
    }
    let text = source.read().or(Err(State::Missing))?.ok_or(State::Changed)?;
    let mut marks = Marks { notes: Vec::new(), lines: Vec::with_capacity(lines.len()) };
    let mut last = 0;
    for &LineStatus { number, status, count } in lines {
        let note = match status {
            Status::Unobserved(doubt) => doubt.reason(),
            Status::Known => "a baseline says that it ran",
            Status::Live | Status::Dead => "",
        };
        let known = marks.notes.iter().position(|known| *known == note);
        marks.lines.push((number - last, code(status), known.unwrap_or(marks.notes.len()), count));
        marks.notes.extend(known.is_none().then_some(note));
        last = number;
    }
    Ok([Blob::text(&text), Blob::json(&marks)])
}

fn name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn pair(place: Place) -> Pair {
    (place.file, place.line)
}

fn code(status: Status) -> u8 {
    match status.verdict() {
        Verdict::Live => 0,
        Verdict::Dead => 1,
        Verdict::Unobserved => 2,
    }
}
