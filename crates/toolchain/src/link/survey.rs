//! Finds the project's files among a link's inputs, and lists those that skipped the pass.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use metabol_map::PlainInput;

use super::inspect;
use super::line::{Input, LinkerLine};
use crate::compiler::Compiler;

const SYSTEM_FOLDERS: &str = "lib lib32 lib64 usr/lib usr/lib32 usr/lib64 usr/local/lib \
                              usr/local/lib64";

/// Inputs that cannot be found or read are left for the linker to complain of.
pub fn plain_inputs(compiler: &Compiler, line: &LinkerLine) -> Vec<PlainInput> {
    let mut folders = line.folders.clone();
    folders.extend(env::var_os("LIBRARY_PATH").iter().flat_map(env::split_paths));
    let system = system_folders(compiler);
    let (mut seen, mut plain) = (HashSet::new(), line.known_plain.clone());
    for input in &line.inputs {
        let path = match input {
            Input::File(path) => Some(path.clone()),
            Input::Library { name, only_static } => find_library(&folders, name, *only_static),
        };
        let Some(path) = path else { continue };
        let Ok(real) = fs::canonicalize(&path) else { continue };
        if !system.iter().any(|folder| real.starts_with(folder)) && seen.insert(real) {
            inspect::file(&path, &mut plain);
        }
    }
    plain.sort_by(|a, b| (&a.name, a.only_c).cmp(&(&b.name, b.only_c)));
    plain.dedup();
    plain
}

/// A project that is built inside such a folder is still a project.
fn system_folders(compiler: &Compiler) -> Vec<PathBuf> {
    let here = env::current_dir().unwrap_or_default();
    let roots = [Some(Path::new("/")), compiler.sysroot.as_deref()].into_iter().flatten();
    roots
        .flat_map(|root| SYSTEM_FOLDERS.split(' ').map(|folder| root.join(folder)))
        .chain([compiler.prefix().join("lib/clang")])
        .filter_map(|folder| fs::canonicalize(folder).ok())
        .filter(|folder| !here.starts_with(folder))
        .collect()
}

fn find_library(folders: &[PathBuf], name: &OsStr, only_static: bool) -> Option<PathBuf> {
    let with = |suffix: &str| OsString::from_iter(["lib".as_ref(), name, suffix.as_ref()]);
    let files = match name.as_bytes().strip_prefix(b":") {
        Some(file) => vec![OsStr::from_bytes(file).to_owned()],
        None if only_static => vec![with(".a")],
        None => vec![with(".so"), with(".a")],
    };
    let mut paths = folders.iter().flat_map(|folder| files.iter().map(|file| folder.join(file)));
    paths.find(|path| path.is_file())
}
