//! The `metabol` command. Each subcommand is a module of `commands`.

use clap::Parser;

/// Finds the code that never runs in production.
#[derive(Parser)]
#[command(version)]
struct Cli {}

fn main() {
    Cli::parse();
}
