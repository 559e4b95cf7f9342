//! Turns dead code into decisions: what to cut, and what goes with it.
//!
//! Functions, untaken branches and variables form a graph of references. An *entry* is dead code
//! that something alive leads to directly, or that nothing leads to. Every other dead node is kept
//! in the program by some set of entries, and each such set is a group.

mod branches;
mod builder;
mod chain;
mod describe;
mod graph;
mod holders;
mod keep;
mod model;

pub use builder::{BinaryFacts, Builder};
pub use chain::{Chain, Step};
pub use describe::{Groups, Total, Totals};
pub use keep::Keep;
pub use model::*;
