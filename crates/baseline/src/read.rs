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
    #[error(
        "{path}:1: not a baseline: expected UTF-8 text whose first line is `{HEADER}{VERSION}`"
    )]
    Header { path: PathBuf },
    #[error("{path}:1: the baseline has version {found}, but this metabol reads version {VERSION}")]
    Version { path: PathBuf, found: String },
    #[error("{path}:{line}: expected `KEY BODY DATE BLOCKS NAME`; run `metabol baseline` again")]
    Line { path: PathBuf, line: usize },
    #[error("{path}:{line}: this line is repeated or out of order; run `metabol baseline` again")]
    Order { path: PathBuf, line: usize },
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
        let version = header.trim_ascii_end().strip_prefix(HEADER.as_bytes());
        match version.filter(|version| version.iter().all(u8::is_ascii_digit)) {
            None => Err(BaselineError::Header { path }),
            Some(version) if version != VERSION.as_bytes() => {
                Err(BaselineError::Version { path, found: version.to_str_lossy().into_owned() })
            }
            Some(_) => Ok(Baseline { rows: text.len() - content.len() + header.len(), path, text }),
        }
    }

    /// A search that meets a damaged line finds nothing. [`Self::check`] names such a line.
    pub fn lookup(&self, key: FunctionKey, body: u64) -> Option<Entry> {
        let (mut low, mut high) = (self.rows, self.text.len());
        while low < high {
            let middle = low + (high - low) / 2;
            let start = self.text[low..middle].rfind_byte(b'\n').map_or(low, |at| low + at + 1);
            let rest = self.text[start..high].trim_ascii_start();
            let Some(row) = rest.lines().next() else {
                high = start;
                continue;
            };
            match line::identity(row)?.cmp(&(key, body)) {
                Ordering::Less => low = high - rest.len() + row.len(),
                Ordering::Greater => high = start,
                Ordering::Equal => return line::entry(row),
            }
        }
        None
    }

    /// Reads the whole file, and fails at the first line that is damaged or out of order.
    pub fn check(&self) -> Result<(), BaselineError> {
        let header_line = self.text[..self.rows].lines().count();
        let rows = self.text[self.rows..].lines().map(<[u8]>::trim_ascii).zip(header_line..);
        let mut previous = None;
        for (row, line) in rows.filter(|(row, _)| !row.is_empty()) {
            let identity = line::identity(row).filter(|_| line::entry(row).is_some());
            if identity.is_none() {
                return Err(BaselineError::Line { path: self.path.clone(), line });
            }
            if identity <= previous {
                return Err(BaselineError::Order { path: self.path.clone(), line });
            }
            previous = identity;
        }
        Ok(())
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
