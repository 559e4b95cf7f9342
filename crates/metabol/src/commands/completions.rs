//! `metabol completions`: tab completion for shells.

use std::io::{Write, stdout};

use clap::CommandFactory;

/// Print a script that completes metabol's commands and options in a shell
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "metabol", &mut script);
    Ok(stdout().write_all(&script)?)
}
