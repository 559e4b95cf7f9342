//! Maps kept in the cache, one file for each build id, so that stripped binaries still report.
//!
//! A file is [`MAGIC`], which ends in a version, a [`Header`] in postcard's encoding, then the map
//! section as it was linked.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use metabol_evidence::BuildId;
use serde::{Deserialize, Serialize};

use crate::{Fault, ImageError, MapBytes, at, binary, map_file, sweep};

const MAGIC: &[u8] = b"metabol saved map 2\n";
/// Beside a map, a file with this extension says that a stripped binary was seen to need it.
pub(crate) const NEEDED: &str = "needed";
const MAX_ORIGINS: usize = 16;

/// One place where a build was linked. Paths are absolute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    #[serde(with = "any_path")]
    pub binary: PathBuf,
    /// Where the linker ran.
    #[serde(with = "any_path")]
    pub folder: PathBuf,
    /// The project root above that folder, or else the folder again.
    #[serde(with = "any_path")]
    pub root: PathBuf,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Header {
    pub has_runtime: bool,
    /// The link itself stripped the binary, so there may be no other copy of the map.
    pub sole_copy: bool,
    /// The latest first.
    pub origins: Vec<Origin>,
    /// The rest is the binary's own, for a report on a dSYM bundle alone.
    pub unit_table: Vec<u8>,
    pub is_library: bool,
    pub exports: Vec<Box<str>>,
}

pub(crate) struct Saved {
    pub path: PathBuf,
    pub header: Header,
    pub map: MapBytes,
}

/// Keeps the map of `unstripped` under the build id of `linked`. They are one file unless the link
/// strips. Files that have no map, and the test programs of configure scripts, are passed over.
pub fn save_map(unstripped: &Path, linked: &Path, link_folder: &Path) -> Result<(), ImageError> {
    save_map_with(&[], unstripped, linked, link_folder)
}

/// The map that a file from the linker holds, which may be empty.
pub fn linked_map(path: &Path) -> Result<Vec<u8>, ImageError> {
    Ok(binary::read(path)?.map.map_or(Vec::new(), |map| map.bytes().to_vec()))
}

/// As [`save_map`], with more frames ahead of the map's own.
pub fn save_map_with(
    frames: &[u8],
    unstripped: &Path,
    linked: &Path,
    link_folder: &Path,
) -> Result<(), ImageError> {
    if is_configure_probe(linked) || !linked.is_file() {
        return Ok(());
    }
    let binary = match binary::read(linked) {
        Err(ImageError { fault: Fault::NotBinary | Fault::NotLinked, .. }) => return Ok(()),
        binary => binary?,
    };
    let other = (unstripped != linked).then(|| binary::read(unstripped)).transpose()?;
    let full = other.as_ref().unwrap_or(&binary);
    let Some(map) = full.map.as_ref().filter(|_| !binary.unit_table.is_empty()) else {
        return Ok(());
    };

    let folder = link_folder.canonicalize().map_err(at(link_folder))?;
    let root = metabol_settings::paths::project_root(&folder).unwrap_or(&folder).to_owned();
    let origin = Origin { binary: linked.canonicalize().map_err(at(linked))?, folder, root };
    let maps = metabol_cache::maps_folder().map_err(at(linked))?;
    let path = maps.join(binary.build().to_string());
    let earlier = Saved::open(&path).into_iter().flat_map(|saved| saved.header.origins);
    let elsewhere = earlier.filter(|old| old.binary != origin.binary && old.binary.exists());
    let origins = [origin.clone()].into_iter().chain(elsewhere).take(MAX_ORIGINS).collect();
    let header = Header {
        has_runtime: full.has_runtime,
        sole_copy: binary.map.is_none(),
        origins,
        unit_table: binary.unit_table.clone(),
        is_library: binary.is_library,
        exports: binary.exports.clone(),
    };
    write(&path, &header, [frames, map.bytes()]).map_err(at(&path))?;
    sweep::now_and_then(&maps, binary.build(), map.bytes().len());
    Ok(())
}

pub(crate) fn find(build: BuildId) -> Option<Saved> {
    let folders = metabol_cache::existing_maps_folders();
    folders.iter().find_map(|folder| Saved::open(&folder.join(build.to_string())))
}

pub(crate) fn write(path: &Path, header: &Header, [frames, map]: [&[u8]; 2]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    let header = postcard::to_stdvec(header).map_err(io::Error::other)?;
    [MAGIC, &header, frames, map].iter().try_for_each(|part| file.write_all(part))?;
    file.persist(path)?;
    Ok(())
}

impl Saved {
    pub fn open(path: &Path) -> Option<Self> {
        let file = map_file(path).ok()?;
        let (header, map) = postcard::take_from_bytes(file.strip_prefix(MAGIC)?).ok()?;
        let range = file.len() - map.len()..file.len();
        Some(Saved { path: path.to_owned(), header, map: MapBytes::Mapped(file, range) })
    }

    /// The map and whether its binary has a runtime. From now on the map is never swept away.
    pub fn into_needed(self) -> (MapBytes, bool) {
        // A cache that cannot be written cannot be swept either.
        let _ = std::fs::write(self.path.with_extension(NEEDED), "");
        (self.map, self.header.has_runtime)
    }
}

/// By the names that Autoconf, CMake and Meson give them.
fn is_configure_probe(binary: &Path) -> bool {
    let is_scratch = |part: &[u8]| part == b"meson-private" || part.starts_with(b"cmTC_");
    binary.file_stem().is_some_and(|name| name == "conftest")
        || binary.iter().any(|part| is_scratch(part.as_bytes()))
}

/// Serde's own encoding of paths refuses those that are not UTF-8.
mod any_path {
    use super::*;

    pub fn serialize<S: serde::Serializer>(path: &Path, out: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().as_bytes().serialize(out)
    }

    pub fn deserialize<'a, D: serde::Deserializer<'a>>(input: D) -> Result<PathBuf, D::Error> {
        Ok(OsString::from_vec(Vec::deserialize(input)?).into())
    }
}
