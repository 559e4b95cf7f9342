//! A folder of scripts that bear the names of compilers and call the launcher.
//!
//! Invariant: a script needs nothing from the environment, so a build folder that records its path
//! stays instrumented under a later plain `make` or `ninja`.

use std::collections::BTreeMap;
use std::env::{self, consts::ARCH};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use metabol_cache::{Cache, key};

use crate::compile::joined;
use crate::compiler::{self, ADVICE, Compiler};
use crate::{ccache, kit, response};

/// The cache's folder for them, by which they are known in `PATH` and in a build's own files.
pub const KIND: &str = "metabol-stand-ins";
/// The script that takes the compiler as its first argument.
const LAUNCHER: &str = "metabol-launcher";
const PREFERRED: [&str; 6] = ["clang", "clang-22", "clang-23", "clang-21", "clang-20", "clang-19"];

pub struct StandIns {
    folder: PathBuf,
    c: Choice,
    cxx: Choice,
}

/// What `$CC` or `$CXX` stands for.
struct Choice {
    /// A wrapper such as ccache, if any, then the compiler by its absolute path.
    program: Vec<OsString>,
    arguments: Vec<OsString>,
}

/// The clang that a build gets: that of `$CC`, or else the first on `PATH` that can run the pass.
/// With it comes its major version.
pub fn chosen_compiler() -> Result<(PathBuf, u32)> {
    let cache = Cache::open()?;
    let path = Choice::for_c(&cache)?.compiler().to_owned();
    let major = Compiler::identify(&cache, path.as_os_str(), &[])?.major;
    Ok((path, major))
}

pub fn is_stand_in(path: &Path) -> bool {
    path.iter().any(|part| part == KIND)
}

/// It ends the name of the folder, so that a build's own files show what options it has.
pub fn options_key(options: &[OsString]) -> String {
    key(&[&response::join(options)])[..8].into()
}

impl StandIns {
    pub fn prepare(cache: &Cache, options: &[OsString], config: Option<&Path>) -> Result<Self> {
        let c = Choice::for_c(cache)?;
        let cxx = Choice::from_variable(cache, "CXX", |_| Ok(c.for_cxx()))?;
        let mut launcher = vec![env::current_exe()?.into(), "cc".into()];
        launcher.extend_from_slice(options);
        if !options.iter().any(|option| option.as_bytes().starts_with(b"--config=")) {
            launcher.extend(config.map(|file| joined("--config=", file)));
        }
        let script = |prelude: &str, program: &[OsString]| {
            let words = launcher.iter().chain(program).flat_map(|word| quoted(word)).collect();
            [format!("#!/bin/sh\n{prelude}exec").into_bytes(), words, b" \"$@\"\n".into()].concat()
        };
        let mut scripts = BTreeMap::new();
        for name in compiler_names() {
            let program = match (is_gcc(&name) || !name.contains('-'), name.contains("++")) {
                (true, false) => c.program.clone(),
                (true, true) => cxx.program.clone(),
                (false, _) => match program(name.as_ref()) {
                    Ok(program) => program,
                    Err(_) => continue,
                },
            };
            scripts.insert(name, script("", &program));
        }
        for choice in [&cxx, &c] {
            scripts.insert(choice.name(), script("", &choice.program));
        }
        let pass_on = "case $1 in \"${0%/*}\"/*) exec \"$@\"; esac\n";
        scripts.insert(LAUNCHER.into(), script(pass_on, &[]));

        let names: Vec<_> = scripts.keys().map(String::as_str).collect();
        let parts = scripts.iter().flat_map(|(name, text)| [name.as_bytes(), text]);
        let key = format!("{}-{}", &key(&Vec::from_iter(parts))[..16], options_key(options));
        let folder = cache.files(KIND, &key, &names, |folder| {
            scripts.iter().try_for_each(|(name, text)| {
                fs::write(folder.join(name), text)?;
                fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755))
            })
        })?;
        Ok(Self { folder, c, cxx })
    }

    pub fn environment(&self) -> Result<Vec<(String, OsString)>> {
        let path = env::join_paths([self.folder.clone()].into_iter().chain(compiler::path()));
        let path = path.with_context(|| format!("cannot put {} on PATH", self.folder.display()))?;
        let launcher = OsString::from(self.folder.join(LAUNCHER));
        let mut variables = vec![("PATH".into(), path), ("RUSTC_WRAPPER".into(), launcher.clone())];
        // Make and configure split `$CC` at spaces, and then only `PATH` can name the script.
        let has_space = self.folder.as_os_str().as_bytes().contains(&b' ');
        let folder = if has_space { Path::new("") } else { &self.folder };
        for (variable, language, choice) in [
            ("CC", "C", &self.c),
            ("CXX", "CXX", &self.cxx),
            ("OBJC", "OBJC", &self.c),
            ("OBJCXX", "OBJCXX", &self.cxx),
        ] {
            let words = [&[folder.join(choice.name()).into()], &choice.arguments[..]].concat();
            variables.push((variable.into(), words.join(OsStr::new(" "))));
            // These reach a compiler that a toolchain file or a preset names by its path.
            for step in ["COMPILER", "LINKER"] {
                let variable = format!("CMAKE_{language}_{step}_LAUNCHER");
                if env::var_os(&variable).is_none() {
                    variables.push((variable, launcher.clone()));
                }
            }
        }
        Ok(variables)
    }
}

impl Choice {
    fn for_c(cache: &Cache) -> Result<Self> {
        Self::from_variable(cache, "CC", |cache| {
            let mut fault = anyhow!("cannot find clang\n{ADVICE}");
            for program in PREFERRED.iter().filter_map(|name| program(name.as_ref()).ok()) {
                match check(cache, &program) {
                    Ok(()) => return Ok(program),
                    Err(error) => fault = error,
                }
            }
            Err(fault)
        })
    }

    /// A variable that is unset, or names this machine's gcc, gets the `default` compiler.
    fn from_variable(
        cache: &Cache,
        variable: &str,
        default: impl FnOnce(&Cache) -> Result<Vec<OsString>>,
    ) -> Result<Self> {
        let value = env::var_os(variable).unwrap_or_default();
        let words = value.as_bytes().split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let mut words = words.map(|word| OsStr::from_bytes(word).to_owned()).peekable();
        if words.next_if(|word| Path::new(word).ends_with("metabol")).is_some() {
            words.next_if(|word| word == "cc");
            let has_options = words.peek().is_some_and(|word| word.as_bytes().starts_with(b"-"));
            ensure!(
                !has_options,
                "${variable} has options for metabol; give them to `metabol build`"
            );
        }
        let wrapper = words.next_if(|word| ccache::is_wrapper(word));
        let mut program = match words.next().filter(|name| !is_gcc(&file_name(name))) {
            None => default(cache)?,
            Some(name) => {
                let is_ours = is_stand_in(name.as_ref());
                let name = if is_ours { file_name(&name).into() } else { name };
                let usable = program(&name).and_then(|it| check(cache, &it).map(|()| it));
                usable.with_context(|| format!("cannot use ${variable}"))?
            }
        };
        if program.len() == 1 {
            program.splice(..0, wrapper);
        }
        Ok(Self { program, arguments: words.collect() })
    }

    fn for_cxx(&self) -> Vec<OsString> {
        let sibling = self.compiler().with_file_name(self.name().replacen("clang", "clang++", 1));
        let mut program = self.program.clone();
        if sibling.is_file() && sibling != self.compiler() {
            program.pop();
            program.push(sibling.into());
        } else {
            program.push("--driver-mode=g++".into());
        }
        program
    }

    fn compiler(&self) -> &Path {
        let word = self.program.iter().find(|word| !ccache::is_wrapper(word));
        Path::new(word.expect("a program has a compiler"))
    }

    /// CMake finds `llvm-ar-22` and its kin by the compiler's name, so the script keeps that.
    fn name(&self) -> String {
        let is_driver_mode = self.program.last().is_some_and(|word| word == "--driver-mode=g++");
        if is_driver_mode { "clang++".into() } else { file_name(self.compiler().as_os_str()) }
    }
}

/// ccache's masquerade would look the name up again and find our script, so it is spelled out.
fn program(name: &OsStr) -> Result<Vec<OsString>> {
    let real = path::absolute(compiler::locate(name)?)?;
    let first = compiler::path().map(|folder| folder.join(name)).find(|file| file.is_file());
    let wrapper = first.filter(|file| ccache::is_masquerade(file)).map(fs::canonicalize);
    Ok(wrapper.transpose()?.into_iter().chain([real]).map(OsString::from).collect())
}

fn check(cache: &Cache, program: &[OsString]) -> Result<()> {
    kit::plugin(cache, &Compiler::identify(cache, &program[program.len() - 1], &[])?).map(drop)
}

/// The usual names, and those on `PATH` that add a version or this machine's target.
fn compiler_names() -> impl Iterator<Item = String> {
    let entries = compiler::path().flat_map(fs::read_dir).flatten().flatten();
    let found = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let is_clang = |name: &str| matches!(without_version(name), "clang" | "clang++");
    let usual = ["cc", "c++", "gcc", "g++", "clang", "clang++"].map(String::from);
    found.filter(move |name| is_gcc(name) || is_clang(name)).chain(usual)
}

/// A cross compiler does not count, as clang in its place would build for the wrong machine.
fn is_gcc(name: &str) -> bool {
    let name = without_version(name);
    let own_target = name.strip_prefix(ARCH).and_then(|rest| {
        ["-linux-gnu-", "-pc-linux-gnu-", "-redhat-linux-"]
            .iter()
            .find_map(|it| rest.strip_prefix(it))
    });
    matches!(own_target.unwrap_or(name), "cc" | "c++" | "gcc" | "g++")
}

fn without_version(name: &str) -> &str {
    let versioned = name.rsplit_once('-').filter(|(_, version)| version.parse::<u32>().is_ok());
    versioned.map_or(name, |(stem, _)| stem)
}

fn file_name(program: &OsStr) -> String {
    Path::new(program).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// A space, then the word as the shell takes it literally.
fn quoted(word: &OsStr) -> Vec<u8> {
    let pieces: Vec<_> = word.as_bytes().split(|&byte| byte == b'\'').collect();
    [b" '", &pieces.join(&br"'\''"[..])[..], b"'"].concat()
}
