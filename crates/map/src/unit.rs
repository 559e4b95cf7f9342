//! The map of one compiled module.

use bstr::BString;
use metabol_flow::Node;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::{Day, References};

/// The hash of a unit's encoded map. Equal ids mean equal code, probes and cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UnitId(pub u64);

/// An index into [`Unit::files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u32);

/// A block's place among all the blocks of its unit, taken function by function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SiteId(pub u32);

/// What names a function across units and releases: its symbol, plus its file if it is internal.
/// For Rust it is the path and the file, which instantiations may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FunctionKey(pub u64);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub record: Record,
    /// The first is the file that was compiled.
    pub files: Vec<SourceFile>,
    /// The options that bear on parsing, as `metabol_settings::flags::portable` writes them.
    pub flags: Vec<String>,
    pub functions: Vec<Function>,
    /// One for each of the unit's cells, in their order.
    pub probes: Vec<Probe>,
    /// The functions that it took from `-isystem` headers, which other units may watch.
    pub unwatched_copies: Vec<SymbolHash>,
    pub references: References,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SymbolHash(#[serde(with = "postcard::fixint::le")] pub u64);

impl SymbolHash {
    pub fn of(symbol: &[u8]) -> Self {
        SymbolHash(xxhash_rust::xxh3::xxh3_64(symbol))
    }
}

/// What a unit's cells hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    #[default]
    Seen,
    Count,
    Order,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceFile {
    /// Absolute, or relative to the project root (failing one, to where the compiler ran).
    pub path: BString,
    /// [`source_digest`] of the file when it was compiled, if it could be read.
    pub digest: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    /// As in the IR, without the leading `\x01` of Objective-C methods and `asm` labels.
    pub symbol: String,
    /// Where it is defined. The line is 0 if the compiler gave no line numbers.
    pub place: Line,
    pub linkage: Linkage,
    pub scope: Scope,
    /// The compiler wrote it: a thunk, an implicit member, a global's initialiser.
    pub generated: bool,
    pub traceless: Option<Traceless>,
    /// A hash of the code and its constants that does not depend on where its lines are. Copies
    /// with one key and one body have the same blocks, in the same order.
    pub body: u64,
    /// When the baseline's evidence last showed its [`metabol_flow::Watch::Known`] blocks.
    pub baseline_day: Option<Day>,
    /// The control-flow graph before optimisation. The first node is the entry.
    pub graph: Vec<Node>,
    /// For each node, its lines, first statement first. The compiler's own glue has none.
    pub lines: Vec<Vec<Line>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Line {
    pub file: FileId,
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Linkage {
    Internal,
    External,
    /// A default that another definition, with other source, may override.
    Weak,
    /// An inline function or template: any unit may hold a copy, and the linker or loader picks one.
    Shared,
    /// A copy for inlining only; the definition is elsewhere. It can show life, but not its absence.
    Borrowed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scope {
    Watched,
    /// Left out by an allowlist or ignorelist.
    Listed,
    /// Left out by `annotate` or `no_sanitize("coverage")`.
    OptedOut,
    /// Its bytes are the programmer's own, so it can take no probe.
    Naked,
}

/// How a function may do its work without reaching its probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Traceless {
    /// The compiler may evaluate it: `constexpr`, `const fn`.
    Evaluated,
    /// It came as optimised bitcode, where it may have been inlined already.
    Inlined,
}

/// What a hit on one cell says. Optimised code may give a site many probes, or none if it can
/// never run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Probe {
    /// These sites ran.
    pub proves: Vec<SiteId>,
    /// These sites may have run: their marks were lifted out of a loop that does not always reach them.
    pub permits: Vec<SiteId>,
}

impl Unit {
    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn site_count(&self) -> usize {
        self.functions.iter().map(|function| function.graph.len()).sum()
    }

    /// Each function, with the site of its entry block. Its other blocks follow that site.
    pub fn entries(&self) -> impl Iterator<Item = (SiteId, &Function)> {
        self.functions.iter().scan(0, |next, function| {
            let entry = SiteId(*next);
            *next += function.graph.len() as u32;
            Some((entry, function))
        })
    }

    pub fn key(&self, function: &Function) -> FunctionKey {
        let mut hasher = Xxh3::new();
        // A Rust function's hashes and linkage change with the build.
        let rust_name = metabol_names::stable_rust_name(&function.symbol);
        hasher.update(rust_name.as_ref().unwrap_or(&function.symbol).as_bytes());
        if function.linkage == Linkage::Internal || rust_name.is_some() {
            hasher.update(b"\0");
            hasher.update(&self.file(function.place.file).path);
        }
        FunctionKey(hasher.digest())
    }

    /// Whether every index points at something, so that readers can index without checks.
    pub(crate) fn is_consistent(&self) -> bool {
        let has_file = |line: &Line| (line.file.0 as usize) < self.files.len();
        let sites = self.site_count();
        let mut probed =
            self.probes.iter().flat_map(|probe| probe.proves.iter().chain(&probe.permits));
        !self.files.is_empty()
            && self.references.is_consistent(self.functions.len(), sites, self.files.len())
            && probed.all(|site| (site.0 as usize) < sites)
            && self.functions.iter().all(|function| {
                metabol_flow::is_well_formed(&function.graph)
                    && function.lines.len() == function.graph.len()
                    && has_file(&function.place)
                    && function.lines.iter().flatten().all(has_file)
            })
    }
}

/// Identifies a source file's text. A byte-order mark and the style of line ends do not count.
pub fn source_digest(text: &[u8]) -> u64 {
    use bstr::ByteSlice;
    let mut hasher = Xxh3::new();
    for piece in text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).split_str("\r") {
        hasher.update(piece);
    }
    hasher.digest()
}
