//! Tests of the `metabol` executable, in one binary so that they link once.

pub mod support;

mod aarch64;
mod apple;
mod baseline;
mod build;
mod cache;
mod cases;
mod cc;
mod cc_link;
mod cc_options;
mod formats;
mod groups;
mod history;
mod html;
mod install;
mod ir;
mod merge;
mod names;
mod pass;
mod prune;
mod prune_cuts;
mod prune_programs;
mod push;
mod report;
mod rust;
mod serve;
mod swift;
mod toolchains;
