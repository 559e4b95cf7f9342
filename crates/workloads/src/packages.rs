//! Has cargo unpack source packages, from whatever registry it is set up to use.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::process;

const MANIFEST_HEAD: &str = r#"
[workspace]
[package]
name = "workload-sources"
edition = "2024"
[lib]
path = "unused.rs"
[dependencies]
"#;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    manifest_path: String,
}

/// Turns names with exact versions into names with folders.
pub fn fetch(versions: &BTreeMap<String, String>) -> Result<BTreeMap<String, String>> {
    let mut manifest = MANIFEST_HEAD.to_owned();
    for (name, version) in versions {
        manifest += &format!("{name} = {{ version = \"={version}\", default-features = false }}\n");
    }
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("Cargo.toml");
    fs::write(&path, manifest)?;

    let metadata = |options: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["metadata", "--format-version=1", "--manifest-path"]).arg(&path);
        process::output(cargo.args(options))
    };
    // Once the packages are on the machine, no run needs the network.
    let json = metadata(&["--offline"]).or_else(|_| metadata(&[]))?;
    let Metadata { packages } = serde_json::from_str(&json)?;
    let wanted = packages.into_iter().filter(|package| versions.contains_key(&package.name));
    wanted
        .map(|Package { name, manifest_path }| {
            let folder = manifest_path.strip_suffix("/Cargo.toml");
            Ok((name, folder.context("cargo named no manifest")?.to_owned()))
        })
        .collect()
}
