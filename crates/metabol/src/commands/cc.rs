//! `metabol cc`: the compiler launcher.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::instrumentation::Instrumentation;

/// Compile and link with instrumentation: CC="metabol cc clang-22"
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instrumentation: Instrumentation,

    /// The compiler and its arguments
    #[arg(value_name = "COMPILER", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let sources = metabol_toolchain::sources(&args.command);
    metabol_toolchain::launch(&args.instrumentation.into_settings(&sources)?, &args.command)
}
