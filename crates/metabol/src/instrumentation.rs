//! The options of every command that instruments code.

use std::ffi::OsString;
use std::path::{self, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgMatches, Args, Command, FromArgMatches, ValueHint};
use metabol_config::{Build, Config};
use metabol_settings::{Granularity, ProbeStyle, Record, Settings};

#[derive(clap::Args)]
pub struct Instrumentation {
    /// What gets a verdict [default: block]
    #[arg(long, value_parser = choice(&[
        ("block", Granularity::Block, "Functions and the blocks inside them"),
        ("function", Granularity::Function, "Functions alone"),
    ]))]
    granularity: Option<Granularity>,

    /// Watch only what this list names: a clang special-case list, or function names (repeatable)
    #[arg(long, value_name = "FILE")]
    allowlist: Vec<PathBuf>,

    /// Do not watch what this list names (repeatable)
    #[arg(long, value_name = "FILE")]
    ignorelist: Vec<PathBuf>,

    /// Skip the code that this file, from `metabol baseline`, shows to be live
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// The kind of probe [default: static]
    #[arg(long, value_parser = choice(&[
        ("static", ProbeStyle::Static, "Code is never changed at run time"),
        ("erasing", ProbeStyle::Erasing, "Hot probes remove themselves (x86-64 Linux)"),
    ]))]
    probe: Option<ProbeStyle>,

    /// What the evidence holds [default: seen]
    #[arg(long, value_parser = choice(&[
        ("seen", Record::Seen, "Whether code ran"),
        ("count", Record::Count, "How often it ran"),
        ("order", Record::Order, "The order in which functions first ran"),
    ]))]
    record: Option<Record>,

    /// Call the program's `metabol_first_hit` on each site's first hit
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    callback: Option<bool>,

    /// The folder that the map's paths start from [default: the nearest one above each source with
    /// metabol.toml or .git, or else the current one]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,

    /// The project's settings, which these options outrank [default: the nearest metabol.toml above
    /// the source, or else above the current folder]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Instrumentation {
    /// These options, over those of the project that holds `sources` or else the current folder.
    pub fn into_settings(self, sources: &[PathBuf]) -> anyhow::Result<Settings> {
        let project = match &self.config {
            Some(file) => Config::read(file)?,
            None => Config::nearest(sources)?,
        };
        let Self { granularity, allowlist, ignorelist, baseline, probe, record, callback, .. } =
            self;
        let root = self.root;
        let given =
            Build { granularity, allowlist, ignorelist, baseline, probe, record, callback, root };
        Ok(Settings { config: project.file, ..given.over(project.build) })
    }
}

/// The options, and the words that give them to a `metabol cc` in any folder.
pub struct Forwarded {
    pub parsed: Instrumentation,
    pub words: Vec<OsString>,
}

impl Args for Forwarded {
    fn augment_args(command: Command) -> Command {
        Instrumentation::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Forwarded {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut words = Vec::new();
        for option in Self::augment_args(Command::new("")).get_arguments() {
            for value in matches.get_raw(option.get_id().as_str()).into_iter().flatten() {
                let mut word = OsString::from(format!("--{}=", option.get_long().unwrap_or("")));
                match option.get_value_hint() {
                    ValueHint::AnyPath => word.push(path::absolute(value)?),
                    _ => word.push(value),
                }
                words.push(word);
            }
        }
        Ok(Self { parsed: Instrumentation::from_arg_matches(matches)?, words })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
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
