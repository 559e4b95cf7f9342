//! The file system, as far as the search needs it.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use metabol_map::{SourceFile, source_digest};
use metabol_settings::paths::{is_project_root, normalize};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Remap, Source, State, remap};

/// The most folders that one search lists.
const MAX_FOLDERS: usize = 50_000;
/// Recursive builds compile in the siblings and cousins of the folder where they link.
const MAX_LEVELS_UP: usize = 3;

/// Reads each file once, however many units include it.
#[derive(Default)]
pub(crate) struct Disk {
    /// For each path tried, the file's real path and digest.
    seen: Mutex<FxHashMap<PathBuf, Option<(PathBuf, u64)>>>,
    remaps: Vec<Remap>,
    /// The files that a rule led to, to which no rule may apply again.
    remapped: Mutex<FxHashSet<PathBuf>>,
}

/// The result of a walk around some folders.
#[derive(Default)]
pub(crate) struct Neighbourhood {
    /// Each folder with its turn in the walk, which reaches nearer ones first.
    pub folders: BTreeMap<PathBuf, usize>,
    /// The files that have each wanted name.
    pub files: FxHashMap<OsString, Vec<PathBuf>>,
}

impl Disk {
    pub fn new(remaps: &[Remap]) -> Self {
        Disk { remaps: remaps.to_vec(), ..Disk::default() }
    }

    /// What `file` is if its path starts from `base`.
    pub fn source(&self, base: &Path, file: &SourceFile) -> Source {
        let plain = self.source_at(base.join(path_of(file)), file);
        if plain.state == State::Unchanged {
            return plain;
        }
        let in_map = Some(normalize(path_of(file))).filter(|path| path.is_relative());
        let in_map = in_map.and_then(|path| Some(base.join(remap::apply(&self.remaps, &path)?)));
        let whole = || std::path::absolute(remap::apply(&self.remaps, &plain.path)?).ok();
        let moved = in_map.or_else(whole).map(|path| self.source_at(path, file));
        let Some(moved) = moved.filter(|moved| moved.state < plain.state) else { return plain };
        self.remapped.lock().expect("no thread panics with the lock").insert(moved.path.clone());
        moved
    }

    pub fn was_remapped(&self, path: &Path) -> bool {
        self.remapped.lock().expect("no thread panics with the lock").contains(path)
    }

    fn source_at(&self, joined: PathBuf, file: &SourceFile) -> Source {
        // Without `..`, the path still works once a build folder is gone.
        let tidy = normalize(&joined);
        match self.find(joined).or_else(|| self.find(tidy.clone())) {
            Some((path, found)) => {
                let digest = file.digest.unwrap_or(found);
                let state = if digest == found { State::Unchanged } else { State::Changed };
                Source { path, on_disk: None, state, digest: Some(digest) }
            }
            None => {
                Source { path: tidy, on_disk: None, state: State::Missing, digest: file.digest }
            }
        }
    }

    fn find(&self, path: PathBuf) -> Option<(PathBuf, u64)> {
        let seen = || self.seen.lock().expect("no thread panics with the lock");
        if path.is_relative() {
            return None;
        }
        if let Some(known) = seen().get(&path) {
            return known.clone();
        }
        let text = read_regular(&path).ok();
        let found = text.and_then(|text| Some((path.canonicalize().ok()?, source_digest(&text))));
        seen().insert(path, found.clone());
        found
    }
}

impl Neighbourhood {
    /// Walks down from each start, and from a few levels above it. It stays inside a project, and
    /// out of hidden folders, symbolic links and folders that everybody shares.
    pub fn walk(starts: &[PathBuf], wanted: &FxHashSet<&OsStr>) -> Self {
        let mut found = Neighbourhood::default();
        let mut pending: VecDeque<_> =
            starts.iter().map(|start| (start.clone(), MAX_LEVELS_UP)).collect();
        while let Some((folder, levels_up)) = pending.pop_front() {
            let turn = found.folders.len();
            if turn == MAX_FOLDERS || found.folders.contains_key(&folder) {
                continue;
            }
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                let name = entry.file_name();
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    if !name.as_encoded_bytes().starts_with(b".") {
                        pending.push_back((entry.path(), 0));
                    }
                } else if wanted.contains(name.as_os_str()) {
                    found.files.entry(name).or_default().push(entry.path());
                }
            }
            if levels_up > 0 && !is_project_root(&folder) {
                let parent = folder.parent().filter(|parent| !is_shared(parent));
                pending.extend(parent.map(|parent| (parent.to_owned(), levels_up - 1)));
            }
            found.folders.insert(folder, turn);
        }
        found
    }
}

/// The root, or a folder such as `/tmp`.
fn is_shared(folder: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    folder.parent().is_none()
        || folder.metadata().is_ok_and(|it| it.permissions().mode() & STICKY != 0)
}

/// A map may name `/dev/stdin`, which must not be read.
pub(crate) fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    if path.metadata()?.is_file() { fs::read(path) } else { Err(io::Error::other("not a file")) }
}

pub(crate) fn path_of(file: &SourceFile) -> &Path {
    Path::new(<OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(&file.path))
}

/// Splits a tidy path into the number of its leading `..` and the rest.
pub(crate) fn split_climb(path: &Path) -> (usize, PathBuf) {
    let climb = path.components().take_while(|part| *part == Component::ParentDir).count();
    (climb, path.components().skip(climb).collect())
}
