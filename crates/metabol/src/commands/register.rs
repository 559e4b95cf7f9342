//! `metabol register`: a release's maps go to a collector.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use clap::builder::NonEmptyStringValueParser;
use metabol_client::{Client, with_retries};
use metabol_image::Image;

use crate::output;

/// Give a collector the maps of a release's binaries
///
/// The token comes from $METABOL_TOKEN.
#[derive(clap::Args)]
pub struct Args {
    /// Instrumented executables and shared libraries
    #[arg(required = true, value_name = "BINARY")]
    binaries: Vec<PathBuf>,
    /// The release that they belong to, such as 2.4.1
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    release: String,
    /// The collector's address
    #[arg(long, value_name = "URL")]
    server: String,
    /// An unstripped copy of a stripped binary
    #[arg(long, value_name = "UNSTRIPPED")]
    map: Vec<PathBuf>,
}

pub fn run(Args { binaries, release, server, map }: Args) -> anyhow::Result<()> {
    let client = Client::new(&server)?;
    // A mistake in the last name must not leave half a release registered.
    let images = binaries.iter().map(|path| Image::open(path, &map));
    let mut images = images.collect::<Result<Vec<_>, _>>()?;
    let mut builds = std::collections::BTreeSet::new();
    images.retain(|image| builds.insert(image.build));

    let mut lines = String::new();
    for image in &images {
        let (path, build) = (image.path.display(), image.build);
        if !image.has_runtime {
            let warning = format!("{path} was linked without the runtime, so it records nothing");
            output::note("warning", warning);
        }
        let name = image.path.file_name().unwrap_or_default().to_string_lossy();
        let bundle = image.to_bundle();
        with_retries(|| client.register(build, &release, &name, &bundle))
            .with_context(|| format!("cannot register {path}"))?;
        lines += &format!("registered {name} in release {release} as build {build}\n");
    }
    output::write(None, |out| out.write_all(lines.as_bytes()))
}
