//! Swift's own demangler. It is large, so the compiler plugin is built without it.

use symbolic_common::{Language as Source, Name as Symbol, NameMangling};
use symbolic_demangle::{Demangle, DemangleOptions};

use crate::{Language, Name};

pub fn demangle(symbol: &str) -> Option<Name> {
    let symbol = Symbol::new(symbol, NameMangling::Mangled, Source::Swift);
    Some(Name {
        full: symbol.demangle(DemangleOptions::complete())?,
        qualified: symbol.demangle(DemangleOptions::name_only())?,
        language: Language::Swift,
    })
}
