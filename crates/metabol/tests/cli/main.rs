//! Tests of the `metabol` executable, in one binary so that they link once.

pub mod support;

mod baseline;
mod cache;
mod cases;
mod cc;
mod cc_link;
mod cc_options;
mod merge;
mod names;
mod pass;
mod report;
