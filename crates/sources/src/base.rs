//! Finds the folder from which each unit's paths start.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use metabol_map::SourceFile;
use metabol_settings::paths::normalize;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::disk::{Disk, Neighbourhood, path_of, split_climb};
use crate::{Request, Source, State};

/// How well a folder suits a unit. The first file with a relative path and a digest, which is as a
/// rule the one that was compiled, is the unit's anchor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    anchor_unchanged: bool,
    /// The file at the anchor's path is not some other unit's.
    anchor_unclaimed: bool,
    unchanged: usize,
    present: usize,
}

/// Returns each unit's files.
pub(crate) fn resolve(request: &Request<'_>, disk: &Disk) -> Vec<Vec<Source>> {
    let Request { units, folders } = request;
    let mut listed = FxHashSet::default();
    let above = folders.iter().flat_map(|folder| folder.ancestors());
    let near = folders.iter().map(PathBuf::as_path).chain(above);
    let near: Vec<&Path> = near.filter(|folder| listed.insert(*folder)).collect();
    let suits = |base: &Path, files: &[SourceFile]| {
        checkable(files).all(|file| disk.source(base, file).state == State::Unchanged)
    };
    let easy: Vec<Option<&Path>> = units
        .par_iter()
        .map(|files| near.iter().copied().find(|base| suits(base, files)))
        .collect();

    let hard = units.iter().zip(&easy).filter(|(_, base)| base.is_none());
    let wanted: FxHashSet<_> =
        hard.filter_map(|(files, _)| path_of(checkable(files).next()?).file_name()).collect();
    let around = if wanted.is_empty() {
        Neighbourhood::default()
    } else {
        Neighbourhood::walk(folders, &wanted)
    };
    let claimed: FxHashSet<u64> =
        units.iter().filter_map(|files| checkable(files).next()?.digest).collect();
    let search = |files: &[SourceFile]| {
        let farther = bases_in(&around, path_of(checkable(files).next()?));
        let bases = near.iter().map(|&base| base.to_owned()).chain(farther);
        let fits = bases.map(|base| (fit(&base, files, &claimed, disk), base));
        let fits = fits.filter(|(fit, _)| fit.anchor_unclaimed || fit.unchanged > 0);
        fits.min_by_key(|(fit, _)| Reverse(*fit)).map(|(_, base)| base)
    };
    let files = units.par_iter().zip(easy).map(|(files, easy)| {
        let base = easy.map(Path::to_owned).or_else(|| search(files)).unwrap_or_default();
        files.iter().map(|file| disk.source(&base, file)).collect()
    });
    files.collect()
}

fn checkable(files: &[SourceFile]) -> impl Iterator<Item = &SourceFile> {
    files.iter().filter(|file| file.digest.is_some() && path_of(file).is_relative())
}

fn fit(base: &Path, files: &[SourceFile], claimed: &FxHashSet<u64>, disk: &Disk) -> Fit {
    let mut fit =
        Fit { anchor_unchanged: false, anchor_unclaimed: false, unchanged: 0, present: 0 };
    for (at, file) in checkable(files).enumerate() {
        let state = disk.source(base, file).state;
        if at == 0 && state != State::Missing {
            let on_disk = disk.source(base, &SourceFile { digest: None, ..file.clone() }).digest;
            fit.anchor_unchanged = state == State::Unchanged;
            fit.anchor_unclaimed =
                fit.anchor_unchanged || on_disk.is_some_and(|digest| !claimed.contains(&digest));
        }
        fit.unchanged += usize::from(state == State::Unchanged);
        fit.present += usize::from(state != State::Missing);
    }
    fit
}

/// The folders from which `anchor` leads to a file, the nearest first.
fn bases_in(around: &Neighbourhood, anchor: &Path) -> Vec<PathBuf> {
    let (climb, rest) = split_climb(&normalize(anchor));
    let namesakes = rest.file_name().and_then(|name| around.files.get(name));
    let namesakes = namesakes.into_iter().flatten().filter(|file| file.ends_with(&rest));
    let mut bases = Vec::new();
    for top in namesakes.filter_map(|file| file.ancestors().nth(rest.components().count())) {
        if climb > 0 {
            let below = around.folders.range(top.to_owned()..);
            let below = below.take_while(|(folder, _)| folder.starts_with(top));
            let mut below: Vec<_> =
                below.filter(|(folder, _)| folder.ancestors().nth(climb) == Some(top)).collect();
            below.sort_unstable_by_key(|&(_, turn)| turn);
            bases.extend(below.into_iter().map(|(folder, _)| folder.clone()));
        }
        // The folder where the compiler ran may be gone.
        bases.push((0..climb).fold(top.to_owned(), |folder, _| folder.join("removed")));
    }
    bases
}
