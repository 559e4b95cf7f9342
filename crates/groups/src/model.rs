//! Groups as reports and patches see them.

use std::fmt;
use std::str::FromStr;

use metabol_verdict::Place;

/// An index into `Verdicts::functions`.
pub type FunctionIndex = u32;

/// Made from the names of what is cut, so it lasts while lines move and other code changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(pub u64);

/// One decision: make these cuts, and all this goes.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub id: GroupId,
    /// Such as `table funcs in lutf8lib.c`, `str_pack` or `branch in luaV_execute`.
    pub title: String,
    pub place: Place,
    pub class: Class,
    /// Code outside the binaries may use it.
    pub exported: bool,
    /// The reason that the keep-list gives for some of it.
    pub kept: Option<String>,
    /// A group above it makes one of the same cuts, so their savings do not add up.
    pub overlaps: bool,
    /// Rows of one table count as one.
    pub edits: u32,
    pub cuts: Vec<Cut>,
    /// The dead functions that nothing refers to once the cuts are made.
    pub functions: Vec<FunctionIndex>,
    /// The variables that only those functions and the cut branches use.
    pub data: Vec<Datum>,
    pub lines: u32,
    /// In the binaries as they are, probes, inlined copies, data and unwind tables included.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Feature,
    /// Paths to an abort, a throw, a handler or an error return.
    ErrorHandling,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    pub kind: CutKind,
    /// Where to edit. For a row, its line if the source is at hand, or else line 0 of the compiled file.
    pub place: Place,
    /// The function that the edit frees. A branch has none.
    pub target: Option<FunctionIndex>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CutKind {
    /// Nothing refers to the target. The place is its own.
    Unreferenced,
    /// Only the binary's exports hold the target. The place is its own.
    Export,
    /// An untaken branch of a live function. The place is its first line.
    Branch {
        function: FunctionIndex,
        /// Its lines that are wholly dead, in order.
        lines: Vec<Place>,
    },
    /// An element of a variable's initialiser. `table` is the variable's symbol.
    TableRow { table: String, row: u32 },
    /// The target is virtual, and its class is in use. The place is its own.
    VirtualSlot { table: String },
    /// Code that is not dead names the target, directly or through a library's template.
    Reference { function: Option<FunctionIndex> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Datum {
    pub symbol: String,
    /// The compiled file whose unit defines it.
    pub file: u32,
    pub bytes: u64,
}

/// A function's bytes in the binaries, with the code that is inlined into it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bytes {
    pub live: u64,
    pub dead: u64,
    pub unobserved: u64,
}

impl Group {
    /// Whether the ranking shows it by default.
    pub fn is_ranked(&self) -> bool {
        self.class == Class::Feature && self.kept.is_none() && !self.overlaps
    }
}

impl CutKind {
    /// The word for programs.
    pub fn code(&self) -> &'static str {
        match self {
            CutKind::Unreferenced => "unreferenced",
            CutKind::Export => "export",
            CutKind::Branch { .. } => "branch",
            CutKind::TableRow { .. } => "table-row",
            CutKind::VirtualSlot { .. } => "virtual-slot",
            CutKind::Reference { .. } => "reference",
        }
    }
}

impl fmt::Display for GroupId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:012x}", self.0)
    }
}

impl FromStr for GroupId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(text, 16).map(GroupId)
    }
}
