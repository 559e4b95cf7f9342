//! Tests of the `metabol` executable, in one binary so that they link once.

pub mod support;

mod baseline;
mod cache;
mod merge;
mod names;
mod report;
