//! The code that only some labels run, such as tests.

use std::io::{self, Write};

use metabol_verdict::{Place, Status};

use crate::words::{all_exposure, counted, printable};
use crate::{Report, text};

/// `within` rests on the runs with these labels, and `others` on the rest, of the same binaries.
pub fn write(
    labels: &[String],
    within: &Report,
    others: &Report,
    out: &mut impl Write,
) -> io::Result<()> {
    let labels = printable(&labels.join(" or ")).into_owned();
    writeln!(out, "Under {labels}: {}", all_exposure(within))?;
    writeln!(out, "Under other labels: {}", all_exposure(others))?;
    let ran = |place| within.verdicts.line(place) == Some(Status::Live);
    let (mut functions, mut ranges, mut in_doubt) = (Vec::new(), Vec::new(), 0);
    for (ours, theirs) in within.verdicts.definitions().zip(others.verdicts.definitions()) {
        match theirs.status() {
            _ if ours.status() != Status::Live => {}
            Status::Dead => {
                functions.push(format!(
                    "{}  {}",
                    others.shown_place(ours.place()),
                    text::name(ours)
                ));
            }
            Status::Unobserved(_) => in_doubt += 1,
            Status::Known | Status::Live => {
                let all = others.verdicts.ranges(theirs).into_iter();
                for range in all.filter(|range| range.status == Status::Dead) {
                    let lines = (range.first.line..=range.last)
                        .map(|line| Place { line, ..range.first })
                        .filter(|&place| within.verdicts.line(place).is_some());
                    let lines: Vec<Place> = lines.collect();
                    let stretches = lines.split(|&place| !ran(place));
                    ranges.extend(stretches.filter_map(|stretch| {
                        let (first, last) = (*stretch.first()?, stretch.last()?.line);
                        let end =
                            if last > first.line { format!("-{last}") } else { String::new() };
                        Some(format!("{}{end}  in {}", others.shown_place(first), text::name(ours)))
                    }));
                }
            }
        }
    }
    if functions.is_empty() && ranges.is_empty() {
        writeln!(out, "\nNo code is known to run only under {labels}.")?;
    }
    text::section(out, &format!("Functions that ran only under {labels}"), functions)?;
    text::section(out, &format!("Other code that ran only under {labels}"), ranges)?;
    if in_doubt > 0 {
        let functions = counted(in_doubt, "function");
        writeln!(out, "\nLeft out, as too new or unobserved under other labels: {functions}.")?;
    }
    Ok(())
}
