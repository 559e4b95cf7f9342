//! Finds the source files that maps name, and checks that they are unchanged.
//!
//! A map's paths start from a folder that it does not name, so that builds are reproducible. Each
//! unit's folder is found by the digests of its files.
//!
//! Invariant: two files with different text never get the same number.

mod base;
mod disk;
mod numbering;
mod remap;

use std::io;
use std::path::PathBuf;

use metabol_map::{SourceFile, source_digest};

use crate::disk::Disk;
pub use crate::remap::Remap;

/// The units of one binary, each as its list of files, and where to look for those.
pub struct Request<'a> {
    pub units: Vec<&'a [SourceFile]>,
    /// Absolute folders, the likeliest first. Folders above and below them are tried too.
    pub folders: Vec<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Sources {
    /// Sorted by their paths on disk.
    pub files: Vec<Source>,
    /// For each unit of each request in turn, the index in `files` of each of its files.
    pub of_unit: Vec<Vec<u32>>,
    /// For each file, the first that is another version of it or, for a header, a copy of it.
    pub original: Vec<u32>,
}

/// One version of one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Source {
    /// Absolute, unless neither the file nor its unit's folder was found, or a [`Remap`] says otherwise.
    pub path: PathBuf,
    /// Where the file is, if a [`Remap`] has given it another path.
    pub on_disk: Option<PathBuf>,
    pub state: State,
    pub digest: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum State {
    Unchanged,
    /// The file at its path is not the one that was compiled.
    Changed,
    Missing,
}

pub fn locate(requests: &[Request<'_>], remaps: &[Remap]) -> Sources {
    let disk = Disk::new(remaps);
    let units = requests.iter().flat_map(|request| base::resolve(request, &disk));
    let mut sources = numbering::number(units.collect());
    for file in sources.files.iter_mut().filter(|file| !disk.was_remapped(&file.path)) {
        let renamed = remap::apply(remaps, &file.path);
        file.on_disk = renamed.map(|path| std::mem::replace(&mut file.path, path));
    }
    sources
}

/// Numbers the files of these units without a look at the disk, where they are not to be expected.
pub fn all_missing<'a>(units: impl Iterator<Item = &'a [SourceFile]>) -> Sources {
    let missing = |file: &SourceFile| Source {
        path: disk::path_of(file).to_owned(),
        on_disk: None,
        state: State::Missing,
        digest: file.digest,
    };
    numbering::number(units.map(|files| files.iter().map(missing).collect()).collect())
}

impl Source {
    /// The file's text, if it is the text that was compiled.
    pub fn read(&self) -> io::Result<Option<Vec<u8>>> {
        let text = disk::read_regular(self.on_disk.as_ref().unwrap_or(&self.path))?;
        Ok(self.digest.is_none_or(|digest| digest == source_digest(&text)).then_some(text))
    }
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            State::Unchanged => "unchanged",
            State::Changed => "changed",
            State::Missing => "missing",
        }
    }
}

#[cfg(test)]
mod tests;
