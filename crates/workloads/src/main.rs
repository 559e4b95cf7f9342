//! Copies a program's sources, and the headers beside them, into one folder, for `scripts/demo`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let [_, name, destination] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: metabol-workloads PROGRAM FOLDER");
    };
    let mut files = metabol_workloads::load(name)?.sources;
    let folders: BTreeSet<_> =
        files.iter().filter_map(|file| file.parent()).map(Path::to_owned).collect();
    for folder in folders {
        for entry in fs::read_dir(folder)? {
            files.extend(Some(entry?.path()).filter(|path| path.extension() == Some("h".as_ref())));
        }
    }
    for file in files {
        let copy = Path::new(destination).join(file.file_name().expect("it is a file"));
        fs::copy(&file, &copy).with_context(|| format!("cannot write {}", copy.display()))?;
    }
    Ok(())
}
