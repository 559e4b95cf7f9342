//! dSYM bundles, which teams archive with each release, as a lasting home for saved maps.

use std::fs;
use std::path::{Path, PathBuf};

use crate::binary::{self, Binary};
use crate::saved::{Header, Saved};
use crate::{Fault, ImageError, at};

const DEBUG_FILES: &str = "Contents/Resources/DWARF";
const MAPS: &str = "Contents/Resources/metabol";

/// The debug file of a bundle. Any other path stands for itself.
pub(crate) fn debug_file(path: &Path) -> PathBuf {
    let mut files = files_in(&path.join(DEBUG_FILES));
    // The Finder leaves hidden files.
    let is_shown = |file: &PathBuf| !file_name(file).starts_with('.');
    files.find(is_shown).unwrap_or_else(|| path.to_owned())
}

impl Binary {
    /// A debug file, read from `path`, becomes the binary that it describes, with the map.
    pub(crate) fn with_saved_facts(self, path: &Path) -> Result<Binary, ImageError> {
        if !self.is_debug_file {
            return Ok(self);
        }
        let Saved { header, map, .. } =
            find(path, &self).ok_or(Fault::NoMapForDsym).map_err(at(path))?;
        let Header { has_runtime, unit_table, is_library, exports, .. } = header;
        Ok(Binary { unit_table, is_library, has_runtime, exports, map: Some(map), ..self })
    }
}

fn find(path: &Path, debug: &Binary) -> Option<Saved> {
    // A build id starts with half of the UUID.
    let start = &debug.build().to_string()[..16];
    let in_bundle = debug_file(path).ancestors().nth(4).map(|bundle| bundle.join(MAPS));
    let folders = in_bundle.into_iter().chain(metabol_cache::existing_maps_folders());
    let files = folders.flat_map(|folder| files_in(&folder));
    files.filter(|file| file_name(file).starts_with(start)).find_map(|file| Saved::open(&file))
}

/// Copies the map of each of a bundle's processors into it, from the cache.
pub fn add_maps_to_dsym(bundle: &Path) -> Result<(), ImageError> {
    let slices = binary::read_all(bundle)?;
    if !bundle.is_dir() || !slices.iter().all(|slice| slice.is_debug_file) {
        return Err(at(bundle)(Fault::NotDsym));
    }
    for slice in slices {
        let saved = find(bundle, &slice).ok_or(Fault::NoMapForDsym).map_err(at(bundle))?;
        let (from, folder) = (&saved.path, bundle.join(MAPS));
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        let bytes = fs::read(from).map_err(at(from))?;
        metabol_cache::write_atomically(&folder.join(file_name(from)), &bytes)
            .map_err(at(bundle))?;
    }
    Ok(())
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
