//! Looks functions up in a baseline without reading all of it.

use std::cmp::Ordering;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use memmap2::Mmap;
use metabol_map::FunctionKey;

use crate::{Entry, HEADER, VERSION, line};

#[derive(Debug)]
pub struct Baseline {
    path: PathBuf,
    text: Mmap,
    /// Where the line after the header starts.
    rows: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("cannot read the baseline {path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
    #[error("{path}:1: not a baseline: expected UTF-8 text that starts `{HEADER}{VERSION}`")]
    Header { path: PathBuf },
    #[error("{path}:1: the baseline has version {found}, but this metabol reads version {VERSION}")]
    Version { path: PathBuf, found: String },
    #[error("{path}:{line}: expected `KEY BODY DATE BLOCKS NAME`; run `metabol baseline` again")]
    Line { path: PathBuf, line: usize },
}

impl Baseline {
    pub fn open(path: impl AsRef<Path>) -> Result<Self, BaselineError> {
        let path = path.as_ref().to_owned();
        let text = match map(&path) {
            Ok(text) => text,
            Err(cause) => return Err(BaselineError::Io { path, cause }),
        };
        let content = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).trim_ascii_start();
        let header = content.lines().next().unwrap_or_default();
        match header.trim_ascii_end().strip_prefix(HEADER.as_bytes()) {
            None => Err(BaselineError::Header { path }),
            Some(version) if version != VERSION.as_bytes() => {
                Err(BaselineError::Version { path, found: version.to_str_lossy().into_owned() })
            }
            Some(_) => Ok(Baseline { rows: text.len() - content.len() + header.len(), path, text }),
        }
    }

    /// Like [`Self::try_lookup`], with a damaged line taken as no entry.
    pub fn lookup(&self, key: FunctionKey, body: u64) -> Option<Entry> {
        self.try_lookup(key, body).ok().flatten()
    }

    /// Fails if the search meets a damaged line, such as the marker of a merge conflict.
    pub fn try_lookup(&self, key: FunctionKey, body: u64) -> Result<Option<Entry>, BaselineError> {
        let (mut low, mut high) = (self.rows, self.text.len());
        while low < high {
            let middle = low + (high - low) / 2;
            let start = self.text[low..middle].rfind_byte(b'\n').map_or(low, |at| low + at + 1);
            let rest = self.text[start..high].trim_ascii_start();
            let Some(row) = rest.lines().next() else {
                high = start;
                continue;
            };
            let at = high - rest.len();
            match line::identity(row).ok_or_else(|| self.damaged(at))?.cmp(&(key, body)) {
                Ordering::Less => low = at + row.len(),
                Ordering::Greater => high = start,
                Ordering::Equal => {
                    return line::entry(row).map(Some).ok_or_else(|| self.damaged(at));
                }
            }
        }
        Ok(None)
    }

    fn damaged(&self, offset: usize) -> BaselineError {
        let line = self.text[..offset].find_iter("\n").count() + 1;
        BaselineError::Line { path: self.path.clone(), line }
    }
}

#[allow(unsafe_code)]
fn map(path: &Path) -> io::Result<Mmap> {
    let file = File::open(path)?;
    if file.metadata()?.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    // SAFETY: metabol and git replace a baseline with a new file, so the mapped one never changes.
    unsafe { Mmap::map(&file) }
}
