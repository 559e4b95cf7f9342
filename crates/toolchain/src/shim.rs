//! Compiles the shim: the part of the plugin that depends on LLVM's C++ headers.
//!
//! The build script includes this file too, so a prebuilt shim is made exactly as a later one is.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub const SOURCE: &str = include_str!("../../llvm/shim/shim.cpp");
/// What `-fpass-plugin` names.
pub const FILE: &str = "libmetabol.so";
/// The Rust half, which the shim finds in its own folder.
pub const PLUGIN_FILE: &str =
    if cfg!(target_os = "macos") { "libmetabol_plugin.dylib" } else { "libmetabol_plugin.so" };

const FLAGS: &str = "--driver-mode=g++ -std=c++17 -O1 -w -fPIC -fno-rtti -fno-exceptions -shared \
                     -fvisibility-inlines-hidden shim.cpp -L. -lmetabol_plugin";
/// LLVM's symbols stay undefined, to come from the compiler. The old kind of run path outranks
/// `LD_LIBRARY_PATH`, which may hold another build of the plugin.
const LINKER_FLAGS: &str = if cfg!(target_os = "macos") {
    "-Wl,-rpath,@loader_path,-undefined,dynamic_lookup"
} else {
    "-Wl,-s,-rpath,$ORIGIN,--disable-new-dtags"
};

/// Writes [`FILE`] into `folder`, which must hold [`PLUGIN_FILE`]. `clang` is the real executable.
pub fn build(clang: &Path, folder: &Path) -> Result<()> {
    let headers = clang.ancestors().nth(2).unwrap_or(clang).join("include");
    ensure!(
        headers.join("llvm/Passes/PassBuilder.h").is_file(),
        "LLVM's headers are not in {}",
        headers.display()
    );
    std::fs::write(folder.join("shim.cpp"), SOURCE)?;
    let mut command = Command::new(clang);
    command.current_dir(folder).args(FLAGS.split(' ')).args(["-o", FILE]).arg("-I").arg(headers);
    command.arg(LINKER_FLAGS);
    for users_folders in ["CPATH", "CPLUS_INCLUDE_PATH"] {
        command.env_remove(users_folders);
    }
    let output = command.output().with_context(|| format!("cannot run {}", clang.display()))?;
    let (status, said) = (output.status, String::from_utf8_lossy(&output.stderr));
    ensure!(status.success(), "{} failed on the shim ({status}):\n{said}", clang.display());
    Ok(())
}
