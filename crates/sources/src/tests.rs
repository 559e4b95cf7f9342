use std::fs;

use super::*;

/// Files are a path and a text. Returns each unit's files as `PATH STATE`, and how many are distinct.
fn located(
    on_disk: &[(&str, &str)],
    start: &str,
    units: &[&[(&str, &str)]],
) -> (Vec<String>, usize) {
    let scratch = tempfile::tempdir().unwrap();
    let top = scratch.path().canonicalize().unwrap();
    fs::create_dir_all(top.join(start)).unwrap();
    for (path, text) in on_disk {
        fs::create_dir_all(top.join(path).parent().unwrap()).unwrap();
        fs::write(top.join(path), text).unwrap();
    }
    let in_map = |&(path, text): &(&str, &str)| SourceFile {
        path: path.into(),
        digest: Some(source_digest(text.as_bytes())),
    };
    let units: Vec<Vec<_>> = units.iter().map(|files| files.iter().map(in_map).collect()).collect();
    let units = units.iter().map(Vec::as_slice).collect();
    let sources = locate(&[Request { units, folders: vec![top.join(start)] }], &[]);
    let describe = |&file: &u32| {
        let Source { path, state, .. } = &sources.files[file as usize];
        format!("{} {}", path.strip_prefix(&top).unwrap_or(path).display(), state.as_str())
    };
    (sources.of_unit.iter().flatten().map(describe).collect(), sources.files.len())
}

#[test]
fn namesakes_in_two_folders_are_told_apart_by_their_text() {
    let units: &[&[_]] = &[&[("util.c", "b")], &[("util.c", "a")]];
    let (files, _) = located(&[("a/util.c", "a"), ("b/util.c", "b")], "app", units);
    assert_eq!(files, ["b/util.c unchanged", "a/util.c unchanged"]);
    let (files, _) = located(&[("a/util.c", "a"), ("b/util.c", "edited")], "a", units);
    assert_eq!(files, ["b/util.c changed", "a/util.c unchanged"]);
    let (files, _) = located(&[], "app", units);
    assert_ne!(files[0], files[1]);
}

#[test]
fn one_header_by_two_paths_is_one_file() {
    let units: &[&[_]] =
        &[&[("a.c", "a"), ("../inc/a.h", "h")], &[("main.c", "m"), ("inc/a.h", "h")]];
    let (files, distinct) =
        located(&[("lib/a.c", "a"), ("main.c", "m"), ("inc/a.h", "h")], "", units);
    assert_eq!((files[1].as_str(), distinct), ("inc/a.h unchanged", 3));
    let (files, distinct) =
        located(&[("lib/a.c", "a"), ("main.c", "m"), ("inc/a.h", "new")], "", units);
    assert_eq!((files[1].as_str(), distinct), ("inc/a.h changed", 3));
    let (files, distinct) = located(&[], "", units);
    assert_eq!((&files[1], distinct), (&files[3], 3));
}

#[test]
fn a_build_folder_is_found_or_done_without() {
    let unit: &[_] = &[("../src/a.c", "a"), ("config.h", "c")];
    let (files, _) = located(&[("src/a.c", "a"), ("out/config.h", "c")], "", &[unit]);
    assert_eq!(files, ["src/a.c unchanged", "out/config.h unchanged"]);
    let (files, _) = located(&[("src/a.c", "a")], "", &[&[("../../src/a.c", "a")]]);
    assert_eq!(files, ["src/a.c unchanged"]);
}

#[test]
fn line_ends_are_no_change_and_another_checkout_is_no_substitute() {
    let (files, _) = located(&[("a.c", "\u{feff}a\r\n")], "", &[&[("a.c", "a\n")]]);
    assert_eq!(files, ["a.c unchanged"]);
    let checkouts = [("new/.git/HEAD", ""), ("new/a.c", "edited"), ("old/a.c", "a")];
    assert_eq!(located(&checkouts, "new", &[&[("a.c", "a")]]).0, ["new/a.c changed"]);
}
