//! The real programs in `workloads/`: where their sources are, and how to build and run them.
//!
//! Invariant: cargo only downloads the source packages. It never compiles them, and they stay out
//! of the workspace's lock file.

mod catalogue;
mod packages;
pub mod process;
mod program;

pub use catalogue::{folder, load, load_all};
pub use program::{Compiler, Objects, Program};
