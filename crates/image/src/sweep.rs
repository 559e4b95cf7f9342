//! Keeps the folder of saved maps from growing with every rebuild.
//!
//! Invariant: a map stays if its binary is still where it was linked, if this machine has evidence
//! for it, or if a report has needed it. Others go only once they exceed the budget.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use metabol_evidence::BuildId;

use crate::binary;
use crate::saved::{NEEDED, Origin, Saved};

const BUDGET: u64 = 2 << 30;
/// Small maps count as this much, which bounds their number.
const LEAST_SIZE: u64 = 256 << 10;
/// A sweep lists the folder, so it runs after about one link in this many, and after large ones.
const ONE_IN: u8 = 32;
const LARGE: usize = 8 << 20;

pub(crate) fn now_and_then(folder: &Path, build: BuildId, size: usize) {
    if size >= LARGE || build.0[15].is_multiple_of(ONE_IN) {
        sweep(folder, BUDGET, |builds| {
            let gathered = metabol_evidence::gather(&metabol_evidence::search_paths(), builds);
            gathered.evidence.into_keys().collect()
        });
    }
}

fn sweep(folder: &Path, budget: u64, with_evidence: impl FnOnce(&[BuildId]) -> BTreeSet<BuildId>) {
    let listed = fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let build =
            BuildId(u128::from_str_radix(entry.file_name().to_str()?, 16).ok()?.to_be_bytes());
        let file = entry.metadata().ok()?;
        Some((build, entry.path(), file.len().max(LEAST_SIZE), file.modified().ok()?))
    });
    let maps: Vec<_> = listed.collect();
    if maps.iter().map(|(_, _, size, _)| size).sum::<u64>() <= budget {
        return;
    }
    let ran = with_evidence(&maps.iter().map(|&(build, ..)| build).collect::<Vec<_>>());
    let spare = maps.into_iter().filter_map(|(build, path, size, saved_at)| {
        let header = Saved::open(&path)?.header;
        let is_there =
            |origin: &Origin| binary::read(&origin.binary).is_ok_and(|it| it.build() == build);
        let is_needed = ran.contains(&build)
            || path.with_extension(NEEDED).exists()
            || header.origins.iter().any(is_there);
        (!is_needed).then_some((header.sole_copy, saved_at, size, path))
    });
    // Sole copies are the last to go, and otherwise the newest.
    let mut spare: Vec<_> = spare.collect();
    spare.sort_unstable();
    let mut kept = 0;
    for (_, _, size, path) in spare.iter().rev() {
        kept += size;
        if kept > budget {
            // Another link may be sweeping too.
            let _ = fs::remove_file(path);
        }
    }
}

#[test]
fn only_the_oldest_maps_that_nothing_needs_are_dropped() {
    use std::time::{Duration, UNIX_EPOCH};

    let folder = tempfile::tempdir().unwrap();
    let build = |age: u8| BuildId([age; 16]);
    let path = |age: u8| folder.path().join(build(age).to_string());
    for age in 0..7 {
        let header =
            crate::saved::Header { has_runtime: true, sole_copy: age == 4, ..Default::default() };
        crate::saved::write(&path(age), &header, [b"", b"map"]).unwrap();
        let saved_at = UNIX_EPOCH + Duration::from_secs(100 - u64::from(age));
        fs::File::open(path(age)).unwrap().set_modified(saved_at).unwrap();
    }
    Saved::open(&path(5)).unwrap().into_needed();
    sweep(folder.path(), 2 * LEAST_SIZE, |_| [build(6)].into());
    assert_eq!((0..7).filter(|&age| path(age).exists()).collect::<Vec<_>>(), [0, 4, 5, 6]);
}
