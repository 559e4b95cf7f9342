//! Which clang a build gets, and which compilers' names it answers to.

use std::env::{self, consts::ARCH};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use metabol_cache::Cache;

use super::is_stand_in;
use crate::compiler::{self, ADVICE, Compiler};
use crate::{ccache, kit};

const PREFERRED: [&str; 6] = ["clang", "clang-22", "clang-23", "clang-21", "clang-20", "clang-19"];

/// What `$CC` or `$CXX` stands for.
pub struct Choice {
    /// A wrapper such as ccache, if any, then the compiler by its absolute path.
    pub program: Vec<OsString>,
    pub arguments: Vec<OsString>,
}

/// The clang that a build gets: that of `$CC`, or else the first on `PATH` that can run the pass.
/// With it comes its major version.
pub fn chosen_compiler() -> Result<(PathBuf, u32)> {
    let cache = Cache::open()?;
    let path = Choice::for_c(&cache)?.compiler().to_owned();
    let major = Compiler::identify(&cache, path.as_os_str(), &[])?.major;
    Ok((path, major))
}

impl Choice {
    pub fn for_c(cache: &Cache) -> Result<Self> {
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
    pub fn from_variable(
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

    pub fn for_cxx(&self) -> Vec<OsString> {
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
    pub fn name(&self) -> String {
        let is_driver_mode = self.program.last().is_some_and(|word| word == "--driver-mode=g++");
        if is_driver_mode { "clang++".into() } else { file_name(self.compiler().as_os_str()) }
    }
}

/// ccache's masquerade would look the name up again and find our script, so it is spelled out.
pub fn program(name: &OsStr) -> Result<Vec<OsString>> {
    let real = path::absolute(compiler::locate(name)?)?;
    let first = compiler::path().map(|folder| folder.join(name)).find(|file| file.is_file());
    let wrapper = first.filter(|file| ccache::is_masquerade(file)).map(fs::canonicalize);
    Ok(wrapper.transpose()?.into_iter().chain([real]).map(OsString::from).collect())
}

fn check(cache: &Cache, program: &[OsString]) -> Result<()> {
    kit::plugin(cache, &Compiler::identify(cache, &program[program.len() - 1], &[])?).map(drop)
}

/// The usual names, and those on `PATH` that add a version or this machine's target.
pub fn compiler_names() -> impl Iterator<Item = String> {
    let entries = compiler::path().flat_map(fs::read_dir).flatten().flatten();
    let found = entries.filter_map(|entry| entry.file_name().into_string().ok());
    let is_clang = |name: &str| matches!(without_version(name), "clang" | "clang++");
    let usual = ["cc", "c++", "gcc", "g++", "clang", "clang++"].map(String::from);
    found.filter(move |name| is_gcc(name) || is_clang(name)).chain(usual)
}

/// A cross compiler does not count, as clang in its place would build for the wrong machine.
pub fn is_gcc(name: &str) -> bool {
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
