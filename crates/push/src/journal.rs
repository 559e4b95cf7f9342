//! What each evidence file held when it was last spooled, and whether the collector has that.
//!
//! A journal is [`MAGIC`], which ends in a version, the [`Journal`] in postcard's encoding, then a
//! hash. Invariant: nothing in it is sent, and losing it loses no hit.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;
use std::time::SystemTime;

use metabol_abi::EXTENSION;
use metabol_evidence::Part;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

const MAGIC: &[u8] = b"metabol push journal 1\n";
const SECONDS_PER_DAY: u64 = 86_400;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Journal {
    /// By path and build id.
    entries: BTreeMap<(OsString, [u8; 16]), Entry>,
    /// The first device id that was met for each host. Each user and folder has one of its own.
    devices: BTreeMap<u64, u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// A hash of the path and the ids of the sources.
    identity: u64,
    /// A hash of the evidence, less the days that a live file gains by being mapped.
    content: u64,
    pub last_day: u32,
    pub parcel: String,
    pub is_acknowledged: bool,
}

impl Journal {
    pub fn decode(bytes: &[u8]) -> Option<Journal> {
        let (encoded, check) = bytes.strip_prefix(MAGIC)?.split_last_chunk()?;
        (xxh3_64(encoded) == u64::from_le_bytes(*check)).then_some(())?;
        postcard::from_bytes(encoded).ok()
    }

    pub fn encode(&self) -> Vec<u8> {
        let encoded = postcard::to_stdvec(self).expect("maps have a known length");
        [MAGIC, &encoded, &xxh3_64(&encoded).to_le_bytes()].concat()
    }

    /// Gives a live file its host's device id and its last day, and returns the entry for the part
    /// as it is now.
    pub fn review(&mut self, part: &mut Part, today: u32) -> Entry {
        let host = part.host;
        let mut identity = Xxh3::new();
        identity.update(part.path.as_os_str().as_encoded_bytes());
        let mut last_day = 0;
        for source in part.sources_mut() {
            identity.update(&source.id.to_le_bytes());
            last_day = last_day.max(source.last_day);
            if let Some(host) = host {
                source.device = *self.devices.entry(host).or_insert(source.device);
                source.last_day = source.first_day;
            }
        }
        let (identity, content) = (identity.digest(), xxh3_64(&part.ledger.pack()));
        let earlier = self.entries.get(&key(part)).filter(|entry| entry.identity == identity);
        if host.is_some() {
            // Once its last process ends, a file reads as of its first day again. Hits that came
            // since the last look must not be dated back to then.
            if let Some(earlier) = earlier {
                let written = (earlier.content != content).then(|| day_written(&part.path));
                let written = written.map_or(0, |day| day.unwrap_or(today).min(today));
                last_day = last_day.max(earlier.last_day).max(written);
            }
            part.sources_mut().for_each(|source| source.last_day = last_day);
        }
        match earlier {
            Some(same) if (same.content, same.last_day) == (content, last_day) => same.clone(),
            _ => {
                let parcel = format!("{last_day:06}-{}-{identity:016x}{EXTENSION}", part.build);
                Entry { identity, content, last_day, parcel, is_acknowledged: false }
            }
        }
    }

    pub fn has(&self, part: &Part, entry: &Entry) -> bool {
        self.entries.get(&key(part)) == Some(entry)
    }

    pub fn record(&mut self, part: &Part, entry: Entry) {
        self.entries.insert(key(part), entry);
    }

    pub fn acknowledge(&mut self, parcels: &BTreeSet<String>) {
        let sent = self.entries.values_mut().filter(|entry| parcels.contains(&entry.parcel));
        sent.for_each(|entry| entry.is_acknowledged = true);
    }

    pub fn forget_acknowledgements(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.is_acknowledged = false);
    }

    pub fn forget_deleted_files(&mut self) {
        self.entries.retain(|(path, _), _| Path::new(path).try_exists().unwrap_or(true));
    }
}

/// The build id in a parcel's name.
pub fn build_of(parcel: &str) -> Option<&str> {
    parcel.split('-').nth(1)
}

fn key(part: &Part) -> (OsString, [u8; 16]) {
    (part.path.clone().into(), part.build.0)
}

fn day_written(path: &Path) -> Option<u32> {
    let written = path.metadata().ok()?.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH);
    (written.ok()?.as_secs() / SECONDS_PER_DAY).try_into().ok()
}

#[test]
fn a_journal_that_is_cut_or_changed_is_not_read() {
    let parcel = "parcel".into();
    let entry = Entry { identity: 1, content: 2, last_day: 3, parcel, is_acknowledged: false };
    let journal =
        Journal { entries: [(("é".into(), [4; 16]), entry)].into(), devices: [(5, 6)].into() };
    let bytes = journal.encode();
    assert_eq!(Journal::decode(&bytes), Some(journal));
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 1;
        assert_eq!((Journal::decode(&bytes[..at]), Journal::decode(&changed)), (None, None));
    }
}
