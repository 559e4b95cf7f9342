//! Reads `workloads.toml` into programs whose paths are all real.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::{Program, packages};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalogue {
    crates: BTreeMap<String, String>,
    programs: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    sources: Vec<String>,
    #[serde(default)]
    exclude: Vec<String>,
    flags: Vec<String>,
    runs: BTreeMap<String, Vec<String>>,
    other: Vec<String>,
}

/// The folder that each `{name}` stands for.
type Places = BTreeMap<String, String>;

/// The repository's `workloads/`.
pub fn folder() -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.expect("this crate is in crates/").join("workloads")
}

/// Every program, in order of name. The first call on a machine downloads their sources.
pub fn load_all() -> Result<Vec<Program>> {
    let path = folder().join("workloads.toml");
    read(&path).with_context(|| format!("cannot load {}", path.display()))
}

pub fn load(name: &str) -> Result<Program> {
    let found = load_all()?.into_iter().find(|program| program.name == name);
    found.with_context(|| format!("workloads.toml has no program `{name}`"))
}

fn read(path: &Path) -> Result<Vec<Program>> {
    let catalogue: Catalogue = toml::from_str(&fs::read_to_string(path)?)?;
    let mut places = packages::fetch(&catalogue.crates)?;
    places.insert("here".into(), folder().display().to_string());
    catalogue.programs.into_iter().map(|(name, entry)| resolve(name, entry, &places)).collect()
}

fn resolve(name: String, entry: Entry, places: &Places) -> Result<Program> {
    ensure!(entry.runs.contains_key(&name), "`{name}` has no run of its own name");
    let mut sources = Vec::new();
    for pattern in &entry.sources {
        let found = glob::glob(&expand(pattern, places, glob::Pattern::escape))?;
        let found = found.collect::<Result<Vec<_>, _>>()?;
        ensure!(!found.is_empty(), "no file matches {pattern}");
        sources.extend(found);
    }
    sources.retain(|source| !entry.exclude.iter().any(|name| source.ends_with(name)));
    let words =
        |words: &[String]| words.iter().map(|word| expand(word, places, str::to_owned)).collect();
    Ok(Program {
        name,
        sources,
        flags: words(&entry.flags),
        runs: entry.runs.iter().map(|(run, arguments)| (run.clone(), words(arguments))).collect(),
        other: words(&entry.other),
    })
}

fn expand(text: &str, places: &Places, quote: fn(&str) -> String) -> String {
    let replace = |text: String, (name, place): (_, &String)| {
        text.replace(&format!("{{{name}}}"), &quote(place))
    };
    places.iter().fold(text.to_owned(), replace)
}
