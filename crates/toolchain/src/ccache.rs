//! Keeps compiler caches from returning an object that was instrumented in another way.
//!
//! Under the launcher, ccache hashes our flags, which hold the fingerprint. Above it, in
//! `ccache metabol cc clang`, ccache sees only the preprocessor's output, so it goes in there.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::{self, Path};
use std::{fs, os};

use anyhow::Result;
use metabol_cache::Cache;
use metabol_settings::Settings;

use crate::compile::{Compilation, option_files};
use crate::kit;

/// Whether this program takes the compiler as its first argument.
pub fn is_wrapper(program: &OsStr) -> bool {
    ["ccache", "sccache"].iter().any(|name| Path::new(program).ends_with(name))
}

/// Whether this is a link to ccache that bears a compiler's name.
pub fn is_masquerade(program: &Path) -> bool {
    fs::canonicalize(program).is_ok_and(|real| real.ends_with("ccache"))
}

pub fn is_our_parent() -> bool {
    let parent = fs::read_link(format!("/proc/{}/exe", os::unix::process::parent_id()));
    parent.is_ok_and(|parent| parent.ends_with("ccache"))
}

/// Flags for the preprocessor run whose output ccache hashes. They include a file that is named
/// for the fingerprint, and whose `__TIME__` stops ccache from ever skipping that run. For a ccache
/// set to overlook `__TIME__`, line markers pass the lists and the baseline off as headers.
pub fn witness_flags(
    cache: &Cache,
    job: &Compilation,
    options: &Settings,
) -> Result<Vec<OsString>> {
    let mut text = format!("/* __TIME__ {} {:?} */\n", job.fingerprint, job.plugin);
    for file in option_files(options) {
        writeln!(text, "#line 1 \"{}\"", path::absolute(file)?.display())?;
    }
    let witness = kit::store(cache, "witnesses", "witness.h", text.as_bytes())?;
    Ok(vec!["-Xclang".into(), "-include".into(), "-Xclang".into(), witness.into()])
}
