//! `metabol flags`: what to give clang or opt in a build that does without the launcher.

use std::ffi::OsString;
use std::io::{Write, stdout};

use metabol_toolchain::direct_use;

use crate::instrumentation::Instrumentation;

/// Print the flags that load the pass into clang or opt directly, as a script for `eval`
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    instrumentation: Instrumentation,

    /// Print one value alone
    #[arg(long, value_name = "VALUE")]
    only: Option<Value>,

    /// The compiler, and any of its options that choose a target or system folders
    #[arg(value_name = "COMPILER", default_value = "clang-22", trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Value {
    /// Flags for compiling
    Cflags,
    /// Flags for linking, ahead of the objects
    Ldflags,
    /// Libraries for linking, after all others
    Libs,
    /// Flags for opt
    Opt,
    /// The value of METABOL_PASS, which gives the pass its options
    Settings,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let options = args.instrumentation.into_settings(&[])?;
    let direct = direct_use(&options, &args.command[0], &args.command[1..])?;
    let line = |words: &[OsString]| words.join(" ".as_ref()).to_string_lossy().into_owned();
    let opt = format!("-load-pass-plugin={} -passes=metabol", direct.plugin.display());
    let values = [
        (Value::Settings, "export METABOL_PASS", direct.settings),
        (Value::Cflags, "METABOL_CFLAGS", line(&direct.compile_flags)),
        (Value::Ldflags, "METABOL_LDFLAGS", line(&direct.link_flags)),
        (Value::Libs, "METABOL_LIBS", line(&direct.libraries)),
        (Value::Opt, "METABOL_OPTFLAGS", opt),
    ];
    for (value, variable, text) in values {
        match args.only {
            None => writeln!(stdout(), "{variable}='{}'", text.replace('\'', r"'\''"))?,
            Some(only) if only == value => writeln!(stdout(), "{text}")?,
            Some(_) => {}
        }
    }
    Ok(())
}
