//! Constructors and destructors whose work clang does without calling them.

use metabol_map::Linkage;
use rustc_hash::FxHashSet;

use crate::observe::FunctionCopy;
use crate::{Doubt, Status};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Variant {
    Constructor,
    Destructor,
    /// The variant that `delete` calls. It calls another for the destructor's body.
    Deleting,
}

impl Variant {
    /// `shared` is the symbol with a `*` for the variant's digit.
    pub fn of(symbol: &str, shared: &str) -> Self {
        match symbol.as_bytes()[..=shared.find('*').unwrap_or(0)] {
            [.., b'D', b'0'] => Variant::Deleting,
            [.., b'D', _] => Variant::Destructor,
            _ => Variant::Constructor,
        }
    }
}

/// `copies` are the functions of one unit.
pub(crate) fn cast_doubts(copies: &mut [FunctionCopy]) {
    let destructors = copies.iter().filter(|copy| copy.variant == Some(Variant::Destructor));
    let with_body: FxHashSet<u64> = destructors.map(|copy| copy.family).collect();
    for copy in copies.iter_mut().filter(|copy| copy.linkage != Linkage::Borrowed) {
        let doubt = match copy.variant {
            // When it optimises, clang puts the base's destructor in the place of an empty one.
            Some(Variant::Deleting) if !with_body.contains(&copy.family) => Doubt::EmptyDestructor,
            // Constants and aggregates take default member initialisers without a call.
            Some(Variant::Constructor) if copy.generated => Doubt::CompileTime,
            _ => continue,
        };
        copy.body.raise(Status::Unobserved(doubt));
    }
}
