//! `metabol xcconfig`: build settings for Xcode.

use std::io::Write;
use std::path::PathBuf;

use crate::instrumentation::Forwarded;
use crate::output;

/// Write the build settings with which Xcode compiles and links through metabol
///
/// The compiler is the clang that $CC names, or else the first on PATH that can run the pass.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instrumentation: Forwarded,

    /// The file to write, such as Metabol.xcconfig [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let Forwarded { parsed, words } = args.instrumentation;
    let text = metabol_toolchain::xcconfig(&words, &parsed.into_settings(&[])?)?;
    output::write(args.output.as_deref(), |out| out.write_all(text.as_bytes()))
}
