//! Why a file could not be used.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum EvidenceError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not an evidence file")]
    Foreign,
    #[error("it is empty: no run has recorded in it")]
    Unfinished,
    #[error("it is cut short")]
    Truncated,
    #[error("it is damaged")]
    Damaged,
    #[error("it has format version {0}, which this metabol does not read")]
    Version(u64),
    #[error("it disagrees with other evidence about the probes of a unit")]
    Conflict,
    #[error("it is larger than {0} bytes")]
    TooLarge(u64),
    #[error("it lies more than {0} folders deep")]
    TooDeep(usize),
    #[error("a run moved its evidence to {}: {}", .0.display(), .1)]
    LostForward(PathBuf, io::Error),
}

/// A file or folder that was left out, and why.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct SetAside {
    pub path: PathBuf,
    pub cause: EvidenceError,
}
