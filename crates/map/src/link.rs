//! What the launcher saw when it linked a binary.

use serde::{Deserialize, Serialize};

/// A binary with no such record was linked without the launcher, so anything may be in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub plain_inputs: Vec<PlainInput>,
}

/// A project object or library that skipped the pass. It may hold copies of header functions,
/// which then run and leave no trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlainInput {
    /// The file's name without its folder, so that builds stay reproducible.
    pub name: String,
    /// It was compiled from C alone, so it holds no function of [`crate::Linkage::Shared`].
    pub only_c: bool,
}

/// How the name of every object file from rustc ends.
pub const RUST_OBJECT: &str = ".rcgu.o";

impl PlainInput {
    /// Only Rust code can hold a copy of a Rust function.
    pub fn is_rust(&self) -> bool {
        self.name.ends_with(".rlib") || self.name.contains(RUST_OBJECT)
    }
}
