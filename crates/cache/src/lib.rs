//! The per-user cache folder: the unpacked plugin and runtime, facts on compilers, saved maps.
//!
//! Compilers load code from here, so a folder is used only if no other user can write to it.
//! Entries appear by renaming, so a reader sees a whole entry or none.

mod location;

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_128;

const MAPS: &str = "maps";

/// The folder in which to save maps by build id. It is made if need be.
pub fn maps_folder() -> io::Result<PathBuf> {
    Cache::open()?.folder(MAPS)
}

/// Every existing folder of saved maps. A build may have had another environment than its reader.
pub fn existing_maps_folders() -> Vec<PathBuf> {
    location::existing().map(|root| root.join(MAPS)).filter(|folder| folder.is_dir()).collect()
}

/// A name for an entry that depends on exactly these parts.
pub fn key(parts: &[&[u8]]) -> String {
    let hashes: Vec<u8> = parts.iter().flat_map(|part| xxh3_128(part).to_le_bytes()).collect();
    format!("{:032x}", xxh3_128(&hashes))
}

/// A key that changes whenever the file is written or replaced, found without reading it.
pub fn file_stamp(path: &Path) -> io::Result<String> {
    let file = fs::metadata(path)?;
    let identity = [file.dev(), file.ino(), file.size()].map(u64::to_le_bytes);
    let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    let times = times.map(i64::to_le_bytes);
    Ok(key(&[path.as_os_str().as_encoded_bytes(), identity.as_flattened(), times.as_flattened()]))
}

/// Replaces `path` with a file of these bytes, in one step.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|error| naming(path, error))
}

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// Opens `$METABOL_CACHE`, or else the first usable of `$XDG_CACHE_HOME/metabol`,
    /// `~/.cache/metabol` and a private folder in `/var/tmp` or `/tmp`.
    pub fn open() -> io::Result<Self> {
        location::find().map(|root| Self { root })
    }

    /// Opens the cache in a given folder.
    pub fn at(folder: &Path) -> io::Result<Self> {
        location::claim(folder).map(|root| Self { root })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder for one kind of entry. It is made if need be.
    pub fn folder(&self, kind: &str) -> io::Result<PathBuf> {
        let folder = self.root.join(kind);
        fs::create_dir_all(&folder).map_err(|error| naming(&folder, error))?;
        Ok(folder)
    }

    /// The bytes stored under `key`, which are computed on first use.
    pub fn bytes<E: From<io::Error>>(
        &self,
        kind: &str,
        key: &str,
        compute: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        // A power cut can leave a renamed file empty.
        let stored = fs::read(self.root.join(kind).join(key));
        if let Some(bytes) = stored.ok().filter(|bytes| !bytes.is_empty()) {
            return Ok(bytes);
        }
        let bytes = compute()?;
        write_atomically(&self.folder(kind)?.join(key), &bytes)?;
        Ok(bytes)
    }

    /// The folder stored under `key`, which holds `files`. If one is missing, as on first use or
    /// after a cleaner has been by, one process runs `fill` on an empty folder while others wait.
    pub fn files<E: From<io::Error>>(
        &self,
        kind: &str,
        key: &str,
        files: &[&str],
        fill: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<PathBuf, E> {
        let entry = self.root.join(kind).join(key);
        let is_whole = || files.iter().all(|file| entry.join(file).is_file());
        if is_whole() {
            return Ok(entry);
        }
        fs::create_dir_all(&entry).map_err(|error| naming(&entry, error))?;
        let lock = File::create(entry.join(".lock")).map_err(|error| naming(&entry, error))?;
        // The lock only saves work, so a file system without locks is no error.
        let _ = lock.lock();
        if !is_whole() {
            let draft = tempfile::tempdir_in(&entry).map_err(|error| naming(&entry, error))?;
            fill(draft.path())?;
            for file in files {
                let (from, to) = (draft.path().join(file), entry.join(file));
                let publish = || File::open(&from)?.sync_data().and(fs::rename(&from, &to));
                publish().map_err(|error| naming(&to, error))?;
            }
        }
        Ok(entry)
    }
}

fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    #[test]
    fn parallel_first_use_fills_once_and_a_lost_file_comes_back() {
        let scratch = tempfile::tempdir().unwrap();
        let cache = Cache::at(&scratch.path().join("cache")).unwrap();
        let fills = AtomicU32::new(0);
        let get = || {
            let entry = cache.files("kind", "key", &["file"], |folder| {
                fills.fetch_add(1, Ordering::Relaxed);
                fs::write(folder.join("file"), "whole")
            });
            let file = entry.unwrap().join("file");
            assert_eq!(fs::read(&file).unwrap(), b"whole");
            file
        };
        std::thread::scope(|threads| (0..8).for_each(|_| drop(threads.spawn(get))));
        assert_eq!(fills.load(Ordering::Relaxed), 1);
        fs::remove_file(get()).unwrap();
        get();
        assert_eq!(fills.load(Ordering::Relaxed), 2);
    }

    #[test]
    fn a_folder_that_anybody_can_write_is_refused() {
        let scratch = tempfile::tempdir().unwrap();
        fs::set_permissions(scratch.path(), fs::Permissions::from_mode(0o777)).unwrap();
        let error = Cache::at(scratch.path()).unwrap_err().to_string();
        assert!(error.contains("other users can write"), "{error}");
    }

    #[test]
    fn keys_keep_their_parts_apart() {
        assert_ne!(key(&[b"ab", b"c"]), key(&[b"a", b"bc"]));
    }
}
