//! The folder in which parcels wait. A parcel is a packed file: one build of one evidence file, as
//! it was on one day.
//!
//! Invariant: files are replaced whole, and a parcel is on disk before the journal speaks of it, so
//! being killed at any moment costs at most an upload that is made twice.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use metabol_evidence::Ledger;

use crate::PushError;

const WAITING: &str = "waiting";
const REJECTED: &str = "rejected";
const JOURNAL: &str = "journal";
const DRAFT: &str = "draft";

/// Other processes are locked out while this exists.
pub struct Spool {
    folder: PathBuf,
    _lock: File,
}

impl Spool {
    pub fn lock(folder: &Path) -> Result<Spool, PushError> {
        let open = || {
            for part in [WAITING, REJECTED] {
                DirBuilder::new().recursive(true).mode(0o700).create(folder.join(part))?;
            }
            let lock = File::create(folder.join("lock"))?;
            lock.lock()?;
            Ok(Spool { folder: folder.to_owned(), _lock: lock })
        };
        open().map_err(at(folder))
    }

    /// Names start with the day, so the oldest come first.
    pub fn waiting(&self) -> Result<Vec<String>, PushError> {
        self.names(WAITING)
    }

    pub fn holds(&self, name: &str) -> bool {
        [WAITING, REJECTED].iter().any(|part| self.path(part, name).exists())
    }

    /// What already waits under that name is merged in.
    pub fn add(&self, name: &str, mut evidence: Ledger) -> Result<(), PushError> {
        let path = self.path(WAITING, name);
        if let Some(Ok(earlier)) = read(&path)?.map(|bytes| Ledger::unpack(&bytes))
            && evidence.merge(earlier).is_err()
        {
            self.set_aside(name)?;
        }
        self.replace(&path, &evidence.pack())
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, PushError> {
        let path = self.path(WAITING, name);
        fs::read(&path).map_err(at(&path))
    }

    pub fn remove(&self, name: &str) -> Result<(), PushError> {
        let path = self.path(WAITING, name);
        fs::remove_file(&path).map_err(at(&path))
    }

    /// Returns where the parcel is kept.
    pub fn set_aside(&self, name: &str) -> Result<PathBuf, PushError> {
        let kept = self.path(REJECTED, name);
        fs::rename(self.path(WAITING, name), &kept).map_err(at(&kept))?;
        Ok(kept)
    }

    /// Lets the parcels that were set aside wait again, but for those that are damaged.
    pub fn restore_rejected(&self) -> Result<(), PushError> {
        for name in self.names(REJECTED)? {
            let path = self.path(REJECTED, &name);
            if let Some(Ok(evidence)) = read(&path)?.map(|bytes| Ledger::unpack(&bytes)) {
                self.add(&name, evidence)?;
                fs::remove_file(&path).map_err(at(&path))?;
            }
        }
        Ok(())
    }

    pub fn read_journal(&self) -> Result<Option<Vec<u8>>, PushError> {
        read(&self.folder.join(JOURNAL))
    }

    pub fn write_journal(&self, bytes: &[u8]) -> Result<(), PushError> {
        self.replace(&self.folder.join(JOURNAL), bytes)
    }

    fn path(&self, part: &str, name: &str) -> PathBuf {
        self.folder.join(part).join(name)
    }

    fn names(&self, part: &str) -> Result<Vec<String>, PushError> {
        let folder = self.folder.join(part);
        let entries = fs::read_dir(&folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.map_err(at(&folder))?.into_iter();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> = names.filter(|it| it.ends_with(metabol_abi::EXTENSION)).collect();
        names.sort();
        Ok(names)
    }

    /// The draft has one name, so kills leave no litter to build up.
    fn replace(&self, path: &Path, bytes: &[u8]) -> Result<(), PushError> {
        let draft = self.folder.join(DRAFT);
        let replace = || {
            let mut file = File::create(&draft)?;
            file.write_all(bytes)?;
            file.sync_all()?;
            fs::rename(&draft, path)?;
            File::open(path.parent().unwrap_or(path))?.sync_all()
        };
        replace().map_err(at(path))
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>, PushError> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(at(path)),
    }
}

fn at(path: &Path) -> impl Fn(io::Error) -> PushError {
    move |cause| PushError::Spool { path: path.to_owned(), cause }
}
