//! Tests of the `metabol` executable, in one binary so that they link once.

pub mod support;

mod cache;
mod merge;
