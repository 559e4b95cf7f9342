//! Finds the source files that maps name, and checks that they are unchanged.
//!
//! A map's paths start from a folder that it does not name, so that builds are reproducible. Each
//! unit's folder is found by the digests of its files.
//!
//! Invariant: two files with different text never get the same number.

mod base;
mod disk;
mod numbering;

use std::io;
use std::path::PathBuf;

use metabol_map::{SourceFile, source_digest};

use crate::disk::Disk;

/// The units of one binary, each as its list of files, and where to look for those.
pub struct Request<'a> {
    pub units: Vec<&'a [SourceFile]>,
    /// Absolute folders, the likeliest first. Folders above and below them are tried too.
    pub folders: Vec<PathBuf>,
}

#[derive(Debug, Default)]
pub struct Sources {
    /// Sorted by path.
    pub files: Vec<Source>,
    /// For each unit of each request in turn, the index in `files` of each of its files.
    pub of_unit: Vec<Vec<u32>>,
    /// For each file, the first that is another version of it or, for a header, a copy of it.
    pub original: Vec<u32>,
}

/// One version of one file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Source {
    /// Absolute, unless neither the file nor its unit's folder was found.
    pub path: PathBuf,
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

pub fn locate(requests: &[Request<'_>]) -> Sources {
    let disk = Disk::default();
    numbering::number(requests.iter().flat_map(|request| base::resolve(request, &disk)).collect())
}

impl Source {
    /// The file's text, if it is the text that was compiled.
    pub fn read(&self) -> io::Result<Option<Vec<u8>>> {
        let text = disk::read_regular(&self.path)?;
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
