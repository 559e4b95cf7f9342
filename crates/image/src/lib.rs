//! Reads instrumented binaries, and keeps the maps of those that get stripped.
//!
//! Invariant: an [`Image`] has the map of every unit in its binary, and of that very build.

mod binary;
mod bundle;
mod dsym;
mod elf;
mod mach_o;
mod saved;
mod sizes;
mod sweep;

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use bundle::BundleError;
use memmap2::Mmap;
use metabol_evidence::BuildId;
use metabol_map::{Frame, MapError, UnitId};
pub use saved::{Origin, linked_map, save_map, save_map_with};

use crate::binary::Binary;
pub use crate::dsym::add_maps_to_dsym;
pub use crate::mach_o::slices;

/// A linked executable or shared library, with its map.
pub struct Image {
    pub path: PathBuf,
    pub build: BuildId,
    pub is_library: bool,
    pub has_runtime: bool,
    /// The functions of a library that the loader may bind to another binary's copy.
    pub exports: Vec<Box<str>>,
    /// Each unit's id and number of probes.
    pub units: Vec<(UnitId, u32)>,
    /// Where this build was linked, as far as the cache knows.
    pub origins: Vec<Origin>,
    map: MapBytes,
}

/// The bytes of a map section.
enum MapBytes {
    Mapped(Mmap, Range<usize>),
    Unpacked(Vec<u8>),
    /// A bundle has no binary beside it to read sizes from.
    Bundled {
        map: Vec<u8>,
        function_sizes: Vec<(metabol_map::SymbolHash, u32)>,
    },
}

#[derive(Debug, thiserror::Error)]
#[error("{path}: {fault}")]
pub struct ImageError {
    pub path: PathBuf,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not an ELF or Mach-O executable or shared library")]
    NotBinary,
    #[error("this is a script; name the binary that it starts (libtool keeps it in .libs)")]
    Script,
    #[error("this file is not linked yet; name the executable or shared library that holds it")]
    NotLinked,
    #[error("the binary is damaged: {0}")]
    Damaged(#[from] object::Error),
    #[error("the binary is not instrumented; build it with CC=\"metabol cc clang-22\"")]
    NotInstrumented,
    #[error("the table of units is damaged, or comes from another version of metabol")]
    UnitTable,
    #[error(
        "the binary is stripped, and the cache has no map for it; name an unstripped copy of this \
         build or its dSYM bundle with --map, or report as the user who linked it"
    )]
    Stripped,
    #[error("the binary is stripped, and no file named with --map is an unstripped copy of it")]
    WrongMap,
    #[error(
        "neither the dSYM bundle nor the cache has the map of this build; run `metabol dsym` on the \
         bundle as the user who linked it"
    )]
    NoMapForDsym,
    #[error("not a dSYM bundle")]
    NotDsym,
    #[error(
        "the map lacks {0} of the binary's objects; they were stripped of debug sections before \
         the link"
    )]
    PartlyStripped(usize),
    #[error(transparent)]
    Map(#[from] MapError),
}

impl Image {
    /// If the binary is stripped, its map comes from one of `unstripped` or from the cache. Of a
    /// fat file this is the first processor's image.
    pub fn open(path: &Path, unstripped: &[PathBuf]) -> Result<Self, ImageError> {
        Self::new(binary::read(path)?, path, unstripped)
    }

    /// One image for each processor in the file. Any path may name a dSYM bundle.
    pub fn open_all(path: &Path, unstripped: &[PathBuf]) -> Result<Vec<Self>, ImageError> {
        binary::read_all(path)?.into_iter().map(|it| Self::new(it, path, unstripped)).collect()
    }

    fn new(binary: Binary, path: &Path, unstripped: &[PathBuf]) -> Result<Self, ImageError> {
        let mut binary = binary.with_saved_facts(path)?;
        let units = binary.units().map_err(at(path))?;
        let build = binary.build();
        let saved = saved::find(build);
        let origins = saved.as_ref().map(|saved| saved.header.origins.clone()).unwrap_or_default();
        let own = binary.map.take().map(|map| (map, binary.has_runtime));
        let (map, has_runtime) = match own {
            Some(own) => own,
            None => named_copy(&binary, &units, unstripped)?
                .or_else(|| saved.map(saved::Saved::into_needed))
                .ok_or(if unstripped.is_empty() { Fault::Stripped } else { Fault::WrongMap })
                .map_err(at(path))?,
        };
        let lacking = map.lacking(&units).map_err(at(path))?;
        if lacking > 0 {
            return Err(at(path)(Fault::PartlyStripped(lacking)));
        }
        let Binary { is_library, exports, .. } = binary;
        Ok(Image {
            path: path.to_owned(),
            build,
            is_library,
            has_runtime,
            exports,
            units,
            origins,
            map,
        })
    }

    /// The frames of the map, each once.
    pub fn frames(&self) -> Result<Vec<Frame<'_>>, ImageError> {
        let mut frames = metabol_map::frames(self.map.bytes()).map_err(at(&self.path))?;
        frames.sort_unstable_by_key(|frame| frame.id);
        frames.dedup_by_key(|frame| frame.id);
        Ok(frames)
    }

    /// The record of the final link, which is the map's first frame.
    pub fn link_record(&self) -> Option<metabol_map::Link> {
        match metabol_map::frames(self.map.bytes()).ok()?.first()?.decode().ok()? {
            metabol_map::Entry::Link(link) => Some(link),
            metabol_map::Entry::Unit(_) => None,
        }
    }

    pub fn decode(&self, frame: &Frame<'_>) -> Result<metabol_map::Entry, ImageError> {
        frame.decode().map_err(at(&self.path))
    }
}

/// A separate debug file has no unit table, so a copy is known by its map and the linker's build id.
fn named_copy(
    binary: &Binary,
    units: &[(UnitId, u32)],
    paths: &[PathBuf],
) -> Result<Option<(MapBytes, bool)>, ImageError> {
    for path in paths {
        let is_same = |copy: &Binary| copy.linker_build_id == binary.linker_build_id;
        let Some(copy) = binary::read_all(path)?.into_iter().find(is_same) else { continue };
        let copy = copy.with_saved_facts(path)?;
        let Some(map) = copy.map else { continue };
        if map.lacking(units).map_err(at(path))? == 0 {
            return Ok(Some((map, copy.has_runtime)));
        }
    }
    Ok(None)
}

impl MapBytes {
    fn bytes(&self) -> &[u8] {
        match self {
            MapBytes::Mapped(file, range) => &file[range.clone()],
            MapBytes::Unpacked(bytes) | MapBytes::Bundled { map: bytes, .. } => bytes,
        }
    }

    /// How many of `units` it does not describe.
    fn lacking(&self, units: &[(UnitId, u32)]) -> Result<usize, MapError> {
        let ids: BTreeSet<_> =
            metabol_map::frames(self.bytes())?.iter().map(|frame| frame.id).collect();
        Ok(units.iter().filter(|(id, _)| !ids.contains(id)).count())
    }
}

fn at<F: Into<Fault>>(path: &Path) -> impl Fn(F) -> ImageError {
    move |fault| ImageError { path: path.to_owned(), fault: fault.into() }
}

#[allow(unsafe_code)]
fn map_file(path: &Path) -> io::Result<Mmap> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    // SAFETY: linkers and the cache replace a file with a new one, so the mapped one never changes.
    unsafe { Mmap::map(&File::open(path)?) }
}
