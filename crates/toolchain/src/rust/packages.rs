//! Tells the packages that cargo fetched from the project's own.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use metabol_cache::Cache;
use metabol_scope::Lists;
use metabol_settings::Settings;
use metabol_settings::paths::project_root;

use crate::kit;

/// Cargo leaves the first in what it unpacks or checks out, and the second in what it vendors.
const MARKERS: [&str; 2] = [".cargo-ok", ".cargo-checksum.json"];

/// The folders of the package that cargo is building, unless it is the project's.
pub fn foreign_package() -> Option<Vec<PathBuf>> {
    let sources = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR")?);
    let is_marked = |folder: &Path| MARKERS.iter().any(|marker| folder.join(marker).exists());
    let is_foreign = sources.ancestors().any(is_marked);
    is_foreign
        .then(|| [sources].into_iter().chain(env::var_os("OUT_DIR").map(Into::into)).collect())
}

/// Whether an allowlist names one of the files by its absolute path.
pub fn is_opted_in(options: &Settings, sources: &[PathBuf]) -> Result<bool> {
    let lists = Lists::load(&options.allowlists, &[])?;
    Ok(sources.iter().flat_map(path::absolute).any(|source| lists.allows_file(&source)))
}

/// A fetched package is compiled in its own folder, which must not pass for the project's root.
pub fn set_root(options: &mut Settings, out_folder: &Path) {
    options.root.get_or_insert_with(|| project_root(out_folder).unwrap_or(out_folder).into());
}

/// The value of [`Settings::dependencies`].
pub fn folder_list<'a>(
    cache: &Cache,
    folders: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<PathBuf> {
    let real = folders.into_iter().flat_map(|folder| folder.canonicalize());
    let list: Vec<_> = real.map(PathBuf::into_os_string).collect();
    kit::store(cache, "dependencies", "folders", list.join("\0".as_ref()).as_encoded_bytes())
}

/// The options for C sources, which are a dependency's if its build script compiles them.
pub fn adapt_to_build_script(
    cache: &Cache,
    options: &Settings,
    sources: &[PathBuf],
) -> Result<Settings> {
    let mut options = options.clone();
    if let (Some(package), Some(out_folder)) = (foreign_package(), env::var_os("OUT_DIR")) {
        set_root(&mut options, out_folder.as_ref());
        if !is_opted_in(&options, sources)? {
            options.dependencies = Some(folder_list(cache, &package)?);
        }
    }
    Ok(options)
}
