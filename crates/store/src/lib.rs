//! Keeps a fleet's evidence and its builds' maps, in SQLite or PostgreSQL.
//!
//! Invariants: a call that returns has made its change durable. Every change is idempotent, so it
//! may be retried after any failure. No hit of a registered build is ever dropped.
//!
//! All calls block. Do not make them, or drop a [`Store`], on a thread that runs async tasks.

mod add;
mod bitmap;
mod builds;
mod days;
mod hosts;
mod model;
mod retention;
mod sample;
mod schema;
mod sources;
mod sql;
mod variant;

use std::ffi::OsStr;

pub use add::Upload;
pub use hosts::Hosts;
pub use metabol_evidence::today;
pub use model::*;
use sql::{Database, params};

pub struct Store {
    database: Database,
    limits: Limits,
    /// Seeds the hashes of ids, so that an uploader cannot choose which devices are sampled.
    salt: u64,
}

impl Store {
    /// `location` is a `postgres://` URL or the path of a SQLite file, which is made if need be.
    pub fn open(location: impl AsRef<OsStr>) -> Result<Store> {
        let database = Database::new(location.as_ref())?;
        database.write(schema::migrate)?;
        let mut store = Store { database, limits: Limits::default(), salt: 0 };
        let salt = store.setting("salt", &getrandom::u64()?.to_le_bytes())?;
        store.salt = u64::from_le_bytes(salt.try_into().or(Err(StoreError::Damaged))?);
        Ok(store)
    }

    pub fn with_limits(self, limits: Limits) -> Store {
        Store { limits, ..self }
    }

    /// The value that all collectors of this store share. The first to ask sets it to `initial`.
    pub fn setting(&self, name: &str, initial: &[u8]) -> Result<Vec<u8>> {
        self.database.write(|sql| {
            let insert = "INSERT INTO settings VALUES ($1, $2) ON CONFLICT DO NOTHING";
            sql.run(insert, params![name, initial])?;
            sql.one("SELECT value FROM settings WHERE name = $1", params![name])?.take()
        })
    }

    /// Fails if the store cannot be read.
    pub fn ping(&self) -> Result<()> {
        self.database.read(|sql| sql.run("SELECT version FROM migrations", &[]).map(drop))
    }

    /// It has 63 bits, so that SQL and Rust order hashes alike.
    fn hash(&self, parts: &[&[u8]]) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(&parts.concat(), self.salt) >> 1
    }
}
