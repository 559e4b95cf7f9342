//! Where processes may have written.

use std::path::{Path, PathBuf};
use std::{env, fs};

use metabol_abi::{DEFAULT_FOLDER_PREFIX, FOLDER_VARIABLE};

/// `$METABOL_DIR`, this user's default folder, and every other default folder that can be read,
/// those of services with a private `/var/tmp` included.
pub fn search_paths() -> Vec<PathBuf> {
    let mut paths = own_folders();
    for folder in default_folders(Path::new(DEFAULT_FOLDER_PREFIX)) {
        if !paths.contains(&folder) {
            paths.push(folder);
        }
    }
    paths
}

/// Where this user's processes write. These folders exist only once something has run.
pub(crate) fn own_folders() -> Vec<PathBuf> {
    let named = env::var_os(FOLDER_VARIABLE).filter(|value| !value.is_empty()).map(PathBuf::from);
    let default = format!("{DEFAULT_FOLDER_PREFIX}{}", rustix::process::geteuid().as_raw());
    named.into_iter().chain([default.into()]).collect()
}

fn default_folders(prefix: &Path) -> Vec<PathBuf> {
    let (Some(root), Some(stem)) = (prefix.parent(), prefix.file_name().and_then(|it| it.to_str()))
    else {
        return Vec::new();
    };
    let is_default =
        |name: &str| name.strip_prefix(stem).is_some_and(|id| id.parse::<u32>().is_ok());
    let private = subfolders(root, |name| name.starts_with("systemd-private-"));
    let roots = [root.to_owned()].into_iter().chain(private.iter().map(|it| it.join("tmp")));
    let folders = roots.flat_map(|root| subfolders(&root, is_default));
    folders.filter(|folder| fs::read_dir(folder).is_ok()).collect()
}

/// Symbolic links are left out, as the runtime does not write through them.
fn subfolders(parent: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .filter(|entry| entry.file_name().to_str().is_some_and(&wanted))
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect();
    folders.sort();
    folders
}

#[test]
fn default_folders_of_other_users_and_of_services_are_found() {
    let root = tempfile::tempdir().unwrap();
    let found = ["metabol-0", "metabol-33", "systemd-private-1-web.service-x/tmp/metabol-33"]
        .map(|name| root.path().join(name));
    for folder in found.iter().chain(&[root.path().join("metabol-notes")]) {
        fs::create_dir_all(folder).unwrap();
    }
    std::os::unix::fs::symlink("/", root.path().join("metabol-7")).unwrap();
    assert_eq!(default_folders(&root.path().join("metabol-")), found);
}
