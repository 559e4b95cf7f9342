//! The options of every command that instruments code.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use metabol_settings::{Granularity, ProbeStyle, Record, Settings};

#[derive(clap::Args)]
pub struct Instrumentation {
    /// What gets a verdict
    #[arg(long, default_value = "block", value_parser = choice(&[
        ("block", Granularity::Block, "Functions and the blocks inside them"),
        ("function", Granularity::Function, "Functions alone"),
    ]))]
    granularity: Granularity,

    /// Watch only what this list names: a clang special-case list, or function names (repeatable)
    #[arg(long, value_name = "FILE")]
    allowlist: Vec<PathBuf>,

    /// Do not watch what this list names (repeatable)
    #[arg(long, value_name = "FILE")]
    ignorelist: Vec<PathBuf>,

    /// Skip the code that this file, from `metabol baseline`, shows to be live
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// The kind of probe
    #[arg(long, default_value = "static", value_parser = choice(&[
        ("static", ProbeStyle::Static, "Code is never changed at run time"),
        ("erasing", ProbeStyle::Erasing, "Hot probes remove themselves (x86-64 Linux)"),
    ]))]
    probe: ProbeStyle,

    /// What the evidence holds
    #[arg(long, default_value = "seen", value_parser = choice(&[
        ("seen", Record::Seen, "Whether code ran"),
        ("count", Record::Count, "How often it ran"),
        ("order", Record::Order, "The order in which functions first ran"),
    ]))]
    record: Record,

    /// Call the program's `metabol_first_hit` on each site's first hit
    #[arg(long)]
    callback: bool,

    /// The folder that the map's paths start from [default: the nearest one above each source with
    /// metabol.toml or .git, or else the current one]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
}

impl Instrumentation {
    pub fn into_settings(self) -> Settings {
        Settings {
            granularity: self.granularity,
            probe: self.probe,
            record: self.record,
            callback: self.callback,
            allowlists: self.allowlist,
            ignorelists: self.ignorelist,
            baseline: self.baseline,
            root: self.root,
            ..Settings::default()
        }
    }
}

/// Parses one of these names into its value. The third field is its help.
fn choice<T: Copy + Send + Sync>(
    choices: &'static [(&str, T, &str)],
) -> impl TypedValueParser<Value = T> {
    let names = choices.iter().map(|&(name, _, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(names).map(|chosen| {
        choices.iter().find(|(name, ..)| *name == chosen).expect("clap checked the name").1
    })
}
