//! What a command line asks of rustc.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use metabol_cache::Cache;
use tempfile::NamedTempFile;

use crate::compile::joined;

const WITH_VALUE: &str = "-A -C -D -F -L -W -Z -l -o --allow --cap-lints --cfg --check-cfg --codegen \
                          --color --crate-name --crate-type --deny --diagnostic-width --edition \
                          --emit --env-set --error-format --explain --extern --forbid --force-warn \
                          --json --out-dir --print --remap-path-prefix --remap-path-scope \
                          --sysroot --target --warn";
/// Past this many bytes, arguments travel in a file.
const LONGEST_LINE: usize = 100_000;

#[derive(Debug, Default)]
pub struct Arguments {
    /// All but `-C incremental`, whose cache would bring back code with an outdated map.
    pub kept: Vec<OsString>,
    pub sources: Vec<PathBuf>,
    pub name: String,
    /// The name came from `--crate-name`, and is no guess.
    pub is_named: bool,
    pub externs: Vec<PathBuf>,
    pub target: Option<String>,
    pub linker: Option<PathBuf>,
    pub out_folder: PathBuf,
    pub prefix_maps: Vec<(PathBuf, PathBuf)>,
    pub has_lines: bool,
    pub chooses_mangling: bool,
    /// Cargo does so for registry and git dependencies.
    pub caps_lints: bool,
    kinds: Vec<String>,
    emits: Vec<String>,
    out_file: Option<PathBuf>,
    extra_filename: String,
    is_query: bool,
}

/// Replaces each `@FILE` with its lines.
pub fn expand(given: &[OsString]) -> Result<Vec<OsString>> {
    let mut words = Vec::new();
    for word in given {
        match word.to_str().and_then(|word| word.strip_prefix('@')) {
            Some(file) => {
                let text =
                    fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
                words.extend(text.lines().map(OsString::from));
            }
            None => words.push(word.clone()),
        }
    }
    Ok(words)
}

/// Gives the words to the command. The result must outlive its run.
pub fn pass(
    command: &mut Command,
    words: Vec<OsString>,
    cache: &Cache,
) -> Result<Option<NamedTempFile>> {
    let lines = words.join("\n".as_ref());
    if lines.len() <= LONGEST_LINE {
        command.args(words);
        return Ok(None);
    }
    let file = NamedTempFile::new_in(cache.root())?;
    fs::write(&file, lines.as_encoded_bytes())?;
    command.arg(joined("@", file.path()));
    Ok(Some(file))
}

impl Arguments {
    pub fn parse(words: Vec<OsString>) -> Self {
        let mut this = Self::default();
        let takes_value = |name: &str| WITH_VALUE.split(' ').any(|known| known == name);
        let mut rest = &words[..];
        while let Some(word) = rest.first() {
            let word = word.to_string_lossy();
            let next = rest.get(1).map(|next| next.to_string_lossy());
            let (name, value, length) = match (word.split_at_checked(2), &next) {
                (_, Some(next)) if takes_value(&word) => (&*word, &**next, 2),
                (Some((short, value)), _) if takes_value(short) => (short, value, 1),
                (Some(("--", _)), _) => {
                    word.split_once('=').map_or((&*word, "", 1), |(n, v)| (n, v, 1))
                }
                _ if word.starts_with('-') && word != "-" => (&*word, "", 1),
                _ => ("", &*word, 1),
            };
            this.note(name, value);
            if !(matches!(name, "-C" | "--codegen") && value.starts_with("incremental=")) {
                this.kept.extend_from_slice(&rest[..length]);
            }
            rest = &rest[length..];
        }
        if let Some(stem) = this.sources.first().and_then(|source| source.file_stem())
            && !this.is_named
        {
            this.name = stem.to_string_lossy().replace('-', "_");
        }
        this
    }

    fn note(&mut self, name: &str, value: &str) {
        let list = || value.split(',').map(String::from);
        self.chooses_mangling |= ["symbol-mangling-version", "instrument-coverage"]
            .iter()
            .any(|it| value.starts_with(it));
        match (name, value.split_once('=')) {
            ("", _) => self.sources.push(value.into()),
            ("--crate-name", _) => (self.name, self.is_named) = (value.into(), true),
            ("--crate-type", _) => self.kinds.extend(list()),
            ("--test", _) => self.kinds.push("bin".into()),
            ("--emit", _) => self.emits.extend(list()),
            ("--extern", Some((_, path))) => self.externs.push(path.into()),
            ("--target", _) => self.target = Some(value.into()),
            ("--out-dir", _) => self.out_folder = value.into(),
            ("-o", _) => self.out_file = Some(value.into()),
            ("--cap-lints", _) => self.caps_lints = true,
            ("--remap-path-prefix", _) => {
                let map = value.rsplit_once('=').map(|(real, shown)| (real.into(), shown.into()));
                self.prefix_maps.extend(map);
            }
            ("-g", _) => self.has_lines = true,
            ("-C" | "--codegen", Some((option, value))) => match &*option.replace('_', "-") {
                "debuginfo" => self.has_lines = !matches!(value, "0" | "none"),
                "linker" => self.linker = Some(value.into()),
                "extra-filename" => self.extra_filename = value.into(),
                _ => {}
            },
            // These two print in the course of a real compilation.
            ("--print", _) if value.starts_with("link-args") => {}
            ("--print", _) if value.starts_with("native-static-libs") => {}
            ("--print" | "--explain" | "--help" | "-h" | "--version" | "-V" | "-vV", _) => {
                self.is_query = true;
            }
            _ => {}
        }
    }

    pub fn generates_code(&self) -> bool {
        let is_code = |kind: &String| !["dep-info", "metadata"].iter().any(|k| kind.starts_with(k));
        !self.is_query
            && !self.sources.is_empty()
            && (self.emits.is_empty() || self.emits.iter().any(is_code))
    }

    pub fn is_procedural_macro(&self) -> bool {
        self.kinds.iter().any(|kind| kind == "proc-macro")
    }

    pub fn runs_at_build_time(&self) -> bool {
        self.is_procedural_macro() || self.name.starts_with("build_script_")
    }

    /// With no `--crate-type`, the source may ask for any.
    pub fn links(&self) -> bool {
        self.kinds.is_empty()
            || self.kinds.iter().any(|k| !["lib", "rlib", "staticlib"].contains(&&**k))
    }

    /// Whether other crates can use it.
    pub fn is_library(&self) -> bool {
        self.kinds.iter().any(|kind| ["lib", "rlib", "dylib", "proc-macro"].contains(&&**kind))
    }

    /// A file beside the crate's outputs, and named like them.
    pub fn output(&self, prefix: &str, extension: &str) -> PathBuf {
        match &self.out_file {
            Some(file) => file.with_extension(extension),
            None => self
                .out_folder
                .join(format!("{prefix}{}{}.{extension}", self.name, self.extra_filename)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_in_every_spelling() {
        let line = "--cfg a.rs my-lib.rs --crate-type=rlib,cdylib -Cextra-filename=-1 -C incremental=x \
                    --out-dir out --extern b=libb.rlib --extern c --codegen debuginfo=0 -Llib";
        let parsed = Arguments::parse(line.split(' ').map(OsString::from).collect());
        assert_eq!(parsed.sources, [PathBuf::from("my-lib.rs")]);
        assert_eq!(parsed.externs, [PathBuf::from("libb.rlib")]);
        assert_eq!(parsed.output("lib", "x"), PathBuf::from("out/libmy_lib-1.x"));
        assert!(parsed.links() && parsed.is_library() && !parsed.has_lines);
        assert_eq!(parsed.kept.join(" ".as_ref()), *line.replace("-C incremental=x ", ""));
    }

    #[test]
    fn parsing_loses_no_word() {
        let pieces = ["-", "--", "C", "o", "=", "é", "extern", "emit", ","];
        let mut random = fastrand::Rng::with_seed(4);
        let mut word = |n| (0..n % 4).map(|_| random.choice(pieces).unwrap()).collect::<String>();
        let words: Vec<OsString> = (0..5000).map(|n| word(n).into()).collect();
        for line in words.chunks(7) {
            assert_eq!(Arguments::parse(line.to_vec()).kept, line);
        }
    }
}
