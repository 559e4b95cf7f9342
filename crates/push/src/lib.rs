//! Sends a machine's evidence to a collector, through a spool.
//!
//! Invariants: only packed files leave the machine, and nothing is deleted that the collector has
//! not acknowledged. Evidence files are never merged with each other, so hits keep their days.

mod journal;
mod schedule;
mod spool;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use metabol_client::{Client, ClientError};
use metabol_evidence::{Ledger, Part, for_each_part, search_paths};
use xxhash_rust::xxh3::xxh3_64;

use crate::journal::{Journal, build_of};
use crate::spool::Spool;

/// A process that started just before midnight may not have locked yesterday's file yet.
const DAYS_BEFORE_DELETING: u32 = 2;

pub struct Options {
    /// With none, every place where a process may have written.
    pub evidence: Vec<PathBuf>,
    pub label: Option<String>,
    /// Each collector and label gets a folder in this one.
    pub spool: PathBuf,
    /// Delete the live files that are acknowledged and that nothing will write to again.
    pub delete: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum PushError {
    #[error("cannot use {}: {cause}; mend that, or choose a folder with --spool", path.display())]
    Spool { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Client(#[from] ClientError),
}

/// Numbers of parts, each one build's evidence in one file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub found: usize,
    pub sent: usize,
    pub rejected: usize,
    pub waiting: usize,
    pub deleted: usize,
}

pub struct Pusher<'a> {
    client: Client,
    options: Options,
    warn: &'a dyn Fn(&str),
    pub tally: Tally,
    /// What the last scan warned of, which the next does not repeat.
    warned: BTreeSet<String>,
    /// How often the server broke down over each parcel. Those go last, so they block no others.
    suspects: BTreeMap<String, u32>,
}

impl<'a> Pusher<'a> {
    pub fn new(client: Client, options: Options, warn: &'a dyn Fn(&str)) -> Self {
        let (tally, warned, suspects) = Default::default();
        Pusher { client, options, warn, tally, warned, suspects }
    }

    pub fn places(&self) -> Vec<PathBuf> {
        let named = &self.options.evidence;
        let places = if named.is_empty() { search_paths() } else { named.clone() };
        places.into_iter().map(|place| place.canonicalize().unwrap_or(place)).collect()
    }

    /// Makes the next push send everything again, even what was rejected.
    pub fn start_over(&mut self) -> Result<(), PushError> {
        self.with_spool(|_, spool, journal| {
            journal.forget_acknowledgements();
            spool.restore_rejected()
        })
    }

    /// Copies what has changed into the spool.
    fn scan(&mut self) -> Result<(), PushError> {
        self.with_spool(|this, spool, journal| {
            let spools = this.options.spool.canonicalize().unwrap_or(this.options.spool.clone());
            let (mut outcome, mut warnings) = (Ok(()), BTreeSet::new());
            this.tally.found = 0;
            let set_aside = for_each_part(&this.places(), |part| {
                if outcome.is_ok() && !is_parcel(&part.path, &spools) {
                    this.tally.found += 1;
                    outcome = this.take(part, spool, journal, &mut warnings);
                }
            });
            let unread = set_aside.iter().filter(|file| !is_parcel(&file.path, &spools));
            warnings.extend(unread.map(|file| format!("set aside {file}")));
            warnings.difference(&this.warned).for_each(|warning| (this.warn)(warning));
            this.warned = warnings;
            journal.forget_deleted_files();
            outcome
        })
    }

    fn take(
        &mut self,
        mut part: Part,
        spool: &Spool,
        journal: &mut Journal,
        warnings: &mut BTreeSet<String>,
    ) -> Result<(), PushError> {
        let today = metabol_evidence::today().0;
        let entry = journal.review(&mut part, today);
        if entry.is_acknowledged {
            // A file that is still mapped has today as its last day.
            let is_finished = today.saturating_sub(entry.last_day) >= DAYS_BEFORE_DELETING;
            if self.options.delete && part.host.is_some() && is_finished {
                match fs::remove_file(&part.path) {
                    Ok(()) => self.tally.deleted += 1,
                    Err(error) => {
                        warnings.insert(format!("cannot delete {}: {error}", part.path.display()));
                    }
                }
            }
        } else if !journal.has(&part, &entry) || !spool.holds(&entry.parcel) {
            spool.add(&entry.parcel, std::mem::take(&mut part.ledger))?;
            journal.record(&part, entry);
        }
        Ok(())
    }

    /// Sends the parcels that wait, until one fails for a reason that is not its own.
    fn drain(&mut self) -> Result<(), PushError> {
        self.with_spool(|this, spool, journal| {
            let mut parcels = spool.waiting()?;
            parcels.sort_by_key(|name| this.suspects.get(name).copied());
            this.tally.waiting = parcels.len();
            let (mut sent, mut held_builds, mut outcome) = (BTreeSet::new(), Vec::new(), Ok(()));
            for name in &parcels {
                if held_builds.contains(&build_of(name)) {
                    continue;
                }
                match this.send(spool, name) {
                    Ok(is_acknowledged) => {
                        sent.extend(is_acknowledged.then(|| name.clone()));
                        this.tally.waiting -= 1;
                    }
                    Err(PushError::Client(error)) if error.may_blame_build() => {
                        held_builds.push(build_of(name));
                        outcome = Err(error.into());
                    }
                    Err(error) => {
                        outcome = Err(error);
                        break;
                    }
                }
            }
            journal.acknowledge(&sent);
            outcome
        })
    }

    /// Returns whether the parcel was acknowledged, rather than set aside.
    fn send(&mut self, spool: &Spool, name: &str) -> Result<bool, PushError> {
        let bytes = spool.read(name)?;
        let fault = match Ledger::unpack(&bytes) {
            Err(damage) => damage.to_string(),
            Ok(_) => match self.client.upload(&bytes, self.options.label.as_deref()) {
                Ok(()) => {
                    self.tally.sent += 1;
                    self.suspects.remove(name);
                    return spool.remove(name).map(|()| true);
                }
                Err(error) if error.blames_body() => error.to_string(),
                Err(error) => {
                    if error.may_blame_body() {
                        *self.suspects.entry(name.to_owned()).or_default() += 1;
                    }
                    return Err(error.into());
                }
            },
        };
        self.tally.rejected += 1;
        (self.warn)(&format!("set aside {}: {fault}", spool.set_aside(name)?.display()));
        Ok(false)
    }

    /// The journal is saved even if `work` fails, as it may have got part of the way.
    fn with_spool(
        &mut self,
        work: impl FnOnce(&mut Self, &Spool, &mut Journal) -> Result<(), PushError>,
    ) -> Result<(), PushError> {
        let label = self.options.label.as_deref().unwrap_or_default();
        let destination = xxh3_64(format!("{} {label}", self.client.server()).as_bytes());
        let folder = self.options.spool.join(format!("{destination:016x}"));
        let spool = Spool::lock(&folder)?;
        let stored = spool.read_journal()?.map(|bytes| Journal::decode(&bytes));
        if stored == Some(None) {
            let folder = folder.display();
            (self.warn)(&format!("cannot read the journal in {folder}, so all is sent again"));
        }
        let stored = stored.flatten();
        let mut journal = stored.clone().unwrap_or_default();
        let outcome = work(self, &spool, &mut journal);
        let is_saved = stored.as_ref() == Some(&journal);
        outcome.and(if is_saved { Ok(()) } else { spool.write_journal(&journal.encode()) })
    }
}

/// The spool may lie in an evidence folder, or be one.
fn is_parcel(path: &Path, spools: &Path) -> bool {
    path.strip_prefix(spools).is_ok_and(|rest| {
        let first = rest.iter().next().and_then(|name| name.to_str()).unwrap_or_default();
        first.len() == 16 && u64::from_str_radix(first, 16).is_ok()
    })
}
