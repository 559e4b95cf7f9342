//! An lcov tracefile: live is a count above 0, dead is 0, and unobserved code has no record.
//!
//! Readers lay the records over the file on disk, so a file that has changed gets none.

use std::io::{self, Write};

use bstr::ByteSlice;
use metabol_sources::State;
use metabol_verdict::{Function, Status, Verdict};

use crate::words::printable;
use crate::{FileVerdicts, Report};

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    recorded_files(report).try_for_each(|file| write_file(file, out))
}

pub(crate) fn recorded_files(report: &Report) -> impl Iterator<Item = FileVerdicts<'_>> {
    let files = report.files().filter(|file| file.source.state != State::Changed);
    files.filter(|&file| line_hits(file).next().is_some())
}

pub(crate) fn line_hits(file: FileVerdicts<'_>) -> impl Iterator<Item = (u32, u64)> + Clone {
    file.lines.iter().filter_map(|line| Some((line.number, hits(line.status, line.count)?)))
}

pub(crate) fn function_hits(
    file: FileVerdicts<'_>,
) -> impl Iterator<Item = (&Function, u64)> + Clone {
    let functions = file.functions.iter().filter(|it| !it.generated && it.place.line != 0);
    functions.filter_map(|it| Some((it, hits(it.status, it.count)?)))
}

fn write_file(file: FileVerdicts<'_>, out: &mut impl Write) -> io::Result<()> {
    out.write_all(b"TN:\nSF:")?;
    out.write_all(&file.source.path.as_os_str().as_encoded_bytes().replace("\n", "\u{fffd}"))?;
    writeln!(out)?;

    let (functions, lines) = (function_hits(file), line_hits(file));
    for (function, _) in functions.clone() {
        writeln!(out, "FN:{},{}", function.place.line, printable(&function.symbol))?;
    }
    for (function, hits) in functions.clone() {
        writeln!(out, "FNDA:{hits},{}", printable(&function.symbol))?;
    }
    write_totals(out, "FN", functions.map(|(_, hits)| hits))?;
    for (number, hits) in lines.clone() {
        writeln!(out, "DA:{number},{hits}")?;
    }
    write_totals(out, "L", lines.map(|(_, hits)| hits))?;
    writeln!(out, "end_of_record")
}

fn write_totals(
    out: &mut impl Write,
    kind: &str,
    hits: impl Iterator<Item = u64>,
) -> io::Result<()> {
    let (found, hit) = hits.fold((0, 0), |(found, hit), hits| (found + 1, hit + hits.min(1)));
    writeln!(out, "{kind}F:{found}\n{kind}H:{hit}")
}

fn hits(status: Status, count: u64) -> Option<u64> {
    match status.verdict() {
        Verdict::Live => Some(count.max(1)),
        Verdict::Dead => Some(0),
        Verdict::Unobserved => None,
    }
}
