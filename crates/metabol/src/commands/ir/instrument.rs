//! `metabol ir instrument`: the pass, for code that comes as IR.

use std::ffi::OsString;
use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::PathBuf;

use anyhow::Context;
use metabol_toolchain::{Encoding, Instrumenter};

use crate::instrumentation::Instrumentation;
use crate::output;

/// Instrument a .bc or .ll file, or an archive of bitcode; link the result with `metabol cc`
#[derive(clap::Args)]
pub struct Args {
    /// Bitcode, IR text or an archive; `-` is standard input
    file: PathBuf,

    /// Write to this file; .ll or .bc chooses the encoding [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,

    /// Optimise while instrumenting, which leaves fewer probes
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["1", "2", "3", "s", "z"])]
    level: Option<String>,

    /// The clang whose LLVM does the work; it must be no older than the input's
    #[arg(long, value_name = "CLANG", default_value = "clang-22")]
    clang: OsString,

    #[command(flatten)]
    instrumentation: Instrumentation,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let mut input = Vec::new();
    match args.file == *"-" {
        true => io::stdin().read_to_end(&mut input),
        false => fs::File::open(&args.file).and_then(|mut file| file.read_to_end(&mut input)),
    }
    .with_context(|| format!("cannot read {}", args.file.display()))?;
    let encoding = match args.output.as_deref().and_then(|path| path.extension()?.to_str()) {
        Some("ll") => Some(Encoding::Text),
        Some("bc") => Some(Encoding::Bitcode),
        _ => (args.output.is_none() && io::stdout().is_terminal()).then_some(Encoding::Text),
    };
    let options = args.instrumentation.into_settings(std::slice::from_ref(&args.file))?;
    let instrumenter = Instrumenter::new(&options, &args.clang, args.level.as_deref())?;
    let result = instrumenter.run(&args.file, &input, encoding)?;
    result.untouched.iter().for_each(|sentence| output::note("note", sentence));
    output::write(args.output.as_deref(), |out| out.write_all(&result.bytes))
}
