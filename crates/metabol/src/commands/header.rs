//! `metabol header`: the C interface of the runtime.

use std::io::{Write, stdout};

use metabol_toolchain::{HEADER, MODULE_MAP};

/// Print metabol.h, with which a program chooses its evidence folder or takes a snapshot
#[derive(clap::Args)]
pub struct Args {
    /// Print module.modulemap instead, which goes beside the header for `import Metabol` in Swift
    #[arg(long)]
    module_map: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let text = if args.module_map { MODULE_MAP } else { HEADER };
    Ok(stdout().write_all(text.as_ref())?)
}
