//! Decides which functions are watched, from allowlists and ignorelists.
//!
//! A list is in clang's special-case-list format, read as SanitizerCoverage reads it, or is a plain
//! list of function names. An ignorelist outranks an allowlist.

mod glob;
mod names;
mod parse;
mod rules;

use std::cell::LazyCell;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use metabol_names::Name;

pub use crate::glob::Glob;
use crate::parse::List;

const MAX_LIST_BYTES: u64 = 1 << 30;

/// A function that may be watched. Each slice holds the spellings of one path: as the compiler saw
/// it, relative to the project's root, and absolute.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    pub symbol: &'a str,
    /// Where the function is defined.
    pub file: &'a [&'a Path],
    /// The file being compiled.
    pub unit_file: &'a [&'a Path],
}

/// The default watches everything.
#[derive(Debug, Default)]
pub struct Lists {
    allow: Option<List>,
    ignore: List,
}

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error("cannot read the list {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{}:{line}: {reason}", path.display())]
    Malformed { path: PathBuf, line: usize, reason: String },
    #[error("the allowlist {} names no file or function, so nothing would be watched", path.display())]
    Empty { path: PathBuf },
}

impl Lists {
    pub fn load(allow: &[PathBuf], ignore: &[PathBuf]) -> Result<Self, ListError> {
        let allow = match (allow.first(), load(allow)?) {
            (None, _) => None,
            (Some(path), list) if list.is_empty() => {
                return Err(ListError::Empty { path: path.clone() });
            }
            (_, list) => Some(list),
        };
        Ok(Self { allow, ignore: load(ignore)? })
    }

    /// Whether a `src:` entry of an allowlist matches the path.
    pub fn allows_file(&self, path: &Path) -> bool {
        self.allow.as_ref().is_some_and(|list| list.files.listed.last_for_file(&[path]).is_some())
    }

    pub fn watches(&self, candidate: &Candidate) -> bool {
        let name = LazyCell::new(|| metabol_names::demangle(candidate.symbol));
        let name = || &*name;
        self.allow.as_ref().is_none_or(|list| allows(list, candidate, &name))
            && !ignores(&self.ignore, candidate, &name)
    }
}

fn allows<'a>(list: &List, candidate: &Candidate, name: &impl Fn() -> &'a Name) -> bool {
    let (files, functions) = (&list.files.listed, &list.functions.listed);
    let in_file =
        || files.last_for_file(candidate.file).or(files.last_for_file(candidate.unit_file));
    // Clang wants both kinds of entry, and selects nothing given one. Nobody means that.
    let by_patterns = !(files.is_empty() && functions.is_empty())
        && (files.is_empty() || in_file().is_some())
        && (functions.is_empty() || functions.last_for_function(candidate.symbol, name).is_some());
    by_patterns || list.names.contains(candidate.symbol, name)
}

fn ignores<'a>(list: &List, candidate: &Candidate, name: &impl Fn() -> &'a Name) -> bool {
    list.files.holds(|patterns| patterns.last_for_file(candidate.file))
        || list.functions.holds(|patterns| patterns.last_for_function(candidate.symbol, name))
        || list.names.contains(candidate.symbol, name)
}

fn load(paths: &[PathBuf]) -> Result<List, ListError> {
    let mut list = List::default();
    for path in paths {
        let text =
            read(path).map_err(|cause| ListError::Unreadable { path: path.clone(), cause })?;
        list.add(&text).map_err(|(line, reason)| ListError::Malformed {
            path: path.clone(),
            line,
            reason,
        })?;
    }
    Ok(list)
}

fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_LIST_BYTES).read_to_end(&mut bytes)? as u64 == MAX_LIST_BYTES {
        return Err(io::Error::other("it is over the limit of 1 GiB"));
    }
    if bytes.contains(&0) {
        return Err(io::Error::other("it holds NUL bytes; save it as UTF-8 text, not UTF-16"));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests;
