//! The files behind a module's line numbers: which are the project's, and what they say.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use metabol_llvm::{File, Instruction, Module};
use metabol_map::{FileId, Line, SourceFile, source_digest};
use metabol_settings::Settings;
use metabol_settings::paths::{project_root, resolve};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rust;

/// The file that was compiled.
pub const COMPILED: FileId = FileId(0);

const SYSTEM_FOLDERS: [&str; 3] = ["/usr/include", "/usr/local/include", "/usr/lib"];
/// How far above a function's name its specifiers are looked for.
const SPECIFIER_LINES: u32 = 4;

pub struct Sources<'m> {
    pub is_rust: bool,
    dependencies: FxHashSet<PathBuf>,
    working_folder: PathBuf,
    root: PathBuf,
    system_folders: Vec<PathBuf>,
    prefix_maps: Vec<(PathBuf, PathBuf)>,
    ids: FxHashMap<File<'m>, Option<FileId>>,
    files: Vec<Source>,
}

struct Source {
    as_given: PathBuf,
    absolute: PathBuf,
    in_map: PathBuf,
    text: Option<Vec<u8>>,
    line_starts: Vec<usize>,
}

impl<'m> Sources<'m> {
    pub fn new(module: &'m Module, settings: &Settings) -> Result<Self> {
        let working_folder = std::env::current_dir().unwrap_or_default();
        let as_given = path(module.source_file_name());
        let compiled = resolve(&working_folder.join(as_given));
        let root =
            settings.root.as_deref().or_else(|| project_root(&compiled)).unwrap_or(&working_folder);
        let system_folders = SYSTEM_FOLDERS
            .iter()
            .map(Path::new)
            .chain(settings.system_folders.iter().map(PathBuf::as_path));
        let dependencies = settings.dependencies.as_ref().map(std::fs::read).transpose();
        let dependencies = dependencies.context("cannot read the list of dependencies")?;
        let dependencies = dependencies.iter().flat_map(|list| list.split_str("\0"));
        let mut sources = Sources {
            is_rust: rust::made(module),
            dependencies: dependencies.map(|folder| path(folder).to_owned()).collect(),
            root: resolve(&working_folder.join(root)),
            system_folders: system_folders
                .map(resolve)
                .filter(|folder| !compiled.starts_with(folder))
                .collect(),
            prefix_maps: settings.prefix_maps.clone(),
            working_folder,
            ids: FxHashMap::default(),
            files: Vec::new(),
        };
        sources.add(as_given, compiled);
        Ok(sources)
    }

    /// `None` for a file of the toolchain or the system.
    pub fn project_file(&mut self, file: File<'m>) -> Option<FileId> {
        if let Some(&id) = self.ids.get(&file) {
            return id;
        }
        let absolute = self.locate(&path(file.directory()).join(path(file.name())));
        let is_system = self.system_folders.iter().any(|folder| absolute.starts_with(folder))
            || absolute.ancestors().any(|folder| self.dependencies.contains(folder))
            || self.is_rust && rust::is_standard_library(&absolute);
        let id = (!is_system).then(|| self.add(path(file.name()), absolute));
        self.ids.insert(file, id);
        id
    }

    pub fn line_of(&mut self, instruction: Instruction<'m>) -> Option<Line> {
        let location = instruction.location().filter(|location| location.line() != 0)?;
        Some(Line { file: self.project_file(location.file()?)?, number: location.line() })
    }

    /// Undoes `-ffile-prefix-map`, which rewrites the paths in line tables.
    fn locate(&self, recorded: &Path) -> PathBuf {
        let unmapped = self.prefix_maps.iter().rev().filter_map(|(real, shown)| {
            Some(self.working_folder.join(real).join(recorded.strip_prefix(shown).ok()?))
        });
        let real = unmapped.into_iter().find(|candidate| candidate.exists());
        resolve(&real.unwrap_or_else(|| self.working_folder.join(recorded)))
    }

    fn add(&mut self, as_given: &Path, absolute: PathBuf) -> FileId {
        if let Some(known) = self.files.iter().position(|source| source.absolute == absolute) {
            return FileId(known as u32);
        }
        // Reading a pipe or a terminal would take input that is not ours.
        let text = absolute.is_file().then(|| std::fs::read(&absolute).ok()).flatten();
        let line_ends = text.iter().flat_map(|text| text.find_iter("\n"));
        let in_map = match absolute.strip_prefix(&self.root) {
            Ok(inside) => inside.to_owned(),
            // A path that was relative stays so, or two build folders would give different objects.
            Err(_) if as_given.is_relative() && !self.is_rust => {
                pathdiff::diff_paths(&absolute, &self.root).unwrap_or(absolute.clone())
            }
            Err(_) => absolute.clone(),
        };
        let line_starts = std::iter::once(0).chain(line_ends.map(|end| end + 1)).collect();
        self.files.push(Source {
            as_given: as_given.to_owned(),
            absolute,
            in_map,
            text,
            line_starts,
        });
        FileId(self.files.len() as u32 - 1)
    }

    /// The ways that a list may name the file.
    pub fn spellings(&self, file: FileId) -> [&Path; 3] {
        let Source { as_given, absolute, in_map, .. } = &self.files[file.0 as usize];
        [as_given, in_map, absolute]
    }

    pub fn line_text(&self, line: Line) -> Option<&[u8]> {
        let source = &self.files[line.file.0 as usize];
        let start = *source.line_starts.get(line.number.checked_sub(1)? as usize)?;
        source.text.as_ref()?[start..].lines().next()
    }

    /// Whether the compiler may do the work of the function named on this line by itself. IR does
    /// not record that.
    pub fn may_be_evaluated(&self, symbol: &str, place: Line) -> bool {
        if self.is_rust {
            !rust::runs_only_when_called(symbol, self.line_text(place).unwrap_or_default())
        } else if symbol.starts_with('$') {
            self.has_specifier(place, &["@_transparent", "@inline(__always)", "@inline(always)"])
        } else {
            // Macros such as `FMT_CONSTEXPR` count too.
            symbol.starts_with('_') && self.has_specifier(place, &["constexpr"])
        }
    }

    fn has_specifier(&self, place: Line, specifiers: &[&str]) -> bool {
        let earlier = (1..=SPECIFIER_LINES)
            .map_while(|back| {
                self.line_text(Line { number: place.number.checked_sub(back)?, ..place })
            })
            .filter(|text| !text.trim_ascii_start().starts_with(b"//"))
            .take_while(|text| !matches!(text.trim_ascii_end().last(), Some(b';' | b'{' | b'}')));
        // A defaulted comparison is `constexpr` without saying so.
        let is_comparison = |text: &[u8]| {
            text.contains_str("= default") && ["==", "<=>"].iter().any(|it| text.contains_str(it))
        };
        self.line_text(place).is_some_and(is_comparison)
            || self.line_text(place).into_iter().chain(earlier).any(|text| {
                let text = text.to_ascii_lowercase().replace("if constexpr", "");
                specifiers.iter().any(|it| text.contains_str(it))
            })
    }

    /// Whether a file that is not the project's here may be elsewhere, as with `-isystem` in one
    /// target and `-I` in another.
    pub fn may_be_project(file: File<'_>) -> bool {
        !SYSTEM_FOLDERS.iter().any(|folder| path(file.name()).starts_with(folder))
    }

    pub fn portable_flags(&self, flags: &[String]) -> Vec<String> {
        let compiled = &self.files[COMPILED.0 as usize].absolute;
        metabol_settings::flags::portable(flags, compiled, &self.working_folder, &self.root)
    }

    pub fn into_files(self) -> Vec<SourceFile> {
        let describe = |source: Source| SourceFile {
            path: source.in_map.as_os_str().as_bytes().into(),
            digest: source.text.as_deref().map(source_digest),
        };
        self.files.into_iter().map(describe).collect()
    }
}

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
