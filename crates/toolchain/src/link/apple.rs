//! Links for iOS and macOS, twice: once to collect the map, and once for real without it.
//!
//! Invariant: the output is as the linker wrote and signed it, and holds no byte of the map. The
//! second link overrides each unit's weak map symbol, so the linker itself drops the bytes.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use metabol_abi::mach_o::MAP_SYMBOL_PREFIX;
use metabol_cache::{Cache, key};
use metabol_image::{linked_map, save_map_with};
use metabol_map::{Entry, Link};

use super::line::{Input, LinkerLine};
use super::{Twin, survey};
use crate::compiler::Compiler;
use crate::invocation::{Invocation, arguments};
use crate::launch::{Job, LAUNCHED};
use crate::{kit, process};

/// The runtime as one object, which names the platform and version of the compiler's target.
pub fn runtime(cache: &Cache, compiler: &Compiler) -> Result<PathBuf> {
    const FILE: &str = "metabol.o";
    let target = &compiler.target;
    let text =
        metabol_runtime_object::apple_assembly(target).with_context(|| kit::no_runtime(target))?;
    let key = key(&[text, target.as_bytes()]);
    let fill = |folder: &Path| assemble(compiler, text, &folder.join(FILE));
    Ok(cache.files("runtimes", &key, &[FILE], fill)?.join(FILE))
}

pub fn run(
    job: &Job,
    compiler: &Compiler,
    given: &[OsString],
    expanded: &[OsString],
    invocation: &Invocation,
    output: &Path,
) -> Result<ExitCode> {
    let processors = arguments(expanded).filter(|it| it.name == "-arch").map(|it| it.value);
    ensure!(
        BTreeSet::from_iter(processors).len() <= 1,
        "one link can have only one -arch; link for each, and join the results with lipo"
    );
    let scratch = tempfile::tempdir_in(Cache::open()?.root())?;
    let (inputs, overrides) = (scratch.path().join("inputs"), scratch.path().join("metabol-map.o"));
    let mut words = expanded.to_vec();
    let options_end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    let listing = ["-Xlinker".into(), "-dependency_info".into(), "-Xlinker".into()];
    words.splice(options_end..options_end, listing.into_iter().chain([inputs.clone().into()]));
    let twin = Twin::link(job, &words, invocation, output)?;

    let map = if twin.binary.is_file() { linked_map(&twin.binary)? } else { Vec::new() };
    let mut words = Vec::new();
    if !map.is_empty() {
        assemble(compiler, empty_maps(&map)?.as_bytes(), &overrides)?;
        words.extend(["-Xlinker".into(), overrides.into()]);
    }
    words.extend_from_slice(given);
    let status = process::run(job.command(&words).stdin(twin.stdin()?))
        .map_err(|cause| job.failure(cause))?;
    if status.success() && output.is_file() {
        // A build tool would take the file for a good one next time.
        keep_map(compiler, &twin.binary, output, &inputs)
            .inspect_err(|_| drop(fs::remove_file(output)))
            .with_context(|| format!("cannot set aside the map of {}", output.display()))?;
    }
    drop((twin, scratch));
    Ok(process::mirror(status))
}

fn keep_map(compiler: &Compiler, twin: &Path, output: &Path, listing: &Path) -> Result<()> {
    ensure!(
        linked_map(output)?.is_empty(),
        "the linker kept it, with the names of the sources; if `ld -r` made one of the inputs, \
         give that -keep_private_externs"
    );
    let listing = fs::read(listing).context("the linker did not list its inputs")?;
    let is_runtime = |path: &&Path| path.ends_with("metabol.o");
    let inputs = listed_inputs(&listing).filter(|path| !is_runtime(path));
    let inputs = inputs.map(|path| Input::File(path.into())).collect();
    let line = LinkerLine { inputs, ..LinkerLine::default() };
    let record = Entry::Link(Link { plain_inputs: survey::plain_inputs(compiler, &line) });
    Ok(save_map_with(&record.encode().1, twin, output, &std::env::current_dir()?)?)
}

/// Each record of `-dependency_info` is a byte for its kind and a C string. The first kind is 0.
fn listed_inputs(listing: &[u8]) -> impl Iterator<Item = &Path> {
    const INPUT: u8 = 0x10;
    let paths = listing.split(|&byte| byte == 0).filter_map(|it| it.strip_prefix(&[INPUT]));
    paths.map(|path| Path::new(OsStr::from_bytes(path)))
}

fn empty_maps(map: &[u8]) -> Result<String> {
    let ids = BTreeSet::from_iter(metabol_map::frames(map)?.iter().map(|frame| frame.id.0));
    let mut text = String::from(".const\n");
    for id in ids {
        let symbol = format!("_{MAP_SYMBOL_PREFIX}{id:016x}");
        writeln!(text, ".globl {symbol}\n.private_extern {symbol}\n{symbol}:")?;
    }
    Ok(text + ".byte 0\n.subsections_via_symbols\n")
}

fn assemble(compiler: &Compiler, text: &[u8], object: &Path) -> Result<()> {
    let source = object.with_extension("s");
    fs::write(&source, text)?;
    let mut clang = Command::new(&compiler.executable);
    clang.args(["-target", &compiler.target, "-w", "-c"]).arg(source).arg("-o").arg(object);
    let output = clang.env(LAUNCHED, "1").output()?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "cannot assemble for {}:\n{said}", compiler.target);
    Ok(())
}
