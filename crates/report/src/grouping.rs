//! Has a report's dead code grouped, and puts cuts into words.

use metabol_groups::{BinaryFacts, Builder, Cut, CutKind, Groups, Keep};
use metabol_map::{Entry, SymbolHash};
use metabol_sources::State;
use metabol_verdict::Place;
use rayon::prelude::*;

use crate::rows::RowFinder;
use crate::words::{printable, shown};
use crate::{LoadError, Report};

/// How many units are decoded at once, on every core.
const BATCH: usize = 32;

impl Report {
    pub fn groups(&self, keep: &Keep) -> Result<Groups<'_>, LoadError> {
        let mut builder = Builder::new(&self.verdicts);
        let mut file_numbers = self.file_numbers.iter();
        for image in &self.images {
            let exports =
                image.exports.iter().map(|symbol| SymbolHash::of(symbol.as_bytes())).collect();
            builder.start_binary(BinaryFacts { exports, sizes: image.function_sizes() });
            let frames = image.frames()?;
            let mut decoded = Vec::new();
            for batch in frames.chunks(BATCH).chain([&[][..]]) {
                let add = || {
                    for entry in decoded {
                        if let Entry::Unit(unit) = entry {
                            builder.add_unit(
                                &unit,
                                file_numbers.next().expect("each unit has numbers"),
                            );
                        }
                    }
                };
                let decode = || {
                    batch.par_iter().map(|frame| image.decode(frame)).collect::<Result<Vec<_>, _>>()
                };
                decoded = rayon::join(add, decode).1?;
            }
        }
        let rows = RowFinder::new(&self.sources);
        Ok(builder
            .finish(keep.clone())
            .locating_rows_by(move |file, table, target| rows.find(file, table, target)))
    }

    /// As `file:line`, which editors understand.
    pub(crate) fn shown_place(&self, place: Place) -> String {
        let source = &self.sources[place.file as usize];
        let note = if source.state == State::Changed { " (before it changed)" } else { "" };
        match place.line {
            0 => format!("{}{note}", shown(&source.path)),
            line => format!("{}{note}:{line}", shown(&source.path)),
        }
    }

    pub(crate) fn short_name(&self, function: u32) -> String {
        qualified(&self.verdicts.functions[function as usize].symbol)
    }
}

/// Where to edit and what to do there, in a line.
pub fn describe_cut(report: &Report, cut: &Cut) -> String {
    format!("{}: {}", report.shown_place(cut.place), cut_action(report, cut))
}

pub(crate) fn cut_action(report: &Report, cut: &Cut) -> String {
    let target = cut.target.map(|target| report.short_name(target)).unwrap_or_default();
    match &cut.kind {
        CutKind::Unreferenced => format!("delete {target}, which nothing refers to"),
        CutKind::Export => format!("stop exporting {target}"),
        CutKind::Branch { function, lines } => {
            let last =
                lines.iter().filter(|line| line.file == cut.place.file).map(|line| line.line).max();
            let end =
                last.filter(|&last| last > cut.place.line).map(|last| format!(", to line {last}"));
            format!(
                "cut the untaken branch of {}{}",
                report.short_name(*function),
                end.unwrap_or_default()
            )
        }
        CutKind::TableRow { table, .. } if table.is_empty() => {
            format!("remove {target} from its table")
        }
        CutKind::TableRow { table, .. } => {
            format!("remove {target} from the table {}", qualified(table))
        }
        CutKind::VirtualSlot { .. } => format!("remove the virtual function {target}"),
        CutKind::Reference { function: Some(user) } => {
            format!("remove the use of {target} in {}", report.short_name(*user))
        }
        CutKind::Reference { function: None } => {
            format!("remove {target}, which a library template uses")
        }
    }
}

fn qualified(symbol: &str) -> String {
    printable(&metabol_names::demangle(symbol).qualified).into_owned()
}
