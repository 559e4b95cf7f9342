//! The `metabol` command. Each subcommand is a module of `commands`.

mod commands;
mod instrumentation;
mod output;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// With the system's allocator, a large report spends two fifths of its time allocating.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds the code that never runs in production.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn main() -> ExitCode {
    match Cli::parse().command.run() {
        Ok(status) => status,
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "metabol: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// A reader such as `head` has seen enough. Commands write with `writeln!`, as `println!` panics.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
