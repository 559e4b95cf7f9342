//! The groups of the JSON report.

use std::borrow::Cow;

use metabol_groups::{Class, Cut, Group};
use serde::Serialize;

use crate::{Report, describe_cut};

#[derive(Serialize)]
pub(super) struct GroupRecord<'a> {
    id: String,
    title: String,
    class: &'static str,
    ranked: bool,
    exported: bool,
    overlaps: bool,
    kept: Option<String>,
    bytes: u64,
    lines: u32,
    edits: u32,
    cuts: Vec<CutRecord<'a>>,
    functions: Vec<&'a str>,
    data: Vec<String>,
}

#[derive(Serialize)]
struct CutRecord<'a> {
    kind: &'static str,
    file: Cow<'a, str>,
    line: u32,
    target: Option<&'a str>,
    description: String,
}

pub(super) fn group(report: &Report, group: Group) -> GroupRecord<'_> {
    let symbol = |function: u32| &*report.verdicts.functions[function as usize].symbol;
    let cut = |cut: &Cut| CutRecord {
        kind: cut.kind.code(),
        file: report.sources[cut.place.file as usize].path.to_string_lossy(),
        line: cut.place.line,
        target: cut.target.map(symbol),
        description: describe_cut(report, cut),
    };
    GroupRecord {
        id: group.id.to_string(),
        class: if group.class == Class::Feature { "feature" } else { "error-handling" },
        ranked: group.is_ranked(),
        exported: group.exported,
        overlaps: group.overlaps,
        bytes: group.bytes,
        lines: group.lines,
        edits: group.edits,
        cuts: group.cuts.iter().map(cut).collect(),
        functions: group.functions.into_iter().map(symbol).collect(),
        data: group.data.into_iter().map(|datum| datum.symbol).collect(),
        title: group.title,
        kept: group.kept,
    }
}
