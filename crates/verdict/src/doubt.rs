//! The ways in which a binary's code can run and leave no trace in its cells.

use metabol_map::{Link, Linkage, PlainInput, SourceFile, SymbolHash};
use rustc_hash::FxHashSet;

use crate::observe::FunctionCopy;
use crate::{Doubt, ObservedUnit, Status};

/// Files that are compiled, or that generators name in `#line`. Any other may be a header.
const SOURCE_EXTENSIONS: [&str; 18] = [
    "c", "C", "cc", "cp", "cpp", "cxx", "c++", "m", "mm", "y", "yy", "ypp", "l", "ll", "lpp", "rl",
    "re", "pyx",
];

#[derive(Debug, Default)]
pub struct Binary {
    pub is_library: bool,
    pub has_runtime: bool,
    pub has_evidence: bool,
    pub link: Option<Link>,
    /// The symbols of a library that the loader may bind to another binary's copy.
    pub exports: FxHashSet<Box<str>>,
    pub units: Vec<ObservedUnit>,
}

impl Binary {
    /// Why the lack of evidence proves nothing. A library with none was simply never loaded.
    pub fn silence(&self) -> Option<Doubt> {
        match self {
            Binary { has_evidence: true, .. } => None,
            Binary { has_runtime: false, .. } => Some(Doubt::NoRuntime),
            Binary { is_library: false, .. } => Some(Doubt::NeverRan),
            _ => None,
        }
    }

    /// Whether it is a program that ran, and in which every copy of an inline function is watched.
    pub fn is_watched_host(&self) -> bool {
        let only_c = |link: &Link| link.plain_inputs.iter().all(|input| input.only_c);
        !self.is_library && self.has_evidence && self.link.as_ref().is_some_and(only_c)
    }

    pub(crate) fn cast_doubts(&self, unit: &mut ObservedUnit, host_is_watched: bool) {
        let unrecorded = (self.has_evidence && !unit.recorded).then_some(Doubt::NotRecorded);
        let of_unit = self.silence().or(unrecorded);
        for copy in &mut unit.copies {
            let exported = !host_is_watched
                && copy.linkage == Linkage::Shared
                && self.exports.contains(&copy.symbol);
            let doubt = of_unit
                .or_else(|| self.plain_copy(copy, &unit.files))
                .or(exported.then_some(Doubt::Exported));
            if let Some(doubt) = doubt {
                copy.body.raise(Status::Unobserved(doubt));
            }
        }
    }

    fn plain_copy(&self, copy: &FunctionCopy, files: &[SourceFile]) -> Option<Doubt> {
        let (doubt, only_c) = match &self.link {
            None => (Doubt::UnknownLink, false),
            Some(link) if link.plain_inputs.is_empty() => return None,
            Some(link) => (Doubt::PlainInputs, link.plain_inputs.iter().all(|input| input.only_c)),
        };
        if files[copy.place.file as usize].path.ends_with(b".rs") {
            // Any Rust function may be inlined into the crates that use it.
            let has_rust = |link: &Link| link.plain_inputs.iter().any(PlainInput::is_rust);
            return self.link.as_ref().is_none_or(has_rust).then_some(doubt);
        }
        let in_header = copy.place.file != 0 && is_header(&files[copy.place.file as usize].path);
        (in_header || copy.linkage == Linkage::Shared && !only_c).then_some(doubt)
    }
}

/// A header that is the project's in one unit may be a system header in another, which adds no probe.
pub(crate) fn doubt_system_copies(unit: &mut ObservedUnit, unwatched: &FxHashSet<SymbolHash>) {
    for copy in unit.copies.iter_mut().filter(|copy| copy.place.file != 0) {
        if !unwatched.is_empty() && unwatched.contains(&SymbolHash::of(copy.symbol.as_bytes())) {
            copy.body.raise(Status::Unobserved(Doubt::SystemCopy));
        }
    }
}

fn is_header(path: &[u8]) -> bool {
    let extension = path.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    !SOURCE_EXTENSIONS.iter().any(|known| known.as_bytes() == extension)
}
