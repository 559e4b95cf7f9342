//! What the pass, the runtime and the readers of evidence agree on.
//!
//! The runtime compiles this crate's source into itself, so it is `no_std` and has no dependency.
#![no_std]

pub mod unit;
