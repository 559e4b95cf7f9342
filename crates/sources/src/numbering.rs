//! Gives each file one number, by whatever paths its units reached it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::disk::split_climb;
use crate::{Source, Sources, State};

pub(crate) fn number(units: Vec<Vec<Source>>) -> Sources {
    let distinct: FxHashSet<&Source> = units.iter().flatten().collect();
    let meant = join_missing(distinct.into_iter().collect());
    let mut files: Vec<&Source> = meant.values().copied().collect();
    files.sort_unstable();
    files.dedup();
    let index = |file: &Source| files.partition_point(|other| *other < meant[file]) as u32;
    let of_unit: Vec<Vec<u32>> =
        units.iter().map(|unit| unit.iter().map(index).collect()).collect();
    let mut files: Vec<Source> = files.into_iter().cloned().collect();
    set_namesakes_apart(&mut files);
    let compiled = of_unit.iter().filter_map(|unit| unit.first().copied()).collect();
    Sources { original: originals(&files, &compiled), files, of_unit }
}

fn content(file: &Source) -> (Option<&OsStr>, Option<u64>) {
    (file.path.file_name(), file.digest)
}

/// Takes a missing file for another that has its text, if one's path can be the end of the other's.
fn join_missing(mut files: Vec<&Source>) -> FxHashMap<&Source, &Source> {
    let tail = |file: &Source| split_climb(&file.path).1;
    files.sort_by_cached_key(|&file| {
        (content(file), file.state, std::cmp::Reverse(tail(file).components().count()), file)
    });
    let mut meant = FxHashMap::default();
    for alike in files.chunk_by(|left, right| content(left) == content(right)) {
        let mut kept: Vec<&Source> = Vec::new();
        for &file in alike {
            let lost = (file.state == State::Missing).then(|| tail(file));
            let twin = lost
                .and_then(|lost| kept.iter().copied().find(|other| other.path.ends_with(&lost)));
            meant.insert(file, twin.unwrap_or(file));
            kept.extend(twin.is_none().then_some(file));
        }
    }
    meant
}

/// Missing files that have one path and different text each get a folder named for their digest.
fn set_namesakes_apart(files: &mut [Source]) {
    for namesakes in files.chunk_by_mut(|left, right| left.path == right.path) {
        if namesakes.len() > 1 && namesakes[0].state == State::Missing {
            for file in namesakes {
                let folder = format!("{:016x}", file.digest.unwrap_or_default());
                let name: PathBuf = file.path.file_name().unwrap_or_default().into();
                file.path = file.path.with_file_name(Path::new(&folder).join(name));
            }
        }
    }
}

/// Builds copy headers into an `include` folder, and code that ran in the copy is the original's.
fn originals(files: &[Source], compiled: &FxHashSet<u32>) -> Vec<u32> {
    let mut headers = FxHashMap::default();
    let mut original: Vec<u32> = Vec::with_capacity(files.len());
    for (file, at) in files.iter().zip(0..) {
        let is_version = at > 0 && files[at as usize - 1].path == file.path;
        let first = if is_version { original[at as usize - 1] } else { at };
        let is_header = !compiled.contains(&at) && file.digest.is_some();
        original.push(if is_header {
            *headers.entry(content(file)).or_insert(first)
        } else {
            first
        });
    }
    original
}
