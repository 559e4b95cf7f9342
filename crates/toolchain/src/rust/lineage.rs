//! What a crate is made of, kept in a file beside each library for the crates that use it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::arguments::Arguments;

/// It ends in the format's version.
const EXTENSION: &str = "metabol1";

/// Each field covers the crate and all that it depends on.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Lineage {
    pub is_watched: bool,
    /// The sources and generated files of the packages that are not watched.
    pub foreign_folders: BTreeSet<PathBuf>,
    /// Libraries that were compiled without the launcher, and so may hold copies of anything.
    pub plain_libraries: BTreeSet<String>,
}

impl Lineage {
    pub fn inherit(libraries: &[PathBuf]) -> Self {
        let mut all = Self::default();
        for library in libraries {
            let Some(one) = Self::of(library) else {
                all.plain_libraries.insert(rlib_name(library));
                continue;
            };
            all.is_watched |= one.is_watched;
            all.foreign_folders.extend(one.foreign_folders);
            all.plain_libraries.extend(one.plain_libraries);
        }
        all
    }

    pub fn of(library: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(library.with_extension(EXTENSION)).ok()?).ok()
    }

    /// It must come before rustc runs, as cargo starts on a crate's users while it still compiles.
    pub fn save(&self, crate_: &Arguments) -> Result<()> {
        if !crate_.is_library() {
            return Ok(());
        }
        let file = std::path::absolute(crate_.output("lib", EXTENSION))?;
        let json = serde_json::to_vec(self)?;
        fs::create_dir_all(file.parent().unwrap_or(&file))
            .and_then(|()| fs::write(&file, json))
            .with_context(|| format!("cannot write {}", file.display()))
    }
}

/// One name for a library, whether rustc was given its metadata or its code.
pub fn rlib_name(library: &Path) -> String {
    library.with_extension("rlib").file_name().unwrap_or_default().to_string_lossy().into_owned()
}
