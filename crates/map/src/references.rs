//! Who refers to whom in a unit, and where its bytes go. Verdicts need none of this; groups do.

use serde::{Deserialize, Serialize};

use crate::{Line, SiteId, SymbolHash};

/// An index into [`References::symbols`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SymbolId(pub u32);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct References {
    pub symbols: Vec<Symbol>,
    /// In order of site.
    pub uses: Vec<Use>,
    /// In order of site.
    pub failures: Vec<(SiteId, Failure)>,
    /// The functions that are left after optimisation.
    pub code: Vec<Code>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    /// Of its name. A literal has none.
    pub hash: Option<SymbolHash>,
    pub is_local: bool,
    pub kind: SymbolKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SymbolKind {
    Declared,
    /// An index into the unit's functions.
    Function(u32),
    /// An alias, or a function from a system header, with all that it refers to.
    Library(Vec<SymbolId>),
    Variable(Variable),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Empty for a literal.
    pub symbol: String,
    /// In the file, relocations included.
    pub bytes: u32,
    /// The number of elements in its initialiser.
    pub rows: u32,
    /// What each element points at.
    pub pointers: Vec<(u32, SymbolId)>,
    /// The linker or the loader reads it, as with the list of constructors.
    pub is_root: bool,
}

/// A block calls a symbol or takes its address.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Use {
    pub site: SiteId,
    pub line: Line,
    pub symbol: SymbolId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Failure {
    /// Its text speaks of an error, or returns what looks like one.
    Named,
    /// It aborts, throws, or handles an exception.
    Certain,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// The function that it was made from.
    pub symbol: SymbolId,
    /// Of its own name, which differs for a clone.
    pub hash: SymbolHash,
    /// The first is the function's start, and each comes after its parent.
    pub extents: Vec<Extent>,
}

/// Optimised code that runs only after some sites have, and so goes if one of them is cut.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// A caller's come before those that were inlined into it.
    pub sites: Vec<SiteId>,
    /// The extent that dominates it.
    pub parent: u32,
    /// Estimated from its instructions.
    pub bytes: u32,
}

impl References {
    pub(crate) fn is_consistent(&self, functions: usize, sites: usize, files: usize) -> bool {
        let has_symbol = |id: &SymbolId| (id.0 as usize) < self.symbols.len();
        let has_site = |site: &SiteId| (site.0 as usize) < sites;
        let is_sound = |symbol: &Symbol| match &symbol.kind {
            SymbolKind::Declared => true,
            SymbolKind::Function(index) => (*index as usize) < functions,
            SymbolKind::Library(targets) => targets.iter().all(has_symbol),
            SymbolKind::Variable(variable) => {
                variable.pointers.iter().all(|(_, to)| has_symbol(to))
            }
        };
        let is_nested = |(at, extent): (u32, &Extent)| {
            extent.parent < at.max(1) && extent.sites.iter().all(has_site)
        };
        self.symbols.iter().all(is_sound)
            && self.uses.iter().all(|it| {
                has_site(&it.site) && has_symbol(&it.symbol) && (it.line.file.0 as usize) < files
            })
            && self.failures.iter().all(|(site, _)| has_site(site))
            && self
                .code
                .iter()
                .all(|code| has_symbol(&code.symbol) && (0..).zip(&code.extents).all(is_nested))
    }
}
