//! Reports on binaries: text, JSON, lcov, annotated source and baselines.
//!
//! [`Report::load`] does the reading. Each format is a function of the [`Report`] alone.

pub mod baseline;
pub mod cobertura;
pub mod compare;
pub mod files;
pub mod fleet;
mod grouping;
pub mod html;
pub mod json;
mod keep;
pub mod lcov;
mod load;
pub mod only;
mod overview;
pub mod probes;
mod root;
mod rows;
pub mod sarif;
pub mod show;
mod summary;
pub mod text;
pub mod timeline;
pub mod why;
pub mod words;

use std::path::PathBuf;

pub use grouping::describe_cut;
pub use load::{Inputs, LoadError, read_units};
use metabol_evidence::{BuildId, Exposure};
use metabol_map::Day;
pub use metabol_sources::Remap;
use metabol_sources::Source;
use metabol_verdict::{Function, LineStatus, Verdicts};
pub use summary::{Summary, Tally};

pub struct Report {
    pub binaries: Vec<BinaryFacts>,
    /// The files that [`metabol_verdict::Place`] numbers.
    pub sources: Vec<Source>,
    pub verdicts: Verdicts,
    /// What a reader must know before trusting the report.
    pub warnings: Vec<String>,
    /// What the verdicts rest on, if they come from a collector.
    pub history: Option<metabol_history::History>,
    /// The exposure below which code is too new to be dead.
    pub minimum: metabol_history::Minimum,
    /// One for each binary. Groups read the maps again, as verdicts keep nothing of the references.
    pub images: Vec<metabol_image::Image>,
    /// For each unit of each binary in turn, the numbers of its files among `sources`.
    file_numbers: Vec<Vec<u32>>,
}

pub struct BinaryFacts {
    pub path: PathBuf,
    pub build: BuildId,
    pub is_library: bool,
    /// `None` if it has no evidence.
    pub exposure: Option<Exposure>,
}

/// A file that holds code, with its verdicts.
#[derive(Clone, Copy)]
pub struct FileVerdicts<'a> {
    /// Its index in [`Report::sources`].
    pub number: u32,
    pub source: &'a Source,
    pub functions: &'a [Function],
    pub lines: &'a [LineStatus],
}

impl Report {
    pub fn files(&self) -> impl Iterator<Item = FileVerdicts<'_>> {
        let mut rest = &self.verdicts.functions[..];
        let files = self.sources.iter().zip(&self.verdicts.lines).zip(0..);
        let files = files.map(move |((source, lines), file)| {
            let functions;
            (functions, rest) = rest.split_at(rest.partition_point(|it| it.place.file == file));
            FileVerdicts { number: file, source, functions, lines }
        });
        files.filter(|file| !file.functions.is_empty() || !file.lines.is_empty())
    }

    /// For each unit of each binary in turn, the file that was compiled.
    pub fn compiled_files(&self) -> impl Iterator<Item = &Source> {
        self.file_numbers.iter().map(|files| &self.sources[files[0] as usize])
    }

    /// The last day that the evidence covers.
    pub fn last_day(&self) -> Option<Day> {
        self.binaries.iter().filter_map(|binary| binary.exposure?.last_day).max()
    }
}

/// Maps `items` on every core, in order, with only a batch of results in memory.
fn in_batches<T: Send, U: Send>(
    mut items: impl Iterator<Item = T>,
    map: impl Fn(T) -> U + Sync,
) -> impl Iterator<Item = U> {
    use rayon::prelude::*;
    let next_batch = move || {
        let batch: Vec<T> = items.by_ref().take(8192).collect();
        (!batch.is_empty())
            .then(|| batch.into_par_iter().with_min_len(64).map(&map).collect::<Vec<U>>())
    };
    std::iter::from_fn(next_batch).flatten()
}
