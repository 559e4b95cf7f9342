//! The folder in which a command builds: how it is configured, and what it holds.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use memchr::memmem;

use super::stand_ins::{KIND, options_key};
use crate::link::inspect::{self, Product};

/// A file in which a build system records its compiler.
struct Record {
    file: &'static str,
    /// What it holds if the project has a C or C++ compiler that `PATH` cannot replace.
    fixed_compiler: &'static [&'static str],
    remedy: &'static str,
}

const RECORDS: [Record; 3] = [
    Record {
        file: "CMakeCache.txt",
        fixed_compiler: &["\nCMAKE_C_FLAGS:", "\nCMAKE_CXX_FLAGS:"],
        remedy: "cmake --fresh",
    },
    Record {
        file: "meson-info/intro-targets.json",
        fixed_compiler: &["\"language\": \"c\"", "\"language\": \"cpp\""],
        remedy: "meson setup --wipe",
    },
    Record { file: "config.status", fixed_compiler: &["S[\"CC\"]=\"/"], remedy: "./configure" },
];
/// Each system's way of writing `metabol cc`, for folders that were set up by hand.
const BY_HAND: [&str; 3] = ["metabol cc ", "metabol;cc", "metabol\", \"cc\""];
const FOLDER_OPTIONS: [&str; 5] = ["--build", "--install", "--directory", "-B", "-C"];
/// Files past this many are not looked at. Those nearest the top come first.
const MAX_ENTRIES: usize = 200_000;

pub struct BuildFolder(PathBuf);

#[derive(Default)]
pub struct Products {
    pub has_instrumented: bool,
    pub plain: Vec<PathBuf>,
}

/// Whether the command is sure to go on with the compiler that its folder has.
pub fn keeps_configuration(command: &[OsString]) -> bool {
    let has = |words: &[&str]| command.iter().any(|word| words.iter().any(|it| word == it));
    is_one_of(command, &["cmake", "meson", "ninja"]) && !has(&["--fresh", "--wipe", "--preset"])
}

fn is_one_of(command: &[OsString], tools: &[&str]) -> bool {
    tools.iter().any(|tool| Path::new(&command[0]).ends_with(tool))
}

impl BuildFolder {
    pub fn of(command: &[OsString]) -> Self {
        let values = |option: &'static str| {
            command.iter().enumerate().filter_map(move |(index, word)| {
                Some(match word.as_bytes().strip_prefix(option.as_bytes())? {
                    [] => Path::new(command.get(index + 1)?),
                    [b'=', value @ ..] | value => Path::new(OsStr::from_bytes(value)),
                })
            })
        };
        // For make, -B takes no value.
        let is_cmake = is_one_of(command, &["cmake"]);
        let options = FOLDER_OPTIONS.into_iter().filter(|&option| is_cmake || option != "-B");
        let named =
            options.flat_map(values).find(|path| is_cmake && !path.exists() || path.is_dir());
        let configured = || command[1..].iter().map(Path::new).find(|path| is_configured(path));
        let is_setup = is_one_of(command, &["cmake", "meson"]);
        Self(named.or_else(|| configured().filter(|_| is_setup)).unwrap_or(".".as_ref()).into())
    }

    /// A configured folder heeds neither `$CC` nor new options.
    pub fn check_configuration(&self, options: &[OsString]) -> Result<()> {
        for Record { file, fixed_compiler, remedy } in RECORDS {
            let path = self.0.join(file);
            let Ok(text) = fs::read(&path) else { continue };
            let holds = |part: &str| memmem::find(&text, part.as_bytes()).is_some();
            let fault = if holds(KIND) {
                let is_same = options.is_empty() || holds(&format!("-{}/", options_key(options)));
                (!is_same).then_some("with other options")
            } else {
                let is_fixed = fixed_compiler.iter().copied().any(holds);
                (is_fixed && !BY_HAND.into_iter().any(holds)).then_some("without metabol")
            };
            ensure!(
                fault.is_none(),
                "{} was configured {}, and would stay so\nConfigure a new folder under \
                 `metabol build`, or this one again with `metabol build [OPTIONS] -- {remedy} ...`",
                path.display(),
                fault.unwrap_or_default()
            );
        }
        Ok(())
    }

    /// Leaves out hidden folders, and those of other builds, compiler checks, packages and caches.
    pub fn products(&self) -> Products {
        let (mut products, mut seen) = (Products::default(), 0);
        let mut folders = VecDeque::from([self.0.clone()]);
        while let Some(folder) = folders.pop_front().filter(|_| seen < MAX_ENTRIES) {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                seen += 1;
                let (path, Ok(file)) = (entry.path(), entry.metadata()) else { continue };
                if file.is_dir() && !is_foreign(&path) {
                    folders.push_back(path);
                } else if file.is_file() && may_be_product(&path, &file) {
                    match inspect::product(&path) {
                        Some(Product::Instrumented) => products.has_instrumented = true,
                        Some(Product::Plain) => products.plain.push(path),
                        None => {}
                    }
                }
            }
        }
        products
    }
}

fn is_configured(folder: &Path) -> bool {
    RECORDS.iter().any(|record| folder.join(record.file).is_file())
}

fn is_foreign(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().as_bytes();
    (name.starts_with(b".") && name != b".libs")
        || [&b"node_modules"[..], b"meson-private"].contains(&name)
        || ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeSystem.cmake", KIND]
            .iter()
            .any(|marker| folder.join(marker).exists())
        || is_configured(folder)
}

fn may_be_product(path: &Path, file: &fs::Metadata) -> bool {
    file.permissions().mode() & 0o100 != 0
        || path
            .extension()
            .is_some_and(|extension| ["o", "a", "so"].iter().any(|it| extension == *it))
}
