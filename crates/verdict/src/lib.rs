//! Verdicts for functions, blocks and lines, as a pure function of maps and evidence.
//!
//! [`observe`] applies one unit's cells to its map and keeps only what reports need, so that a
//! large program's maps are never all in memory. [`judge`] then weighs the doubts of each binary
//! and merges the copies of each piece of code.
//!
//! Invariant: after `observe`, a status only ever rises. No rule can turn code that ran dead.

mod doubt;
mod lines;
mod merge;
mod model;
mod observe;
mod status;
mod structors;

pub use doubt::Binary;
pub use lines::LineRange;
pub use metabol_flow::Verdict;
use metabol_map::SymbolHash;
pub use model::{Block, Body, Definition, Function, LineStatus, Place, Verdicts};
pub use observe::{ObservedUnit, observe};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
pub use status::{Doubt, Status};

/// Which files the units' paths stand for. Files are numbered from 0 across all binaries.
#[derive(Clone, Debug, Default)]
pub struct FileTable {
    /// For each unit, binary by binary, the number of each of its files.
    pub of_unit: Vec<Vec<u32>>,
    /// For each file, the first that is a version or a copy of it. Only such files can hold the
    /// same internal or external function.
    pub original: Vec<u32>,
}

pub fn judge(binaries: Vec<Binary>, files: &FileTable) -> Verdicts {
    let host_is_watched = binaries.iter().any(Binary::is_watched_host);
    let mut file_numbers = files.of_unit.iter();
    let units = binaries.iter().flat_map(|binary| &binary.units);
    let unwatched: FxHashSet<SymbolHash> =
        units.clone().flat_map(|unit| &unit.unwatched_copies).copied().collect();
    let mut copies = Vec::with_capacity(units.map(|unit| unit.copies.len()).sum());
    for mut binary in binaries {
        for mut unit in std::mem::take(&mut binary.units) {
            binary.cast_doubts(&mut unit, host_is_watched);
            doubt::doubt_system_copies(&mut unit, &unwatched);
            let numbers = file_numbers.next().expect("the table has a row for each unit");
            unit.copies.iter_mut().for_each(|copy| copy.renumber_files(numbers));
            copies.append(&mut unit.copies);
        }
    }
    let mut functions = merge::functions(copies, &files.original);
    functions.par_sort_unstable_by(|left, right| {
        (left.place, left.generated, &left.symbol).cmp(&(
            right.place,
            right.generated,
            &right.symbol,
        ))
    });
    merge::close_gaps_in_ranks(&mut functions);
    Verdicts { lines: lines::merge(&functions, files.original.len()), functions }
}

#[cfg(test)]
mod tests;
