//! Finds out which clang a command is, and what it targets. It is asked once, and again only when
//! its files change.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use metabol_cache::{Cache, file_stamp, key};
use serde::{Deserialize, Serialize};

use crate::{ccache, launch, response};

pub const SUPPORTED: RangeInclusive<u32> = 19..=23;
const FORMAT: &[u8] = b"1";
pub const ADVICE: &str = "metabol needs clang 19 to 23 from LLVM. On Debian or Ubuntu, run \
                      `apt install clang-22 llvm-22-dev`, then use CC=\"metabol cc clang-22\"";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Compiler {
    /// The first line of `--version`.
    pub version: String,
    pub major: u32,
    /// The real clang, behind any links and wrappers.
    pub executable: PathBuf,
    pub executable_stamp: String,
    pub target: String,
    pub sysroot: Option<PathBuf>,
    pub include_folders: Vec<PathBuf>,
}

impl Compiler {
    /// `toolchain_words` are the options that bear on the target and the folders.
    pub fn identify(cache: &Cache, name: &OsStr, toolchain_words: &[OsString]) -> Result<Self> {
        let program = locate(name)?;
        let stamp = file_stamp(&program)?;
        // A wrapper script may pick its compiler from PATH.
        let path = env::var_os("PATH").unwrap_or_default();
        let words = response::join(toolchain_words);
        let key = key(&[FORMAT, stamp.as_bytes(), path.as_encoded_bytes(), &words]);
        let entry = cache.root().join("compilers").join(&key);
        let known = fs::read(&entry).ok().and_then(|json| serde_json::from_slice(&json).ok());
        if let Some(compiler) = known.filter(Self::is_current) {
            return Ok(compiler);
        }
        // If the driver rejects the options, it will say so itself when it gets the real job.
        let compiler = ask(&program, toolchain_words).or_else(|_| ask(&program, &[]))?;
        cache.folder("compilers")?;
        metabol_cache::write_atomically(&entry, &serde_json::to_vec(&compiler)?)?;
        Ok(compiler)
    }

    /// The folder that holds `bin`, `lib` and `include`.
    pub fn prefix(&self) -> &Path {
        self.executable.ancestors().nth(2).unwrap_or(&self.executable)
    }

    /// Whether the pass can write probes for the target.
    pub fn has_probes(&self) -> bool {
        let known = ["x86_64-", "aarch64-", "arm64-", "arm64e-"];
        known.iter().any(|name| self.target.starts_with(name)) && !self.target.ends_with("x32")
    }

    pub fn targets_apple(&self) -> bool {
        self.target.contains("-apple-")
    }

    pub fn targets_x86_64_linux(&self) -> bool {
        let target = &self.target;
        target.starts_with("x86_64-") && target.contains("-linux") && !target.ends_with("x32")
    }

    fn is_current(&self) -> bool {
        file_stamp(&self.executable).is_ok_and(|stamp| stamp == self.executable_stamp)
    }
}

/// Finds a program as the shell does, but looks past ccache's masquerade, as ccache does.
pub fn locate(name: &OsStr) -> Result<PathBuf> {
    let is_program = |path: &PathBuf| {
        fs::metadata(path)
            .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
            && !ccache::is_masquerade(path)
    };
    let named = Path::new(name);
    let has_folder = name.as_encoded_bytes().contains(&b'/');
    let found = if has_folder && !ccache::is_masquerade(named) {
        Some(named.to_owned()).filter(is_program)
    } else {
        let name = named.file_name().unwrap_or(name);
        path().map(|folder| Path::new(".").join(folder).join(name)).find(is_program)
    };
    found.with_context(|| format!("cannot find the compiler `{}`\n{ADVICE}", name.display()))
}

/// The folders of `PATH`, less those in which `metabol build` has put stand-ins for compilers.
pub fn path() -> impl Iterator<Item = PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    let folders = Vec::from_iter(env::split_paths(&path));
    folders.into_iter().filter(|folder| !crate::wrap::is_stand_in(folder))
}

fn ask(program: &Path, toolchain_words: &[OsString]) -> Result<Compiler> {
    let mut command = Command::new(program);
    command.args(toolchain_words).args(["-###", "-x", "c++", "-c", "/dev/null"]);
    command.env("CCACHE_DISABLE", "1").env(launch::LAUNCHED, "1").stdin(Stdio::null());
    let output = command.output().with_context(|| format!("cannot run {}", program.display()))?;
    let said = String::from_utf8_lossy(&output.stderr);
    let Some((version, major)) = said.lines().find_map(clang_version) else {
        bail!("{} is not clang\n{ADVICE}", program.display());
    };
    if !SUPPORTED.contains(&major) || version.starts_with("Apple") {
        bail!("{} is {version}, which cannot load the pass\n{ADVICE}", program.display());
    }
    let job = said.lines().find(|line| line.contains("\"-cc1\"")).unwrap_or_default();
    let job = response::split(job.as_bytes());
    let values = |is_wanted: fn(&str) -> bool| {
        let pairs = job.windows(2).filter(move |pair| pair[0].to_str().is_some_and(is_wanted));
        pairs.map(|pair| PathBuf::from(&pair[1]))
    };
    let Some(target) = values(|option| option == "-triple").next() else {
        bail!("{} plans no compilation:\n{said}", program.display());
    };
    let executable = fs::canonicalize(&job[0])?;
    Ok(Compiler {
        version: version.into(),
        major,
        executable_stamp: file_stamp(&executable)?,
        executable,
        target: target.to_string_lossy().into(),
        sysroot: values(|option| option == "-isysroot").next(),
        include_folders: values(|option| option.starts_with("-internal-")).collect(),
    })
}

fn clang_version(line: &str) -> Option<(&str, u32)> {
    let (_, number) = line.split_once("clang version ")?;
    Some((line, number.split('.').next()?.parse().ok()?))
}
