//! Unpacks what the executable carries into the cache: the plugin, the runtime and the header.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use metabol_cache::{Cache, key};
use metabol_runtime_object::{HEADER, MODULE_MAP, executable_input, link_inputs};

use crate::compiler::Compiler;
use crate::shim;

static PLUGIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plugin"));
static PREBUILT_SHIM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shim"));

/// The file to give this compiler's `-fpass-plugin`. It is known to load there.
pub fn plugin(cache: &Cache, compiler: &Compiler) -> Result<PathBuf> {
    let Compiler { version, executable, major, .. } = compiler;
    // With no stat data in it, the path is the same on like machines, which may share a ccache.
    let place = executable.as_os_str().as_encoded_bytes();
    let key = key(&[env!("PLUGIN_KEY").as_bytes(), version.as_bytes(), place]);
    let folder = cache.files("plugins", &key, &[shim::PLUGIN_FILE, shim::FILE], |folder| {
        fs::write(folder.join(shim::PLUGIN_FILE), PLUGIN)?;
        if version == env!("PREBUILT_SHIM_COMPILER") {
            fs::write(folder.join(shim::FILE), PREBUILT_SHIM)?;
        } else {
            shim::build(executable, folder).with_context(|| {
                format!(
                    "cannot build the plugin for {version}; on Debian or Ubuntu, run \
                     `apt install llvm-{major}-dev g++`"
                )
            })?;
        }
        try_plugin(compiler, folder)
    })?;
    Ok(folder.join(shim::FILE))
}

/// A mismatch must show here, as an error of ours, and not as a crash in the user's build.
fn try_plugin(compiler: &Compiler, folder: &Path) -> Result<()> {
    fs::write(folder.join("trial.c"), "int trial(int x) { return x ? trial(x - 1) : 0; }\n")?;
    let mut clang = Command::new(&compiler.executable);
    clang.args(["-c", "-O1", "-fno-crash-diagnostics", "trial.c"]).current_dir(folder);
    clang.arg(format!("-fpass-plugin=./{}", shim::FILE)).stdin(Stdio::null());
    // Lazy binding would hide a function that this LLVM lacks.
    let output = clang.env("LD_BIND_NOW", "1").env_remove(metabol_settings::VARIABLE).output()?;
    ensure!(
        output.status.success(),
        "{} cannot run the plugin; use a clang that loads plugins, with its own LLVM headers:\n{}",
        compiler.version,
        String::from_utf8_lossy(&output.stderr).trim_end()
    );
    Ok(())
}

/// The runtime's objects and archives.
pub fn runtime(cache: &Cache, target: &str, is_executable: bool) -> Result<Vec<PathBuf>> {
    let files = link_inputs(target).with_context(|| no_runtime(target))?;
    let extra = executable_input(target).filter(|_| is_executable);
    files.iter().chain(&extra).map(|(name, bytes)| store(cache, "runtimes", name, bytes)).collect()
}

pub fn no_runtime(target: &str) -> String {
    format!("this metabol has no runtime for {target}; link that target with the plain compiler")
}

/// A folder that holds `metabol.h` and its module map alone.
pub fn include_folder(cache: &Cache) -> Result<PathBuf> {
    let files = [("metabol.h", HEADER), ("module.modulemap", MODULE_MAP)];
    let write = |folder: &Path| {
        files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
    };
    let key = key(&files.map(|(_, text)| text.as_bytes()));
    Ok(cache.files("include", &key, &files.map(|(name, _)| name), write)?)
}

/// A file of this name and content.
pub fn store(cache: &Cache, kind: &str, name: &str, bytes: &[u8]) -> Result<PathBuf> {
    let write = |folder: &Path| fs::write(folder.join(name), bytes);
    Ok(cache.files(kind, &key(&[bytes]), &[name], write)?.join(name))
}
