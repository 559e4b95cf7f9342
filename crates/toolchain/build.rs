//! Builds the plugin, and its shim for clang-22, so that they travel inside the executable.

#[path = "src/shim.rs"]
mod shim;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use metabol_cache::key;

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // Beside `debug` and `release`, so that every profile, and clippy, share one build.
    let shared = out.ancestors().nth(4).unwrap_or(&out).join("plugin");
    let plugin = build_plugin(&shared)?;
    let (compiler, shim) = prebuild_shim(&shared, &plugin).unwrap_or_default();
    let plugin = fs::read(plugin)?;
    println!("cargo::rustc-env=PLUGIN_KEY={}", key(&[&plugin, &recipe()]));
    println!("cargo::rustc-env=PREBUILT_SHIM_COMPILER={compiler}");
    fs::write(out.join("plugin"), plugin)?;
    Ok(fs::write(out.join("shim"), shim)?)
}

fn build_plugin(target_folder: &Path) -> Result<PathBuf> {
    let target = env::var("TARGET")?;
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--locked", "--release", "--package", "metabol-plugin"]);
    if target != env::var("HOST")? {
        cargo.args(["--target", &target]);
    }
    cargo.env("CARGO_TARGET_DIR", target_folder).env("CARGO_BUILD_BUILD_DIR", target_folder);
    for inherited in ["RUSTC_WORKSPACE_WRAPPER", "CLIPPY_ARGS", "CARGO_BUILD_TARGET"] {
        cargo.env_remove(inherited);
    }
    ensure!(cargo.stdout(std::io::stderr()).status()?.success(), "cannot build the plugin");

    let folder = target_folder.join(if target == env::var("HOST")? { "" } else { &target });
    let plugin = folder.join("release").join(shim::PLUGIN_FILE);
    let rule = fs::read_to_string(plugin.with_extension("d"))?.replace("\\ ", "\0");
    let (_, sources) = rule.split_once(": ").context("the plugin's dependency file is empty")?;
    for source in sources.split_whitespace().chain(["../../Cargo.lock", "../../Cargo.toml"]) {
        println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
    }
    Ok(plugin)
}

/// Returns the compiler's version line and its shim. Without one, first use builds the shim.
fn prebuild_shim(shared: &Path, plugin: &Path) -> Option<(String, Vec<u8>)> {
    let on_path = env::split_paths(&env::var_os("PATH")?).collect::<Vec<_>>();
    let clang = on_path
        .iter()
        .filter_map(|folder| folder.join("clang-22").canonicalize().ok())
        .find(|clang| !clang.ends_with("ccache"))
        .filter(|_| env::var("TARGET") == env::var("HOST"))?;
    let version = String::from_utf8(Command::new(&clang).arg("--version").output().ok()?.stdout);
    let version = version.ok()?.lines().next()?.to_owned();
    let kept = shared.join(format!("shim-{}", key(&[version.as_bytes(), &recipe()])));
    if !kept.exists() {
        let draft = PathBuf::from(env::var_os("OUT_DIR")?);
        fs::copy(plugin, draft.join(shim::PLUGIN_FILE)).ok()?;
        if let Err(error) = shim::build(&clang, &draft) {
            println!("cargo::warning=the shim will be built on first use: {error:#}");
            return None;
        }
        metabol_cache::write_atomically(&kept, &fs::read(draft.join(shim::FILE)).ok()?).ok()?;
    }
    Some((version, fs::read(kept).ok()?))
}

fn recipe() -> Vec<u8> {
    [shim::SOURCE, include_str!("src/shim.rs")].concat().into_bytes()
}
