//! Turns dead code into decisions: what to cut, and what goes with it.

mod model;

pub use model::*;
