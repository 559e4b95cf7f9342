//! Cobertura's XML, after its `coverage-04.dtd`. A folder is a package and a file is a class.
//!
//! It has the records that lcov has, and so none for a file that has changed.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use crate::lcov::{function_hits, line_hits, recorded_files};
use crate::root::relative;
use crate::words::printable;
use crate::{FileVerdicts, Report};

const SECONDS_PER_DAY: u64 = 86_400;

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let root = report.root();
    let mut packages = BTreeMap::<&Path, Vec<FileVerdicts<'_>>>::new();
    for file in recorded_files(report) {
        let folder = relative(&file.source.path, &root).parent();
        packages.entry(folder.unwrap_or("".as_ref())).or_default().push(file);
    }
    let all = Rates::of(packages.values().flatten());
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(
        out,
        r#"<coverage {all} lines-covered="{}" lines-valid="{}" branches-covered="0" branches-valid="0" version="metabol {}" timestamp="{}">"#,
        all.live,
        all.lines,
        env!("CARGO_PKG_VERSION"),
        report.last_day().map_or(0, |day| u64::from(day.0) * SECONDS_PER_DAY),
    )?;
    writeln!(out, "<sources><source>{}</source></sources>", escaped(&root.to_string_lossy()))?;
    writeln!(out, "<packages>")?;
    for (folder, files) in packages {
        let name = if folder == "" { ".".into() } else { folder.to_string_lossy() };
        writeln!(out, r#"<package name="{}" {}><classes>"#, escaped(&name), Rates::of(&files))?;
        files.into_iter().try_for_each(|file| write_class(file, &root, out))?;
        writeln!(out, "</classes></package>")?;
    }
    writeln!(out, "</packages>\n</coverage>")
}

fn write_class(file: FileVerdicts<'_>, root: &Path, out: &mut impl Write) -> io::Result<()> {
    let path = escaped(&relative(&file.source.path, root).to_string_lossy());
    writeln!(out, r#"<class name="{path}" filename="{path}" {}><methods>"#, Rates::of([&file]))?;
    for (function, hits) in function_hits(file) {
        writeln!(
            out,
            r#"<method name="{}" signature="{}" {}><lines>{}</lines></method>"#,
            escaped(&metabol_names::full_name(&function.symbol)),
            escaped(&function.symbol),
            Rates { live: hits.min(1), lines: 1 },
            line((function.place.line, hits)),
        )?;
    }
    writeln!(out, "</methods><lines>")?;
    line_hits(file).try_for_each(|hits| writeln!(out, "{}", line(hits)))?;
    writeln!(out, "</lines></class>")
}

fn line((number, hits): (u32, u64)) -> String {
    format!(r#"<line number="{number}" hits="{hits}" branch="false"/>"#)
}

/// The attributes that every level has.
struct Rates {
    live: u64,
    lines: u64,
}

impl Rates {
    fn of<'a>(files: impl IntoIterator<Item = &'a FileVerdicts<'a>>) -> Self {
        let mut rates = Rates { live: 0, lines: 0 };
        for (_, hits) in files.into_iter().copied().flat_map(line_hits) {
            rates.live += hits.min(1);
            rates.lines += 1;
        }
        rates
    }
}

impl fmt::Display for Rates {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rate = self.live as f64 / self.lines.max(1) as f64;
        write!(out, r#"line-rate="{rate:.4}" branch-rate="0" complexity="0""#)
    }
}

/// XML has no way to write control characters, U+FFFE or U+FFFF.
fn escaped(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    html_escape::encode_double_quoted_attribute(&text).into_owned()
}
