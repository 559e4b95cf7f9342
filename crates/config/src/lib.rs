//! Reads a project's `metabol.toml`. Each table is a field of [`Config`] and a module of its own.
//!
//! Invariant: a key that nothing reads is an error, so a misspelling never passes for a default.

mod build;
mod keep;

use std::path::{Path, PathBuf};
use std::{fs, io};

use metabol_settings::paths::{CONFIG_FILE, resolve};
use serde::Deserialize;

pub use crate::build::Build;
pub use crate::keep::Keep;

const MAX_BYTES: u64 = 16 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The absolute path that it was read from. A project need not have the file.
    #[serde(skip)]
    pub file: Option<PathBuf>,
    pub build: Build,
    pub keep: Vec<Keep>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {}", file.display())]
    Unreadable { file: PathBuf, source: io::Error },
    #[error("{}:{line}: {message}", file.display())]
    Invalid { file: PathBuf, line: usize, message: String },
}

impl Config {
    /// Reads the file that [`find`] finds. Without one, everything has its default.
    pub fn nearest(starts: &[PathBuf]) -> Result<Self, ConfigError> {
        find(starts).map_or(Ok(Self::default()), |file| Self::read(&file))
    }

    pub fn read(file: &Path) -> Result<Self, ConfigError> {
        let read = || {
            if fs::metadata(file)?.len() > MAX_BYTES {
                return Err(io::Error::other(format!("it is over {} MiB", MAX_BYTES >> 20)));
            }
            Ok((fs::read_to_string(file)?, std::path::absolute(file)?))
        };
        let (text, absolute) =
            read().map_err(|source| ConfigError::Unreadable { file: file.into(), source })?;
        Self::parse(&text, absolute)
    }

    fn parse(text: &str, file: PathBuf) -> Result<Self, ConfigError> {
        let mut config: Self = toml::from_str(text).map_err(|error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            ConfigError::Invalid { file: file.clone(), line, message: error.message().into() }
        })?;
        config.build.start_paths_at(file.parent().unwrap_or(&file));
        config.file = Some(file);
        Ok(config)
    }
}

/// The nearest `metabol.toml` at or above the first of these files or folders that has one, or
/// else the working folder. A `.git` does not end the search, as a submodule has one too.
pub fn find(starts: &[PathBuf]) -> Option<PathBuf> {
    let here = std::env::current_dir().unwrap_or_default();
    starts.iter().chain([&here]).find_map(|start| {
        let start = resolve(&here.join(start));
        start.ancestors().map(|folder| folder.join(CONFIG_FILE)).find(|file| file.is_file())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# é\n[build]\nrecord = 'count'\nignorelist = ['a', '/b']\nroot = '.'\n";

    fn parse(text: &str) -> Result<Config, ConfigError> {
        Config::parse(text, "/p/metabol.toml".into())
    }

    #[test]
    fn paths_start_at_the_file_however_it_was_saved() {
        for text in [TEXT.into(), format!("\u{feff}{}", TEXT.replace('\n', "\r\n\r\n"))] {
            let build = parse(&text).unwrap().build;
            assert_eq!(build.ignorelist, ["/p/a", "/b"].map(PathBuf::from));
            assert_eq!(build.root, Some("/p".into()));
        }
    }

    #[test]
    fn faults_name_their_line() {
        for (text, expected) in [
            ("\n[biuld]", ":2: unknown field `biuld`"),
            ("[build]\n\nprobes = 'static'", ":3: unknown field `probes`, expected one of"),
            ("[build]\nrecord = 'all'", ":2: unknown variant `all`"),
            ("[build]\nallowlist = 'a'", ":2: invalid type"),
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.starts_with(&format!("/p/metabol.toml{expected}")), "{error}");
        }
    }

    #[test]
    fn a_damaged_file_is_faulted_at_one_of_its_lines() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let mut text: Vec<_> = TEXT.chars().collect();
            let place = random.usize(..text.len());
            text[place] = random.choice(['[', '\'', '\n', '=', 'é', '\0']).unwrap();
            if let Err(ConfigError::Invalid { line, .. }) = parse(&String::from_iter(text)) {
                assert!((2..=7).contains(&line) || place < 4, "{line}");
            }
        }
    }
}
