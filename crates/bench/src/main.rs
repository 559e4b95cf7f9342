//! The benchmark: what metabol costs beside its peers. `docs/performance.md` gives the method.

mod cache;
mod collector;
mod fixed_costs;
mod fleet;
mod programs;
mod reports;
mod sandbox;
mod synthetic;
mod table;
mod timing;
mod uploads;
mod variant;

use std::path::{PathBuf, absolute};

use anyhow::Result;
use clap::{Parser, ValueEnum, value_parser};

use crate::cache::Cache;
use crate::programs::Suite;
use crate::variant::Variant;

/// Builds real programs plain, with each peer and with metabol, runs them in turn, and prints
/// Markdown tables.
#[derive(Parser)]
#[command(args_override_self = true)]
struct Options {
    /// Programs of workloads/workloads.toml [default: all]
    #[arg(long, value_delimiter = ',')]
    programs: Vec<String>,
    /// Builds to compare with the plain one [default: all]
    #[arg(long, value_delimiter = ',')]
    builds: Vec<Variant>,
    /// What to measure [default: all, or only programs if --programs or --builds is given]
    #[arg(long, value_delimiter = ',')]
    parts: Vec<Part>,
    /// Timed runs of each layout. With 0, only check outputs and print the other tables
    #[arg(long, default_value_t = 6)]
    rounds: u32,
    /// Differently padded links of each build, whose times are averaged
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u32).range(1..))]
    layouts: u32,
    /// The metabol executable
    #[arg(long, default_value = "target/release/metabol")]
    metabol: PathBuf,
    /// Where builds are kept
    #[arg(long, default_value = "target/bench")]
    cache: PathBuf,
    /// Fill the cache and stop
    #[arg(long)]
    build_only: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Time, size and compile time of the real programs
    Programs,
    /// What `metabol cc` adds to each file
    Launcher,
    /// Process start with a million probes
    Start,
    /// lcov, HTML and merging on SQLite, beside LLVM's tools
    Reports,
    /// The text report of a million functions
    Million,
    /// The collector's rate, latency and memory, on each store
    Uploads,
    /// The store's size and a report's time, for a million devices
    Fleet,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let cache = Cache { folder: absolute(&options.cache)?, metabol: absolute(&options.metabol)? };
    std::fs::create_dir_all(&cache.folder)?;
    let rounds = if options.build_only { 0 } else { options.rounds };
    let narrowed = !options.programs.is_empty() || !options.builds.is_empty();
    let default_parts = if narrowed { &[Part::Programs] } else { Part::value_variants() };
    for part in chosen_or(&options.parts, default_parts) {
        match part {
            Part::Programs => measure_programs(&options, &cache)?,
            Part::Launcher => fixed_costs::launcher(&cache, rounds)?,
            Part::Start => fixed_costs::process_start(&cache, rounds)?,
            Part::Reports => reports::beside_llvm(&cache, rounds)?,
            Part::Uploads => uploads::measure(&cache, rounds)?,
            Part::Fleet => fleet::measure(&cache, rounds)?,
            Part::Million => reports::million_functions(&cache, rounds)?,
        }
    }
    Ok(())
}

fn measure_programs(options: &Options, cache: &Cache) -> Result<()> {
    let programs = match options.programs.as_slice() {
        [] => metabol_workloads::load_all()?,
        names => names.iter().map(|name| metabol_workloads::load(name)).collect::<Result<_>>()?,
    };
    let variants = chosen_or(&options.builds, Variant::value_variants());
    let suite = Suite::build(cache, &programs, variants, options.layouts)?;
    if options.build_only { Ok(()) } else { suite.report(cache, options.rounds) }
}

fn chosen_or<'a, T>(chosen: &'a [T], default: &'a [T]) -> &'a [T] {
    if chosen.is_empty() { default } else { chosen }
}
