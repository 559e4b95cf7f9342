//! `metabol report`.

use std::env;
use std::io::{self, IsTerminal};
use std::mem::ManuallyDrop;
use std::path::PathBuf;

use metabol_report::{cobertura, files, html, json, lcov, only, sarif, text, timeline};

use super::reading::{self, Reading};
use crate::output;

/// List the functions and blocks that never ran
#[derive(clap::Args)]
pub struct Args {
    /// Executables and shared libraries. Code is dead only if it ran in none of them
    #[arg(required = true, value_name = "BINARY")]
    binaries: Vec<PathBuf>,
    /// The kind of report
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// How many groups the text ranks
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Rank error handling, which the text otherwise leaves out
    #[arg(long)]
    error_handling: bool,
    /// List every dead function and range on a terminal too
    #[arg(long)]
    all: bool,
    /// List the code that ran under this label and under no other
    #[arg(long, value_name = "LABEL", requires = "server", conflicts_with_all = ["label", "format"])]
    only_label: Vec<String>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Lcov,
    Html,
    Sarif,
    Cobertura,
    Files,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    if !args.only_label.is_empty() {
        let (labels, output) = (&args.only_label, args.output.as_deref());
        let [within, others] = args.reading.load_apart(labels, args.binaries, output)?;
        return output::write(output, |out| only::write(labels, &within, &others, out));
    }
    let prune = args.reading.command("prune", &args.binaries);
    let evidence_options = args.reading.fleet.options();
    let report = args.reading.load(args.binaries, args.output.as_deref())?;
    let is_terminal = args.output.is_none() && io::stdout().is_terminal();
    let options = text::Options {
        evidence_options,
        top: args.top,
        error_handling: args.error_handling,
        lists_all: args.all || !is_terminal,
        has_colour: is_terminal && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
    };
    let output = args.output.as_deref();
    let groups = || reading::groups(&report).map(ManuallyDrop::new);
    let written = match args.format {
        Format::Text => groups().and_then(|groups| {
            output::write(output, |out| text::write(&report, &groups, &options, out))
        }),
        Format::Json => groups()
            .and_then(|groups| output::write(output, |out| json::write(&report, &groups, out))),
        Format::Lcov => output::write(output, |out| lcov::write(&report, out)),
        Format::Html => {
            let (groups, listings) = std::thread::scope(|scope| {
                let listings = scope.spawn(|| html::Listings::of(&report));
                (groups(), listings.join().expect("packing sources does not panic"))
            });
            groups.and_then(|groups| {
                let mut page = html::page(&report, &groups, listings, &prune);
                timeline::add(&mut page, &report, None);
                output::write(output, |out| page.write(out))
            })
        }
        Format::Sarif => output::write(output, |out| sarif::write(&report, out)),
        Format::Cobertura => output::write(output, |out| cobertura::write(&report, out)),
        Format::Files => output::write(output, |out| files::write(&report, out)),
    };
    // The process is about to end, and a large report takes a while to free.
    std::mem::forget(report);
    written
}
