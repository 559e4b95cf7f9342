//! `metabol header`: the C interface of the runtime.

use std::io::{Write, stdout};

/// Print metabol.h, with which a program chooses its evidence folder or takes a snapshot
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<()> {
    Ok(stdout().write_all(metabol_toolchain::HEADER.as_ref())?)
}
