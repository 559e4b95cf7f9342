//! A folder of scripts that bear the names of compilers and call the launcher.
//!
//! Invariant: a script needs nothing from the environment, so a build folder that records its path
//! stays instrumented under a later plain `make` or `ninja`.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use metabol_cache::{Cache, key};

use super::choice::{Choice, compiler_names, is_gcc, program};
use crate::compile::joined;
use crate::{compiler, response};

/// The cache's folder for them, by which they are known in `PATH` and in a build's own files.
pub const KIND: &str = "metabol-stand-ins";
/// The script that takes the compiler as its first argument.
const LAUNCHER: &str = "metabol-launcher";

pub struct StandIns {
    folder: PathBuf,
    c: Choice,
    cxx: Choice,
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

    /// Turns `CC=clang-22` into a form that still names our script once `PATH` does not.
    pub fn pin(&self, argument: &OsStr) -> OsString {
        let Some((variable @ ("CC" | "CXX" | "OBJC" | "OBJCXX"), value)) =
            argument.to_str().and_then(|argument| argument.split_once('='))
        else {
            return argument.into();
        };
        let pin = |word: &str| match !word.contains('/') && self.folder.join(word).is_file() {
            true => self.for_variable(word).into_os_string(),
            false => word.into(),
        };
        joined(
            &format!("{variable}="),
            Vec::from_iter(value.split(' ').map(pin)).join(" ".as_ref()),
        )
    }

    /// Make and configure split `$CC` at spaces, and then only `PATH` can name the script.
    fn for_variable(&self, name: &str) -> PathBuf {
        let has_space = self.folder.as_os_str().as_bytes().contains(&b' ');
        if has_space { name.into() } else { self.folder.join(name) }
    }

    /// The scripts for C and for C++.
    pub fn drivers(&self) -> [PathBuf; 2] {
        [&self.c, &self.cxx].map(|choice| self.folder.join(choice.name()))
    }

    pub fn environment(&self) -> Result<Vec<(String, OsString)>> {
        let path = env::join_paths([self.folder.clone()].into_iter().chain(compiler::path()));
        let path = path.with_context(|| format!("cannot put {} on PATH", self.folder.display()))?;
        let launcher = OsString::from(self.folder.join(LAUNCHER));
        let mut variables = vec![("PATH".into(), path), ("RUSTC_WRAPPER".into(), launcher.clone())];
        for (variable, language, choice) in [
            ("CC", "C", &self.c),
            ("CXX", "CXX", &self.cxx),
            ("OBJC", "OBJC", &self.c),
            ("OBJCXX", "OBJCXX", &self.cxx),
        ] {
            let words =
                [&[self.for_variable(&choice.name()).into()], &choice.arguments[..]].concat();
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

/// A space, then the word as the shell takes it literally.
fn quoted(word: &OsStr) -> Vec<u8> {
    let pieces: Vec<_> = word.as_bytes().split(|&byte| byte == b'\'').collect();
    [b" '", &pieces.join(&br"'\''"[..])[..], b"'"].concat()
}
