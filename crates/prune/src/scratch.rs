//! A copy of the project, in which a command can try a patch.
//!
//! Invariant: nothing is written outside the copy.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use metabol_settings::paths::resolve;
use object::{Object, ObjectSection, SectionFlags, SectionKind};

use crate::edit::Rewrite;
use crate::index::Index;
use crate::project::{Project, has_extension};

/// They may have been built with other options than the command's.
const PRODUCTS: &str = "o lo obj";

pub struct Scratch<'a> {
    folder: tempfile::TempDir,
    project: &'a Project,
    index: &'a Index,
    command: &'a str,
    binaries: Vec<PathBuf>,
    patched: Vec<usize>,
}

impl<'a> Scratch<'a> {
    pub fn new(
        project: &'a Project,
        index: &'a Index,
        binaries: Vec<PathBuf>,
        command: &'a str,
    ) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("metabol-prune-").tempdir()?;
        let this = Scratch { folder, project, index, command, binaries, patched: Vec::new() };
        let is_source =
            |path: &&PathBuf| !this.binaries.contains(path) && !has_extension(path, PRODUCTS);
        for path in project.files.iter().filter(is_source) {
            this.copy(path).with_context(|| format!("cannot copy {}", path.display()))?;
        }
        Ok(this)
    }

    fn twin(&self, path: &Path) -> Option<PathBuf> {
        Some(self.folder.path().join("project").join(path.strip_prefix(&self.project.root).ok()?))
    }

    fn copy(&self, path: &Path) -> Result<()> {
        let twin = self.twin(path).context("it is outside the project")?;
        fs::create_dir_all(twin.parent().unwrap_or(&twin))?;
        if path.is_symlink() {
            let target = resolve(&path.with_file_name(fs::read_link(path)?));
            return Ok(symlink(self.twin(&target).unwrap_or(target), twin)?);
        }
        fs::copy(path, &twin)?;
        Ok(File::open(twin)?.set_modified(path.metadata()?.modified()?)?)
    }

    /// Runs the command with just these files patched. Gives its output if it fails.
    pub fn failure(&mut self, rewrites: &BTreeMap<usize, Rewrite>) -> Result<Option<String>> {
        for id in self.patched.iter().chain(rewrites.keys()) {
            let file = &self.index.files[*id];
            let twin = self.twin(&file.path).context("a patched file is outside the project")?;
            let bytes = rewrites.get(id).map_or(&file.text.bytes, |rewrite| &rewrite.bytes);
            if fs::read(&twin)? != *bytes {
                // It may be read-only.
                fs::remove_file(&twin)?;
                fs::write(&twin, bytes)?;
            }
        }
        self.patched = rewrites.keys().copied().collect();
        let here = self.twin(&std::env::current_dir()?).or_else(|| self.twin(&self.project.root));
        let here = here.expect("the root has a twin");
        fs::create_dir_all(&here)?;
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(self.command).current_dir(here).stdin(Stdio::null());
        // Runs of the unpatched copy would count as evidence for the real build.
        shell.env("METABOL_DIR", self.folder.path().join("evidence"));
        let output = shell.output().context("cannot run sh")?;
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Ok((!output.status.success()).then(|| format!("{printed}{}", output.status)))
    }

    /// The bytes that the copy's binaries load from their files, if the command made them all.
    pub fn size(&self) -> Option<u64> {
        let size = |binary: &PathBuf| {
            let bytes = fs::read(self.twin(binary)?).ok()?;
            let file = object::File::parse(&*bytes).ok()?;
            let loaded = file.sections().filter(|section| match section.flags() {
                SectionFlags::Elf { .. } => section.address() != 0,
                _ => section.kind() != SectionKind::Debug,
            });
            Some(loaded.filter_map(|section| Some(section.file_range()?.1)).sum::<u64>())
        };
        self.binaries.iter().map(size).sum()
    }
}
