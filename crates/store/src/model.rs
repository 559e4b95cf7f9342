//! What goes into and comes out of a store.

use std::collections::BTreeMap;

use metabol_evidence::BuildId;
use metabol_map::{Day, UnitId};

use crate::Hosts;

pub const DEFAULT_LABEL: &str = "production";
/// Uploads with these labels are taken however many other labels a build has.
pub const STANDARD_LABELS: [&str; 3] = [DEFAULT_LABEL, "staging", "tests"];

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A bit for each probe of each unit, the lowest bit first.
pub type Hits = BTreeMap<UnitId, Vec<u8>>;

/// A binary of a release. A build that several releases ship has a record for each.
#[derive(Clone, Debug, PartialEq)]
pub struct BuildRecord {
    pub id: BuildId,
    pub release: String,
    pub name: String,
    pub registered: Day,
}

/// The default selects everything. Both days are inclusive.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// None means all.
    pub labels: Vec<String>,
    pub since: Option<Day>,
    pub until: Option<Day>,
}

/// One build's evidence for one day and label. Days that were folded together go by their last.
#[derive(Clone, Debug, PartialEq)]
pub struct DayEvidence {
    pub day: Day,
    pub label: String,
    /// The runs that started on this day. It is 0 if only older processes were running.
    pub runs: u64,
    /// The hosts that were running the build. With none, the day is no exposure.
    pub hosts: Hosts,
    pub hits: Hits,
}

/// Who sent an upload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    /// The owner, whose past days and unit tables are believed.
    Owner,
    /// Anybody who has a copy of the app.
    App,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Room for the evidence of builds that have no map yet, once for each kind of [`Trust`].
    pub pending_bytes: u64,
    /// Apps cannot give a build more labels than this.
    pub labels: u64,
    /// Once this many sources of one build are remembered, further ones add hits but no runs.
    pub sources: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { pending_bytes: 1 << 30, labels: 16, sources: 50_000_000 }
    }
}

/// Why evidence or a map was not taken.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the units and probes are not those of build {0}")]
    WrongBuild(BuildId),
    #[error("build {0} is not registered, and the room for such evidence is full; register it")]
    NoRoom(BuildId),
    #[error("build {0} has too many labels; use one that it has, or the main token")]
    TooManyLabels(BuildId),
    #[error("the upload has more than {0} {1}; send it in parts")]
    TooLarge(u64, &'static str),
    #[error("the upload holds no evidence")]
    Empty,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0}")]
    Database(String),
    #[error("no random numbers: {0}")]
    Random(#[from] getrandom::Error),
    #[error("a store is a file's path or a postgres:// URL")]
    Location,
    #[error("its schema has version {found}, and this metabol knows only up to {known}; upgrade")]
    NewerSchema { found: u64, known: u64 },
    #[error("the store holds a row that metabol did not write")]
    Damaged,
    #[error("build {0} is not registered")]
    UnknownBuild(BuildId),
    #[error(transparent)]
    Refused(#[from] Refusal),
}
