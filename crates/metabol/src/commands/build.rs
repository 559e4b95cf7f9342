//! `metabol build`: a whole build under the launcher.

use std::ffi::OsString;
use std::process::ExitCode;

use metabol_toolchain::Build;

use crate::instrumentation::Forwarded;
use crate::output;

/// Run make, configure, CMake, Meson, Ninja or cargo with instrumenting compilers
///
/// The compiler is the clang that $CC names, or else the first on PATH that can run the pass. It
/// also stands in for cc and gcc. A folder that is configured this way stays instrumented.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instrumentation: Forwarded,

    /// The build command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let Forwarded { parsed, words } = args.instrumentation;
    let settings = parsed.into_settings(&[])?;
    let build = Build { command: &args.command, options: &words, settings: &settings };
    let (status, warning) = build.run()?;
    warning.inspect(|warning| output::note("warning", warning));
    Ok(status)
}
