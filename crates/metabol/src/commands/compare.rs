//! `metabol compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use metabol_report::compare::Comparison;

use crate::output;

/// Errors have 1, and wrong usage has 2.
const DIFFERENT: u8 = 3;

/// List the code that died or came back to life between two JSON reports
#[derive(clap::Args)]
pub struct Args {
    /// The earlier output of `metabol report --format json`
    #[arg(value_name = "OLD.json")]
    old: PathBuf,
    /// The later one
    #[arg(value_name = "NEW.json")]
    new: PathBuf,
    /// Which differences give exit status 3
    #[arg(long, value_enum, default_value_t = FailOn::Any)]
    fail_on: FailOn,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Any,
    Dead,
    Revived,
    Never,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let comparison = Comparison::of(&args.old, &args.new)?;
    output::write(None, |out| comparison.write(out))?;
    let (dead, revived) = (!comparison.newly_dead.is_empty(), !comparison.revived.is_empty());
    let fails = match args.fail_on {
        FailOn::Any => dead || revived,
        FailOn::Dead => dead,
        FailOn::Revived => revived,
        FailOn::Never => false,
    };
    Ok(if fails { DIFFERENT.into() } else { ExitCode::SUCCESS })
}
