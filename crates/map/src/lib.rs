//! The map from probes to functions, blocks and lines.
//!
//! It travels inside objects, free of relocations, as records that the linker concatenates.

mod codec;
mod day;
mod link;
mod references;
mod unit;

pub use codec::{Entry, Frame, MapError, frames};
pub use day::Day;
pub use link::{Link, PlainInput, RUST_OBJECT};
pub use references::*;
pub use unit::*;
