//! Verdicts for lines. A line is dead only if all the code on it is.

use rayon::prelude::*;

use crate::{Definition, Function, LineStatus, Place, Status, Verdicts};

/// Lines of one definition that share a status, with no other code between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineRange {
    pub first: Place,
    pub last: u32,
    /// How many of them hold code.
    pub lines: usize,
    pub status: Status,
    pub count: u64,
}

pub(crate) fn merge(functions: &[Function], files: usize) -> Vec<Vec<LineStatus>> {
    let mut by_file = vec![Vec::new(); files];
    for body in functions.iter().flat_map(|function| &function.bodies) {
        for on_line in body.lines.chunk_by(|left, right| left.0 == right.0) {
            let Place { file, line: number } = on_line[0].0;
            let mut line = LineStatus { number, status: Status::Dead, count: 0 };
            // The blocks of one body take turns on a line, so their counts do not add up.
            for block in on_line.iter().map(|&(_, block)| body.blocks[block as usize]) {
                line.status = line.status.max(block.status);
                line.count = line.count.max(block.count);
            }
            by_file[file as usize].push(line);
        }
    }
    by_file.par_iter_mut().for_each(|lines| {
        lines.sort_unstable_by_key(|line| line.number);
        lines.dedup_by(|line, kept| {
            let same = line.number == kept.number;
            if same {
                kept.status = kept.status.max(line.status);
                kept.count = kept.count.saturating_add(line.count);
            }
            same
        });
        lines.shrink_to_fit();
    });
    by_file
}

impl Verdicts {
    /// Splits a definition's lines wherever their status or count changes.
    pub fn ranges(&self, definition: Definition<'_>) -> Vec<LineRange> {
        let mut places: Vec<Place> =
            definition.bodies().flat_map(|body| &body.lines).map(|&(place, _)| place).collect();
        places.sort_unstable();
        places.dedup();
        let mut ranges: Vec<LineRange> = Vec::new();
        for place in places {
            let lines = &self.lines[place.file as usize];
            let at = lines.partition_point(|line| line.number < place.line);
            let LineStatus { status, count, .. } = lines[at];
            let previous =
                at.checked_sub(1).map(|at| (place.file, lines[at].number, status, count));
            match ranges.last_mut() {
                Some(range)
                    if previous
                        == Some((range.first.file, range.last, range.status, range.count)) =>
                {
                    range.last = place.line;
                    range.lines += 1;
                }
                _ => ranges.push(LineRange {
                    first: place,
                    last: place.line,
                    lines: 1,
                    status,
                    count,
                }),
            }
        }
        ranges
    }
}
