//! `metabol cache`: where the plugin, the runtime and saved maps are kept.

use std::io::{Write, stdout};

use metabol_cache::Cache;

/// Print the cache folder, which holds the plugin and the maps of stripped binaries
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> anyhow::Result<()> {
    Ok(writeln!(stdout(), "{}", Cache::open()?.root().display())?)
}
