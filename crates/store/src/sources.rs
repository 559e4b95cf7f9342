//! Remembers what each source, which is one live file on one host, has already added.
//!
//! Invariant: no run counts twice. Where that cannot be known, it does not count.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use metabol_map::Day;

use crate::Result;
use crate::sql::{Param, Sql, params, placeholders};
use crate::variant::{ROW_BYTES, Variant};

/// Rows in one statement.
const CHUNK: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub struct State {
    pub first_day: Day,
    pub last_day: Day,
    pub runs: u64,
    pub received: Day,
}

pub struct Sources {
    known: BTreeMap<u64, State>,
    changed: BTreeSet<u64>,
    limit: u64,
}

impl Sources {
    pub fn load(sql: &mut dyn Sql, keys: &[u64], limit: u64) -> Result<Sources> {
        let mut known = BTreeMap::new();
        for keys in keys.chunks(CHUNK) {
            let select = format!(
                "SELECT id, first_day, last_day, runs, received FROM sources WHERE id IN {}",
                placeholders(1, keys.len())
            );
            for mut row in sql.run(&select, &Vec::from_iter(keys.iter().map(|&key| key.into())))? {
                let (key, first_day, last_day) = (row.take()?, row.take()?, row.take()?);
                let (runs, received) = (row.take()?, row.take()?);
                known.insert(key, State { first_day, last_day, runs, received });
            }
        }
        Ok(Sources { known, changed: BTreeSet::new(), limit })
    }

    /// Returns the runs that are new, and the days on which new hits may have happened.
    pub fn advance(
        &mut self,
        variant: &mut Variant,
        key: u64,
        sent: State,
    ) -> (u64, RangeInclusive<u32>) {
        let Some(known) = self.known.get_mut(&key) else {
            let has_room = variant.sources < self.limit;
            if has_room {
                variant.sources += 1;
                variant.bytes += ROW_BYTES;
                self.known.insert(key, sent);
                self.changed.insert(key);
            }
            let counts = has_room && sent.first_day >= variant.forgotten_before;
            return (if counts { sent.runs } else { 0 }, sent.first_day.0..=sent.last_day.0);
        };
        let before = *known;
        *known = State {
            first_day: before.first_day,
            last_day: before.last_day.max(sent.last_day),
            runs: before.runs.max(sent.runs),
            received: before.received.max(sent.received),
        };
        if *known != before {
            self.changed.insert(key);
        }
        let from = if before.runs == 0 { sent.first_day } else { before.last_day };
        (known.runs - before.runs, from.clamp(sent.first_day, sent.last_day).0..=sent.last_day.0)
    }

    pub fn save(self, sql: &mut dyn Sql, variant: u64) -> Result<()> {
        let rows = Vec::from_iter(self.changed.into_iter().map(|key| -> [Param; 6] {
            let State { first_day, last_day, runs, received } = self.known[&key];
            *params![key, variant, first_day, last_day, runs, received]
        }));
        for rows in rows.chunks(CHUNK) {
            let upsert = format!(
                "INSERT INTO sources VALUES {} ON CONFLICT (id) DO UPDATE
                SET last_day = excluded.last_day, runs = excluded.runs, received = excluded.received",
                placeholders(rows.len(), 6)
            );
            sql.run(&upsert, rows.as_flattened())?;
        }
        Ok(())
    }
}
