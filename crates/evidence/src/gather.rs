//! Walks folders and files, and merges all the evidence in them.
//!
//! Invariant: a file adds all of its evidence or none, and then it is named among those set aside.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use metabol_abi::live::{self, DEVICE_PREFIX, FORWARD_MAGIC, Header};
use metabol_abi::{EXTENSION, packed};
use metabol_map::Day;
use rustix::fs::{Mode, OFlags};

use crate::live::{LiveFile, MAX_BYTES};
use crate::packed::Fields;
use crate::search::own_folders;
use crate::timeline::Timeline;
use crate::{BuildId, Evidence, EvidenceError, Ledger, Part, SetAside};

const MAX_DEPTH: usize = 32;
const MAX_FORWARD_BYTES: u64 = 8 << 10;

#[derive(Debug, Default)]
pub struct Gathered {
    /// Builds with no run are absent.
    pub evidence: BTreeMap<BuildId, Evidence>,
    /// The paths given, then the folders that runs had moved to.
    pub searched: Vec<PathBuf>,
    pub set_aside: Vec<SetAside>,
}

/// What [`Gathered`] is made from, in a form that can be stored and merged again.
#[derive(Debug, Default)]
pub struct Collected {
    pub ledger: Ledger,
    timeline: Timeline,
    pub searched: Vec<PathBuf>,
    pub set_aside: Vec<SetAside>,
}

/// Reads the evidence of `builds` from files, and from folders and those below them.
pub fn gather(paths: &[PathBuf], builds: &[BuildId]) -> Gathered {
    let Collected { ledger, timeline, searched, set_aside } = collect(paths, Some(builds));
    let mut evidence = ledger.evidence();
    for (&build, evidence) in &mut evidence {
        evidence.exposure.last_new_day = timeline.last_new_day(build);
    }
    Gathered { evidence, searched, set_aside }
}

/// As [`gather`]. With no list of builds, it reads them all.
pub fn collect(paths: &[PathBuf], builds: Option<&[BuildId]>) -> Collected {
    let mut walk = Walk { builds, ..Walk::default() };
    walk.collected.searched = paths.to_vec();
    walk.all(paths);
    walk.unify_devices();
    walk.collected
}

/// As [`collect`], but it merges nothing: `each` gets every build of every file in turn.
pub fn for_each_part(paths: &[PathBuf], mut each: impl FnMut(Part)) -> Vec<SetAside> {
    let mut walk = Walk { each: Some(&mut each), ..Walk::default() };
    walk.all(paths);
    walk.collected.set_aside
}

#[derive(Default)]
struct Walk<'a> {
    each: Option<&'a mut dyn FnMut(Part)>,
    builds: Option<&'a [BuildId]>,
    collected: Collected,
    /// The device and inode of each file and folder met, as forwards may run in a circle.
    visited: BTreeSet<(u64, u64)>,
    /// Forwarding files that are not followed yet, each with its folder and build.
    forwards: Vec<(PathBuf, PathBuf, BuildId)>,
    /// The hash of a host's name and a device id, for each live file.
    devices: BTreeSet<(u64, u64)>,
    buffer: Vec<u8>,
}

impl Walk<'_> {
    fn all(&mut self, paths: &[PathBuf]) {
        let may_be_missing = own_folders();
        for path in paths {
            let read = match fs::metadata(path) {
                Ok(metadata) if metadata.is_dir() => self.folder(path, 0),
                Ok(_) => self.file(path),
                Err(error)
                    if error.kind() == io::ErrorKind::NotFound && may_be_missing.contains(path) =>
                {
                    Ok(())
                }
                Err(error) => Err(error.into()),
            };
            self.note(path, read);
        }
        while let Some((pointer, folder, build)) = self.forwards.pop() {
            let followed = self.follow(&folder, build);
            self.note(
                &pointer,
                followed.map_err(|error| EvidenceError::LostForward(folder, error)),
            );
        }
    }

    fn wants(&self, build: BuildId) -> bool {
        self.builds.is_none_or(|builds| builds.contains(&build))
    }

    fn is_new(&mut self, metadata: &fs::Metadata) -> bool {
        self.visited.insert((metadata.dev(), metadata.ino()))
    }

    fn note(&mut self, path: &Path, result: Result<(), EvidenceError>) {
        if let Err(cause) = result {
            self.collected.set_aside.push(SetAside { path: path.to_owned(), cause });
        }
    }

    fn folder(&mut self, folder: &Path, depth: usize) -> Result<(), EvidenceError> {
        if depth > MAX_DEPTH {
            return Err(EvidenceError::TooDeep(MAX_DEPTH));
        }
        if !self.is_new(&fs::metadata(folder)?) {
            return Ok(());
        }
        for (path, kind) in entries(folder)? {
            let is_named_as_evidence = path.as_os_str().as_bytes().ends_with(EXTENSION.as_bytes());
            let read = match build_in_name(&path) {
                _ if kind.is_dir() => self.folder(&path, depth + 1),
                Some(build) if !self.wants(build) => continue,
                _ if is_named_as_evidence => self.file(&path),
                // Snapshots and merged files may have any name, and so may files of no concern.
                _ if path.is_file() => match self.file(&path) {
                    Err(EvidenceError::Foreign | EvidenceError::Unfinished) => continue,
                    read => read,
                },
                _ => continue,
            };
            self.note(&path, read);
        }
        Ok(())
    }

    /// Only files named for the build are opened, as anybody may have written the pointer.
    fn follow(&mut self, folder: &Path, build: BuildId) -> io::Result<()> {
        if !self.collected.searched.iter().any(|path| path == folder) {
            self.collected.searched.push(folder.to_owned());
        }
        for (path, _) in entries(folder)? {
            if build_in_name(&path) == Some(build) {
                let read = self.file(&path);
                self.note(&path, read);
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path) -> Result<(), EvidenceError> {
        if path.file_name().is_some_and(|it| it.as_bytes().starts_with(DEVICE_PREFIX.as_bytes())) {
            return Ok(());
        }
        // Opening a planted FIFO must not wait for a writer.
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file =
            File::from(rustix::fs::open(path, flags, Mode::empty()).map_err(io::Error::from)?);
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(EvidenceError::Foreign);
        }
        if !self.is_new(&metadata) {
            return Ok(());
        }
        let mut bytes = Vec::with_capacity(size_of::<Header>());
        (&file).take(size_of::<Header>() as u64).read_to_end(&mut bytes)?;
        match bytes.first_chunk().copied() {
            Some(live::MAGIC) => self.live(path, LiveFile::new(&file, &bytes, metadata.len())?),
            Some(packed::MAGIC) if metadata.len() > MAX_BYTES => {
                Err(EvidenceError::TooLarge(MAX_BYTES))
            }
            Some(packed::MAGIC) => {
                (&file).read_to_end(&mut bytes)?;
                let mut ledger = Ledger::unpack(&bytes)?;
                ledger.builds.retain(|&build, _| self.wants(build));
                self.add(path, None, ledger)
            }
            Some(FORWARD_MAGIC) => {
                file.take(MAX_FORWARD_BYTES).read_to_end(&mut bytes)?;
                let mut fields = Fields(&bytes[FORWARD_MAGIC.len()..]);
                let build = BuildId(fields.bytes()?);
                if self.wants(build) {
                    self.forwards.push((
                        path.to_owned(),
                        OsStr::from_bytes(fields.0).into(),
                        build,
                    ));
                }
                Ok(())
            }
            _ if bytes.iter().take(8).all(|&byte| byte == 0) => Err(EvidenceError::Unfinished),
            _ => Err(EvidenceError::Foreign),
        }
    }

    fn live(&mut self, path: &Path, file: LiveFile) -> Result<(), EvidenceError> {
        let id = file.build();
        if !self.wants(id) {
            return Ok(());
        }
        let (host, device) = file.host_and_device();
        self.devices.insert((host, device));
        let builds = [(id, file.read(today(), &mut self.buffer)?)].into();
        self.add(path, Some(host), Ledger { builds })
    }

    fn add(&mut self, path: &Path, host: Option<u64>, file: Ledger) -> Result<(), EvidenceError> {
        if let Some(each) = &mut self.each {
            Part::split(path, host, file).for_each(each);
            return Ok(());
        }
        self.collected.timeline.add(&file);
        self.collected.ledger.merge(file)
    }

    /// Each user and folder of a host has a device id of its own, but they are one host.
    fn unify_devices(&mut self) {
        let mut first_of_host = BTreeMap::new();
        let unified: BTreeMap<u64, u64> = (self.devices.iter())
            .map(|&(host, device)| (device, *first_of_host.entry(host).or_insert(device)))
            .collect();
        let builds = self.collected.ledger.builds.values_mut();
        for source in builds.flat_map(|build| build.sources.values_mut()) {
            source.device = unified.get(&source.device).copied().unwrap_or(source.device);
        }
    }
}

fn entries(folder: &Path) -> io::Result<Vec<(PathBuf, fs::FileType)>> {
    let entries =
        fs::read_dir(folder)?.map(|entry| entry.and_then(|it| Ok((it.path(), it.file_type()?))));
    let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by(|(left, _), (right, _)| left.as_os_str().cmp(right.as_os_str()));
    Ok(entries)
}

/// The runtime starts its files' names with the build id, so most need not be opened.
fn build_in_name(path: &Path) -> Option<BuildId> {
    let (id, _) = path.file_name()?.to_str()?.strip_suffix(EXTENSION)?.split_once('-')?;
    let id = u128::from_str_radix(id, 16).ok().filter(|_| id.len() == 32)?;
    Some(BuildId(id.to_be_bytes()))
}

/// In UTC.
pub fn today() -> Day {
    Day(SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() / 86_400) as u32)
}
