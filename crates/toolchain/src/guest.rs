//! What the launchers for rustc and swiftc share. These compilers carry an LLVM but not its
//! headers, so the plugin is built by the clang of the same major version.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use memchr::memmem;
use metabol_abi::unit::CELLS_SYMBOL_PREFIX;
use metabol_cache::{Cache, key};

use crate::compiler::{Compiler, SUPPORTED};
use crate::kit;

/// The object file that a trial compilation must write in its folder.
pub const TRIAL_OUTPUT: &str = "trial.o";

pub fn command(program: &[OsString]) -> Command {
    let mut command = Command::new(&program[0]);
    command.args(&program[1..]);
    command
}

/// All that a command prints, if it succeeds.
pub fn ask(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output =
        command.stdin(Stdio::null()).output().with_context(|| format!("cannot run {name}"))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success(), "{name} failed ({}):\n{}", output.status, said.trim_end());
    Ok(said)
}

/// The word that follows a label.
pub fn after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.split_once(label)?.1.split_whitespace().next()
}

/// `said` starts with the compiler's version line.
pub fn describe(said: &str, llvm_version: &str, target: &str) -> Result<Compiler> {
    let major = llvm_version.split('.').next().unwrap_or_default();
    Ok(Compiler {
        version: said.lines().next().unwrap_or_default().into(),
        major: major.parse().with_context(|| format!("`{llvm_version}` is no version of LLVM"))?,
        target: target.into(),
        ..Compiler::default()
    })
}

/// Without one, a program has nowhere to keep evidence.
pub fn has_operating_system(target: &str) -> bool {
    target.contains("-linux") || target.contains("-apple")
}

/// The plugin for this compiler. `trial` is given the plugin and a folder, and returns the command
/// that tries it, so that a mismatch is an error of ours and not a crash in the user's build.
pub fn plugin(
    cache: &Cache,
    compiler: &Compiler,
    trial: impl FnOnce(&Path, &Path) -> Result<Command>,
) -> Result<PathBuf> {
    let Compiler { version, major, .. } = compiler;
    let (oldest, newest) = (SUPPORTED.start(), SUPPORTED.end());
    ensure!(
        SUPPORTED.contains(major),
        "{version} is built on LLVM {major}, and metabol needs LLVM {oldest} to {newest}"
    );
    let clang = [format!("clang-{major}"), "clang".into()].into_iter().find_map(|name| {
        Compiler::identify(cache, name.as_ref(), &[]).ok().filter(|clang| clang.major == *major)
    });
    let clang = clang.with_context(|| {
        format!(
            "{version} is built on LLVM {major}, so its plugin needs that version's clang and \
             headers; on Debian or Ubuntu, run `apt install clang-{major} llvm-{major}-dev`"
        )
    })?;
    let plugin = kit::plugin(cache, &clang)?;
    let key = key(&[version.as_bytes(), plugin.as_os_str().as_encoded_bytes()]);
    cache.files("trials", &key, &[TRIAL_OUTPUT], |folder| -> Result<()> {
        let mut command = trial(&plugin, folder)?;
        // Lazy binding would hide a function that this LLVM lacks.
        command.env("LD_BIND_NOW", "1").env_remove(metabol_settings::VARIABLE);
        let refusal = || format!("{version} cannot run the plugin built by {}", clang.version);
        ask(&mut command).with_context(refusal)?;
        ensure!(is_instrumented(&fs::read(folder.join(TRIAL_OUTPUT))?), refusal());
        Ok(())
    })?;
    Ok(plugin)
}

/// Objects, bitcode and IR text all keep the names of their symbols as plain bytes.
pub fn is_instrumented(module: &[u8]) -> bool {
    memmem::find(module, CELLS_SYMBOL_PREFIX.as_bytes()).is_some()
}
