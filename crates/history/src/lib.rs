//! Follows code across releases, as a pure function of maps and daily evidence.
//!
//! A function is its [`metabol_map::FunctionKey`], and its blocks keep their evidence while its body
//! hash is unchanged. A [`Builder`] takes one [`Build`] at a time and gives a [`History`], which
//! can then judge any build of the same code, even one that never ran.
//!
//! Invariant: a block that ran, or may have, in any build that was added is never dead.

mod build;
mod builder;
mod model;
mod occasions;
mod wire;

pub use build::{Build, Daily, Hits};
pub use builder::{Builder, QUIET_DAYS};
pub use model::{History, Minimum, NewlySeen, Program, Release, Return, Site, Usage};
pub use wire::WireError;

#[cfg(test)]
mod tests;
