//! Applies a unit's cells to its map.

use std::num::NonZeroU32;

use metabol_flow::{Node, Verdict, infer, solve_counts, without_baseline};
use metabol_map::{Line, Linkage, Record, Scope, SourceFile, SymbolHash, Traceless, Unit};
use xxhash_rust::xxh3::xxh3_64;

use crate::structors::{self, Variant};
use crate::{Block, Body, Doubt, Place, Status};

/// What one unit's evidence says, before anything is known of its binary or of other units.
#[derive(Debug)]
pub struct ObservedUnit {
    pub files: Vec<SourceFile>,
    /// Each of its probes had a cell.
    pub(crate) recorded: bool,
    pub(crate) copies: Vec<FunctionCopy>,
    pub(crate) unwatched_copies: Vec<SymbolHash>,
}

/// A function as one unit compiled it.
#[derive(Debug)]
pub(crate) struct FunctionCopy {
    pub symbol: Box<str>,
    /// A hash of the symbol, which the variants of a constructor or destructor share.
    pub family: u64,
    pub variant: Option<Variant>,
    pub place: Place,
    pub linkage: Linkage,
    pub watched: bool,
    pub generated: bool,
    pub rank: Option<NonZeroU32>,
    pub body: Body,
}

/// What the probes say of each site of a unit.
struct Hits {
    verdicts: Vec<Verdict>,
    /// A count or a rank.
    values: Vec<u64>,
}

/// `cells` has one value for each probe, if the unit has evidence.
pub fn observe(unit: Unit, cells: Option<&[u64]>) -> ObservedUnit {
    let cells = cells.filter(|cells| cells.len() == unit.probes.len());
    let hits = Hits::new(&unit, cells.unwrap_or_default());
    let copies = unit.entries().map(|(entry, function)| {
        let sites = entry.0 as usize..entry.0 as usize + function.graph.len();
        let (probed, values) = (&hits.verdicts[sites.clone()], &hits.values[sites]);
        let counted = (unit.record == Record::Count).then_some(values);
        let mut body = Body {
            key: unit.key(function),
            hash: function.body,
            baseline_day: function.baseline_day,
            blocks: blocks(&function.graph, probed, counted),
            lines: lines(function),
        };
        if let Some(doubt) = own_doubt(function) {
            body.raise(Status::Unobserved(doubt));
        }
        if metabol_names::is_rust_closure(&function.symbol) {
            leave_first_line(&mut body, place(function.place));
        }
        let structor = metabol_names::structor(&function.symbol);
        let variant = structor.as_ref().map(|shared| Variant::of(&function.symbol, shared));
        FunctionCopy {
            symbol: function.symbol.as_str().into(),
            family: xxh3_64(structor.as_ref().unwrap_or(&function.symbol).as_bytes()),
            variant,
            place: place(function.place),
            linkage: function.linkage,
            watched: function.scope == Scope::Watched,
            generated: function.generated,
            rank: NonZeroU32::new(values[0] as u32).filter(|_| unit.record == Record::Order),
            body,
        }
    });
    let mut observed = Vec::with_capacity(unit.functions.len());
    observed.extend(copies);
    structors::cast_doubts(&mut observed);
    ObservedUnit {
        recorded: cells.is_some() || unit.probes.is_empty(),
        copies: observed,
        files: unit.files,
        unwatched_copies: unit.unwatched_copies,
    }
}

impl ObservedUnit {
    /// Raises blocks by what is known from elsewhere. `known` gives the statuses of a body's blocks.
    /// A block that a baseline vouches for stays so, as that is how its entry ages.
    pub fn raise(&mut self, mut known: impl FnMut(&Body) -> Vec<Status>) {
        for copy in &mut self.copies {
            let statuses = known(&copy.body);
            for (block, status) in copy.body.blocks.iter_mut().zip(statuses) {
                // A copy for inlining never stands for the absence of runs, so its age is nothing.
                let is_moot =
                    copy.linkage == Linkage::Borrowed && status.doubt() == Some(Doubt::TooNew);
                if block.status != Status::Known && !is_moot {
                    block.status = block.status.max(status);
                }
            }
        }
    }
}

impl FunctionCopy {
    pub fn renumber_files(&mut self, numbers: &[u32]) {
        let places = self.body.lines.iter_mut().map(|(place, _)| place).chain([&mut self.place]);
        places.for_each(|place| place.file = numbers[place.file as usize]);
        self.body.lines.sort_unstable();
    }
}

impl Hits {
    fn new(unit: &Unit, cells: &[u64]) -> Self {
        let sites = unit.site_count();
        let mut hits = Hits { verdicts: vec![Verdict::Dead; sites], values: vec![0; sites] };
        for (probe, &cell) in unit.probes.iter().zip(cells).filter(|(_, cell)| **cell != 0) {
            for site in &probe.permits {
                let verdict = &mut hits.verdicts[site.0 as usize];
                *verdict = Verdict::Unobserved.max(*verdict);
            }
            for site in &probe.proves {
                hits.verdicts[site.0 as usize] = Verdict::Live;
                let value = &mut hits.values[site.0 as usize];
                let rank = u64::from(cell as u32);
                *value = match unit.record {
                    Record::Seen => 0,
                    Record::Count => value.saturating_add(cell),
                    Record::Order => {
                        [*value, rank].into_iter().filter(|&rank| rank != 0).min().unwrap_or(0)
                    }
                };
            }
        }
        hits
    }
}

fn blocks(graph: &[Node], probed: &[Verdict], counted: Option<&[u64]>) -> Box<[Block]> {
    let without_baseline = without_baseline(graph).map(|graph| infer(&graph, probed));
    let counts = counted.filter(|_| probed.contains(&Verdict::Live));
    let counts = counts.map(|counted| solve_counts(graph, counted));
    let block = |(node, verdict): (usize, Verdict)| {
        let count = counts.as_ref().and_then(|counts| counts[node]).unwrap_or(0);
        let is_seen = without_baseline.as_ref().is_none_or(|seen| seen[node] == Verdict::Live);
        let status = match verdict {
            _ if count > 0 || probed[node] == Verdict::Live => Status::Live,
            Verdict::Live if is_seen => Status::Live,
            Verdict::Live => Status::Known,
            Verdict::Unobserved => Status::Unobserved(Doubt::Unprobed),
            Verdict::Dead => Status::Dead,
        };
        Block { status, count }
    };
    infer(graph, probed).into_iter().enumerate().map(block).collect()
}

/// Making a closure takes no instruction, so its first line may have run though it never did.
fn leave_first_line(body: &mut Body, first: Place) {
    let is_told = |&(line, block): &(Place, u32)| {
        line != first || body.blocks[block as usize].status != Status::Dead
    };
    body.lines = body.lines.iter().copied().filter(is_told).collect();
}

fn own_doubt(function: &metabol_map::Function) -> Option<Doubt> {
    match function.scope {
        Scope::Watched => function.traceless.map(|how| match how {
            Traceless::Evaluated => Doubt::CompileTime,
            Traceless::Inlined => Doubt::InlinedEarly,
        }),
        Scope::Listed => Some(Doubt::Listed),
        Scope::OptedOut => Some(Doubt::OptedOut),
        Scope::Naked => Some(Doubt::Naked),
    }
}

fn lines(function: &metabol_map::Function) -> Box<[(Place, u32)]> {
    let mut all = Vec::with_capacity(1 + function.lines.iter().map(Vec::len).sum::<usize>());
    all.push((place(function.place), 0));
    for (lines, block) in function.lines.iter().zip(0..) {
        all.extend(lines.iter().map(|&line| (place(line), block)));
    }
    all.retain(|(place, _)| place.line != 0);
    all.dedup();
    all.into()
}

fn place(line: Line) -> Place {
    Place { file: line.file.0, line: line.number }
}
