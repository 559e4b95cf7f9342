//! Where a project starts, and how its paths are spelled. The launcher, the pass and the readers
//! must agree on both.

use std::path::{Component, Path, PathBuf};

pub const CONFIG_FILE: &str = "metabol.toml";

/// The nearest folder, from `path` up, that holds `metabol.toml` or `.git`.
pub fn project_root(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| is_project_root(folder))
}

pub fn is_project_root(folder: &Path) -> bool {
    [CONFIG_FILE, ".git"].iter().any(|marker| folder.join(marker).exists())
}

/// Takes out `.` and `..` without looking at the disk.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            Component::ParentDir if normal.has_root() => {}
            Component::CurDir => {}
            _ => normal.push(component),
        }
    }
    normal
}

/// The one name of a file, given an absolute path. The file need not exist.
pub fn resolve(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| normalize(path))
}

#[test]
fn dots_go_unless_they_climb_out_of_a_relative_path() {
    for (path, normal) in [("/a/./b/../c", "/a/c"), ("/../a", "/a"), ("./a/../../b", "../b")] {
        assert_eq!(normalize(Path::new(path)).as_os_str(), normal);
    }
}
