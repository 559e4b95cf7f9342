//! A variant is a build together with the unit table that somebody claims for it.
//!
//! Invariant: evidence is filed by variant. So a forged table that arrives before the map shares
//! no row with the real one, and cannot keep it out.

use std::collections::btree_map::{BTreeMap, Entry};

use metabol_evidence::BuildId;
use metabol_map::Day;
use sha2::{Digest, Sha256};

use crate::bitmap::UnitTable;
use crate::sql::{Sql, params};
use crate::{Refusal, Result};

/// Only apps have sent this table.
pub const CLAIMED: u64 = 0;
/// The owner has sent this table.
pub const VOUCHED: u64 = 1;
/// The table is that of the build's map.
pub const REGISTERED: u64 = 2;

/// What a row is taken to need beside its bitmap, with its index entry.
pub const ROW_BYTES: u64 = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    pub build: BuildId,
    digest: [u8; 32],
}

impl Claim {
    pub fn new(build: BuildId, table: &UnitTable) -> Claim {
        Claim { build, digest: Sha256::digest(&table.0).into() }
    }
}

pub struct Variant {
    pub id: u64,
    pub standing: u64,
    /// When the store first heard of it.
    pub known_since: Day,
    /// Sources that began before this day may have been counted and then forgotten.
    pub forgotten_before: Day,
    /// How many of its sources are remembered.
    pub sources: u64,
    /// The room that it took while it had no map.
    pub bytes: u64,
}

impl Variant {
    /// The stored variant, or a new one that is not saved yet. It is refused if another variant of
    /// the build has a standing of `rival` or more, and no less than its own.
    pub fn find(
        sql: &mut dyn Sql,
        claim: &Claim,
        rival: u64,
        today: Day,
    ) -> Result<Result<Variant, Refusal>> {
        let best = "SELECT digest, id, standing, known_since, forgotten_before, sources, bytes
            FROM variants WHERE build = $1 AND (digest = $2 OR standing >= $3)
            ORDER BY standing DESC LIMIT 1";
        let Some(mut row) =
            sql.first(best, params![&claim.build.0[..], &claim.digest[..], rival])?
        else {
            return Ok(Ok(Variant {
                id: sql.one("SELECT COALESCE(MAX(id), 0) + 1 FROM variants", &[])?.take()?,
                standing: CLAIMED,
                known_since: today,
                forgotten_before: Day(0),
                sources: 0,
                bytes: 0,
            }));
        };
        if row.take::<Vec<u8>>()? != claim.digest {
            return Ok(Err(Refusal::WrongBuild(claim.build)));
        }
        Ok(Ok(Variant {
            id: row.take()?,
            standing: row.take()?,
            known_since: row.take()?,
            forgotten_before: row.take()?,
            sources: row.take()?,
            bytes: row.take()?,
        }))
    }

    pub fn save(&self, sql: &mut dyn Sql, claim: &Claim) -> Result<()> {
        let upsert = "INSERT INTO variants VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
            ON CONFLICT (id) DO UPDATE SET standing = $4, sources = $7, bytes = $8";
        let Variant { id, standing, known_since, forgotten_before, sources, bytes } = *self;
        let (build, digest) = (&claim.build.0[..], &claim.digest[..]);
        let values =
            params![id, build, digest, standing, known_since, forgotten_before, sources, bytes];
        sql.run(upsert, values).map(drop)
    }
}

/// The room that the variants of each standing take, summed at most once in a transaction.
#[derive(Default)]
pub struct PendingRoom(BTreeMap<u64, u64>);

impl PendingRoom {
    pub fn taken(&mut self, sql: &mut dyn Sql, standing: u64) -> Result<u64> {
        let sum =
            "SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM variants WHERE standing = $1";
        Ok(match self.0.entry(standing) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(sql.one(sum, params![standing])?.take()?),
        })
    }

    pub fn grow(&mut self, standing: u64, bytes: u64) {
        self.0.entry(standing).and_modify(|taken| *taken += bytes);
    }
}
