//! `metabol dsym`: maps that are archived with a release.

use std::path::PathBuf;

/// Copy a build's map into its dSYM bundle, which then serves reports on any machine
#[derive(clap::Args)]
pub struct Args {
    /// Bundles of binaries that this user linked on this machine
    #[arg(value_name = "BUNDLE", required = true)]
    bundles: Vec<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    Ok(args.bundles.iter().try_for_each(|bundle| metabol_image::add_maps_to_dsym(bundle))?)
}
