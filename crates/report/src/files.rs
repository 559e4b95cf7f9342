//! A table with a row for each file: its functions, blocks and lines by verdict.

use std::io::{self, Write};

use metabol_sources::State;

use crate::words::{grouped, shown};
use crate::{Report, Summary};

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    crate::text::write_exposure(report, out)?;
    let row = |summary: Summary, name: String| {
        let tallies = [summary.functions, summary.blocks, summary.lines];
        (tallies.map(|it| [it.live, it.dead, it.unobserved].map(grouped)), name)
    };
    let mut rows =
        vec![([(); 3].map(|()| ["live", "dead", "unobs."].map(String::from)), "file".into())];
    rows.extend(report.files().map(|file| {
        let note = if file.source.state == State::Changed { " (before it changed)" } else { "" };
        row(file.summary(), format!("{}{note}", shown(&file.source.path)))
    }));
    rows.push(row(report.summary(), "total".into()));

    let width = rows.iter().flat_map(|(cells, _)| cells.as_flattened()).map(String::len).max();
    let width = width.unwrap_or_default();
    let titles = ["functions", "blocks", "lines"].map(|it| format!("{it:-^0$}", 3 * width + 2));
    writeln!(out, "\n{}", titles.join("   "))?;
    rows.iter().try_for_each(|(cells, name)| {
        for [live, dead, unobserved] in cells {
            write!(out, "{live:>width$} {dead:>width$} {unobserved:>width$}   ")?;
        }
        writeln!(out, "{name}")
    })
}
