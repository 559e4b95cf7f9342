//! The report for programs, as docs/reports.md describes it. It is written as it is made.

mod groups;

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;
use std::io::{self, Write};
use std::num::NonZeroU32;

use metabol_groups::Groups;
use metabol_history::Site;
use metabol_verdict::{Body, Doubt, Function, LineStatus, Place, Status, Verdict};
use serde::{Serialize, Serializer};

use self::groups::{GroupRecord, group};
use crate::{BinaryFacts, FileVerdicts, Report, Summary, in_batches};

pub(crate) const FORMAT: &str = "metabol-report";
pub(crate) const VERSION: u32 = 1;

pub fn write(report: &Report, groups: &Groups<'_>, out: &mut impl Write) -> io::Result<()> {
    let histories = report.line_histories();
    let document = Document {
        format: FORMAT,
        version: VERSION,
        binaries: report.binaries.iter().map(binary).collect(),
        summary: report.summary(),
        warnings: &report.warnings,
        groups: Stream::of(in_batches(0..groups.len(), |rank| group(report, groups.get(rank)))),
        files: Stream::of(report.files().map(|it| file(report, &histories, it))),
    };
    serde_json::to_writer(&mut *out, &document)?;
    writeln!(out)
}

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    binaries: Vec<BinaryRecord<'a>>,
    summary: Summary,
    warnings: &'a [String],
    groups: Stream<'a, GroupRecord<'a>>,
    files: Stream<'a, FileRecord<'a>>,
}

#[derive(Serialize)]
struct BinaryRecord<'a> {
    path: Cow<'a, str>,
    build_id: String,
    kind: &'static str,
    exposure: Option<ExposureRecord>,
}

#[derive(Serialize)]
struct ExposureRecord {
    runs: u64,
    hosts: u64,
    days: u64,
    first_day: Option<String>,
    last_day: Option<String>,
    last_new_day: Option<String>,
}

#[derive(Serialize)]
struct FileRecord<'a> {
    path: Cow<'a, str>,
    source: &'static str,
    summary: Summary,
    functions: Stream<'a, FunctionRecord<'a>>,
    lines: Stream<'a, LineRecord>,
}

#[derive(Serialize)]
struct FunctionRecord<'a> {
    symbol: &'a str,
    name: String,
    language: &'static str,
    #[serde(flatten)]
    line: LineRecord,
    #[serde(skip_serializing_if = "Option::is_none")]
    rank: Option<NonZeroU32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline_day: Option<String>,
    #[serde(flatten)]
    blocks: Option<BlocksRecord>,
}

/// The blocks of a live function that hold source lines.
#[derive(Serialize)]
struct BlocksRecord {
    body: String,
    blocks: String,
    block_lines: Vec<u32>,
}

#[derive(Serialize)]
struct LineRecord {
    line: u32,
    verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<HistoryRecord>,
}

#[derive(Serialize)]
struct HistoryRecord {
    first_watched: Option<String>,
    days: u32,
    runs: u64,
    last_seen: Option<String>,
    host_share: Option<f32>,
}

fn binary(binary: &BinaryFacts) -> BinaryRecord<'_> {
    BinaryRecord {
        path: binary.path.to_string_lossy(),
        build_id: binary.build.to_string(),
        kind: if binary.is_library { "library" } else { "executable" },
        exposure: binary.exposure.map(|exposure| ExposureRecord {
            runs: exposure.runs,
            hosts: exposure.hosts,
            days: exposure.days,
            first_day: exposure.first_day.map(|day| day.to_string()),
            last_day: exposure.last_day.map(|day| day.to_string()),
            last_new_day: exposure.last_new_day.map(|day| day.to_string()),
        }),
    }
}

fn file<'a>(
    report: &'a Report,
    histories: &'a HashMap<Place, Site>,
    file: FileVerdicts<'a>,
) -> FileRecord<'a> {
    let history = move |line| histories.get(&Place { file: file.number, line }).copied();
    FileRecord {
        path: file.source.path.to_string_lossy(),
        source: file.source.state.as_str(),
        summary: file.summary(),
        functions: Stream::of(in_batches(file.functions.iter().filter(|it| !it.generated), |it| {
            function(it, report.history_of(it))
        })),
        lines: Stream::of(file.lines.iter().map(move |&it| line(it, history(it.number)))),
    }
}

fn function(function: &Function, history: Option<Site>) -> FunctionRecord<'_> {
    let &Function { place, status, count, rank, .. } = function;
    let name = metabol_names::demangle(&function.symbol);
    let baseline_day = function.bodies.iter().filter_map(Body::known_since).min();
    FunctionRecord {
        symbol: &function.symbol,
        name: name.full,
        language: name.language.as_str(),
        line: line(LineStatus { number: place.line, status, count }, history),
        rank,
        baseline_day: baseline_day.map(|day| day.to_string()),
        blocks: status.is_live().then(|| blocks(function)),
    }
}

fn blocks(function: &Function) -> BlocksRecord {
    let (mut hash, mut blocks, mut block_lines) = (0_u64, String::new(), Vec::new());
    for body in &function.bodies {
        hash = hash.rotate_left(1) ^ body.hash;
        let mut firsts = vec![None; body.blocks.len()];
        for &(place, block) in body.lines.iter().rev() {
            let at_home = place.file == function.place.file;
            let first = &mut firsts[block as usize];
            *first = Some(if at_home { place.line } else { first.unwrap_or(function.place.line) });
        }
        for (block, first) in body.blocks.iter().zip(firsts) {
            blocks.extend(first.map(|_| match block.status.verdict() {
                Verdict::Live => 'l',
                Verdict::Dead => 'd',
                Verdict::Unobserved => 'u',
            }));
            block_lines.extend(first);
        }
    }
    BlocksRecord { body: format!("{hash:016x}"), blocks, block_lines }
}

fn line(LineStatus { number, status, count }: LineStatus, history: Option<Site>) -> LineRecord {
    LineRecord {
        line: number,
        verdict: status.verdict(),
        reason: status.doubt().map(Doubt::code).or((status == Status::Known).then_some("baseline")),
        count: (count > 0).then_some(count),
        history: history.map(|site| HistoryRecord {
            first_watched: site.first_watched.map(|day| day.to_string()),
            days: site.days,
            runs: site.runs,
            last_seen: site.last_seen.map(|day| day.to_string()),
            host_share: site.host_share,
        }),
    }
}

/// An array whose items are made while it is written.
struct Stream<'a, T>(Cell<Option<Box<dyn Iterator<Item = T> + 'a>>>);

impl<'a, T> Stream<'a, T> {
    fn of(items: impl Iterator<Item = T> + 'a) -> Self {
        Stream(Cell::new(Some(Box::new(items))))
    }
}

impl<T: Serialize> Serialize for Stream<'_, T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.take().into_iter().flatten())
    }
}
