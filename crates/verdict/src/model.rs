//! The verdicts of a set of binaries.
//!
//! Every `count` is 0 unless the code is live and was counted.

use std::num::NonZeroU32;

use metabol_map::{Day, FunctionKey};
use smallvec::SmallVec;

use crate::Status;

#[derive(Debug, Default, PartialEq)]
pub struct Verdicts {
    /// Sorted by place.
    pub functions: Vec<Function>,
    /// For each file of the [`crate::FileTable`], its lines of code in order.
    pub lines: Vec<Vec<LineStatus>>,
}

/// The line is 0 if the compiler gave none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: u32,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LineStatus {
    pub number: u32,
    pub status: Status,
    pub count: u64,
}

/// One symbol defined in one file, with its copies in every unit and binary merged.
#[derive(Debug, PartialEq)]
pub struct Function {
    pub symbol: Box<str>,
    pub place: Place,
    pub status: Status,
    pub count: u64,
    /// Its place, from 1, in the order in which functions first ran, if that was recorded.
    pub rank: Option<NonZeroU32>,
    pub generated: bool,
    /// More than one if units compiled it differently.
    pub bodies: SmallVec<[Body; 1]>,
}

#[derive(Debug, PartialEq)]
pub struct Body {
    pub key: FunctionKey,
    pub hash: u64,
    pub baseline_day: Option<Day>,
    /// One for each node of the function's graph.
    pub blocks: Box<[Block]>,
    /// Each line with the index of a block on it, sorted. The function's own line is the entry's.
    pub lines: Box<[(Place, u32)]>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Block {
    pub status: Status,
    pub count: u64,
}

/// What people see as one function: all that is defined at one place, be it the instantiations of
/// a template or the variants of a constructor.
#[derive(Clone, Copy, Debug)]
pub struct Definition<'a>(&'a [Function]);

impl Verdicts {
    /// The functions that somebody wrote, in order of place.
    pub fn definitions(&self) -> impl Iterator<Item = Definition<'_>> {
        Definition::written_in(&self.functions)
    }

    /// The same, with those that the compiler wrote.
    pub fn all_definitions(&self) -> impl Iterator<Item = Definition<'_>> {
        Definition::all_in(&self.functions)
    }

    /// The index of the function that a unit defines at `place`.
    pub fn index_of(&self, place: Place, symbol: &str) -> Option<usize> {
        [false, true].into_iter().find_map(|generated| {
            let order = |it: &Function| {
                (it.place, it.generated, &*it.symbol).cmp(&(place, generated, symbol))
            };
            self.functions.binary_search_by(order).ok()
        })
    }

    pub fn line(&self, place: Place) -> Option<Status> {
        let lines = &self.lines[place.file as usize];
        lines.binary_search_by_key(&place.line, |line| line.number).ok().map(|at| lines[at].status)
    }
}

impl<'a> Definition<'a> {
    /// `functions` must be sorted by place.
    pub fn written_in(functions: &'a [Function]) -> impl Iterator<Item = Self> {
        Self::all_in(functions).filter(|definition| !definition.0[0].generated)
    }

    fn all_in(functions: &'a [Function]) -> impl Iterator<Item = Self> {
        let together = |left: &Function, right: &Function| {
            left.place.line != 0 && (left.place, left.generated) == (right.place, right.generated)
        };
        functions.chunk_by(together).map(Definition)
    }

    /// At least one.
    pub fn functions(self) -> &'a [Function] {
        self.0
    }

    pub fn place(self) -> Place {
        self.0[0].place
    }

    pub fn status(self) -> Status {
        self.0.iter().map(|function| function.status).fold(Status::Dead, Status::max)
    }

    pub fn bodies(self) -> impl Iterator<Item = &'a Body> {
        self.0.iter().flat_map(|function| &function.bodies)
    }
}

impl Body {
    /// The day of the baseline, if any block is live on its word alone.
    pub fn known_since(&self) -> Option<Day> {
        self.baseline_day.filter(|_| self.blocks.iter().any(|block| block.status == Status::Known))
    }

    pub(crate) fn raise(&mut self, status: Status) {
        self.blocks.iter_mut().for_each(|block| block.status = block.status.max(status));
    }
}
