//! The repository, and the units that were compiled from it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use metabol_image::Image;
use metabol_map::Entry;
use metabol_report::Report;
use metabol_settings::flags::restore;
use metabol_settings::paths::project_root;
use metabol_sources::State;
use rustc_hash::FxHashSet;

const MAX_FILES: usize = 2_000_000;
const COMPILED: &str = "c C cc cp cpp CPP cxx c++ m M mm";
/// Files that make a folder a build folder, which names the project by its absolute path.
const BUILD_MARKERS: [&str; 2] = ["CMakeCache.txt", "meson-private"];

pub struct Project {
    /// Where the patch's paths start.
    pub root: PathBuf,
    pub units: Vec<Unit>,
    /// Files and links under the root, without those that git ignores and without build folders.
    pub files: FxHashSet<PathBuf>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub source: PathBuf,
    pub flags: Vec<String>,
}

pub fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|it| extensions.split(' ').any(|known| it == known))
}

pub fn is_compiled_alone(path: &Path) -> bool {
    has_extension(path, COMPILED)
}

impl Project {
    pub fn find(report: &Report) -> Result<Self> {
        let here = env::current_dir().context("cannot find the current folder")?;
        let mut units = units(report, &here)?;
        units.sort();
        units.dedup();
        ensure!(
            !units.is_empty(),
            "found no C, C++ or Objective-C source as it was compiled by `metabol cc`; \
             check out the revision that was built, or name its folder with --root"
        );
        let root = root(&units, &here).to_owned();
        let files = list(&root)?;
        Ok(Project { root, units, files })
    }

    pub fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}

fn units(report: &Report, here: &Path) -> Result<Vec<Unit>> {
    let mut compiled = report.compiled_files();
    let mut units = Vec::new();
    for image in &report.images {
        let working = working_folders(image, here);
        for frame in image.frames()? {
            if let Entry::Unit(unit) = image.decode(&frame)? {
                let source = compiled.next().expect("the report has a row for each unit");
                if source.state == State::Unchanged && !unit.flags.is_empty() {
                    let flags = restore(&unit.flags, &source.path, &working);
                    units.push(Unit { source: source.path.clone(), flags });
                }
            }
        }
    }
    Ok(units)
}

fn working_folders(image: &Image, here: &Path) -> Vec<PathBuf> {
    let beside = image.path.canonicalize().ok().and_then(|path| Some(path.parent()?.to_owned()));
    let links = image.origins.iter().map(|origin| origin.folder.clone());
    beside.into_iter().chain(links).chain([here.to_owned()]).collect()
}

fn root<'p>(units: &'p [Unit], here: &'p Path) -> &'p Path {
    let repository = |path: &'p Path| {
        path.ancestors().find(|folder| folder.join(".git").exists()).or_else(|| project_root(path))
    };
    let holds_some = |folder: &&Path| units.iter().any(|unit| unit.source.starts_with(folder));
    let holds_all = |folder: &&Path| units.iter().all(|unit| unit.source.starts_with(folder));
    let known = repository(here).filter(holds_some);
    known
        .or_else(|| units.iter().find_map(|unit| repository(&unit.source)))
        .or(Some(here).filter(holds_some))
        .or_else(|| units[0].source.ancestors().skip(1).find(holds_all))
        .unwrap_or(here)
}

fn list(root: &Path) -> Result<FxHashSet<PathBuf>> {
    let ignored = ignored(root)?;
    let (mut files, mut pending) = (FxHashSet::default(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        let entries = fs::read_dir(&folder);
        for entry in entries.with_context(|| format!("cannot list {}", folder.display()))? {
            let entry = entry?;
            let (path, kind) = (entry.path(), entry.file_type()?);
            if entry.file_name() == ".git" || ignored.contains(&path) {
                continue;
            }
            if kind.is_file() || kind.is_symlink() {
                files.insert(path);
            } else if kind.is_dir() && !BUILD_MARKERS.iter().any(|it| path.join(it).exists()) {
                pending.push(path);
            }
        }
        ensure!(files.len() <= MAX_FILES, "{} holds more than {MAX_FILES} files", root.display());
    }
    Ok(files)
}

fn ignored(root: &Path) -> Result<FxHashSet<PathBuf>> {
    if !root.join(".git").exists() {
        return Ok(FxHashSet::default());
    }
    let mut git = Command::new("git");
    git.args(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    let output = git.current_dir(root).output().context("cannot run git")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git cannot list {}: {}", root.display(), complaint.trim());
    let paths = output.stdout.split(|&byte| byte == 0).filter(|path| !path.is_empty());
    Ok(paths.map(|path| root.join(OsStr::from_bytes(path))).collect())
}
