//! `metabol names`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use metabol_image::Image;
use metabol_report::probes::ProbeNames;

use crate::output;

/// Turn the ids that `metabol_first_hit` received into names and places
#[derive(clap::Args)]
pub struct Args {
    /// The executable or shared library
    binary: PathBuf,
    /// Ids, in decimal or hexadecimal. With none, they are read from standard input
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// An unstripped copy of a stripped binary
    #[arg(long, value_name = "UNSTRIPPED")]
    map: Vec<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let image = Image::open(&args.binary, &args.map)?;
    let text = match args.ids[..] {
        [] => io::read_to_string(io::stdin()).context("cannot read ids from standard input")?,
        _ => args.ids.join(" "),
    };
    let ids: Vec<&str> = text.trim_start_matches('\u{feff}').split_whitespace().collect();
    let names = ProbeNames::new(&image, &ids)?;
    let mut unknown = 0;
    output::write(None, |out| {
        for id in ids {
            match names.describe(id) {
                Some(sites) => sites.iter().try_for_each(|site| writeln!(out, "{id}\t{site}"))?,
                None => {
                    unknown += 1;
                    output::note("warning", format!("{id:?} is not the id of a probe"));
                }
            }
        }
        Ok(())
    })?;
    ensure!(unknown == 0, "{unknown} of the ids are not from {}", args.binary.display());
    Ok(())
}
