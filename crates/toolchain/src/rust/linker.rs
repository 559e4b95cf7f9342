//! Stands between rustc and its linker, where a link's real inputs can be seen.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use metabol_cache::{Cache, key};
use metabol_map::PlainInput;

use super::arguments::Arguments;
use super::lineage::{Lineage, rlib_name};
use crate::compile::joined;
use crate::compiler::Compiler;
use crate::invocation::Invocation;
use crate::launch::Job;
use crate::link::{Input, LinkerLine};
use crate::response;

/// The compiler and the plain libraries, as JSON.
const CONTEXT: &str = "METABOL_RUSTC";
const LINKING: &str = "METABOL_RUSTC_LINKS";
const SCRIPT: &str =
    "#!/bin/sh\nMETABOL_RUSTC_LINKS=1 exec \"$METABOL_SELF\" cc \"$METABOL_LINKER\" \"$@\"\n";

/// Returns the option that makes rustc link through [`link`].
pub fn divert(
    cache: &Cache,
    arguments: &Arguments,
    compiler: &Compiler,
    lineage: &Lineage,
    rustc: &mut Command,
) -> Result<OsString> {
    let linker = arguments.linker.as_deref().unwrap_or(Path::new("cc"));
    // rustc tells a linker's kind by its name, so the script takes the same one.
    let name = linker.file_name().unwrap_or_default().to_string_lossy();
    ensure!(
        !["ld", "lld"].iter().any(|bare| name.split(['-', '.']).any(|part| part == *bare)),
        "rustc must link through a C compiler, not {name}; choose the linker with \
         `-C link-arg=-fuse-ld=NAME` instead"
    );
    let key = key(&[SCRIPT.as_bytes(), name.as_bytes()]);
    let folder = cache.files("linkers", &key, &[&name], |folder| {
        fs::write(folder.join(&*name), SCRIPT)?;
        fs::set_permissions(folder.join(&*name), fs::Permissions::from_mode(0o755))
    })?;
    rustc.env("METABOL_SELF", env::current_exe()?).env("METABOL_LINKER", linker);
    rustc.env(CONTEXT, serde_json::to_string(&(compiler, &lineage.plain_libraries))?);
    Ok(joined("-Clinker=", folder.join(&*name)))
}

pub fn is_linking() -> bool {
    env::var_os(LINKING).is_some()
}

/// Runs `command`, the C compiler and its arguments, with the runtime and the link's record.
pub fn link(command: &[OsString]) -> Result<ExitCode> {
    let context = env::var(CONTEXT).context(CONTEXT)?;
    let (compiler, mut plain): (Compiler, Vec<String>) = serde_json::from_str(&context)?;
    let (program, given) = command.split_at(1);
    let words = response::expand(given)?.words;
    let invocation = Invocation::parse(&words);
    let mut line = LinkerLine::parse(&response::expand(&invocation.linker_words)?.words);
    line.inputs.retain(|input| {
        let Input::File(file) = input else { return true };
        let is_standard = file.iter().any(|part| part == "rustlib");
        // For LTO, rustc copies libraries to a temporary folder.
        let folder = file.parent().and_then(Path::file_name).unwrap_or_default();
        let is_copy = folder.as_encoded_bytes().starts_with(b"rustc");
        let is_rlib = file.extension().is_some_and(|extension| extension == "rlib");
        if is_rlib && !is_standard && !is_copy && Lineage::of(file).is_none() {
            plain.push(rlib_name(file));
        }
        !is_standard && !file.to_string_lossy().ends_with(metabol_map::RUST_OBJECT)
    });
    plain.sort();
    plain.dedup();
    line.known_plain = plain.into_iter().map(|name| PlainInput { name, only_c: false }).collect();
    Job::new(program).link(&Cache::open()?, &compiler, given, &words, &invocation, &line)
}
