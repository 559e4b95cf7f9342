//! Chooses what the next build need not probe.
//!
//! Skipped code leaves no evidence, so its entry ages. Once an entry is too old it is left out, the
//! code is probed for a release, and it comes back with a new date if it still runs.
//!
//! Invariant: the result depends on the report and the policy, never on the clock.

use metabol_baseline::{Entry, Row};
use metabol_history::History;
use metabol_map::Day;
use metabol_verdict::{Body, Status, Verdicts};
use rayon::prelude::*;

#[derive(Clone, Copy, Debug)]
pub struct Expiry {
    /// Lifetimes are spread evenly, by the hash of the function, from a sixth of this up to this.
    pub max_age_days: u32,
    /// The most entries, in percent, that one baseline leaves out. The oldest go first.
    pub max_percent: u8,
}

pub struct Plan {
    pub rows: Vec<Row>,
    pub expired: usize,
}

/// `today` is the last day of the evidence. With a history, an entry is dated by its last run.
pub fn plan(verdicts: &Verdicts, history: Option<&History>, today: Day, expiry: Expiry) -> Plan {
    let (mut rows, idle): (Vec<Row>, Vec<Row>) =
        rows(verdicts, history, today).into_iter().partition(|row| row.entry.live.contains(&true));
    let age = |row: &Row| today.0.saturating_sub(row.entry.day.0);
    let is_due = |row: &Row| age(row) >= expiry.lifetime(row.key.0);
    rows.par_sort_unstable_by_key(|row| (is_due(row), age(row), row.key, row.body));
    let due = rows.len() - rows.partition_point(|row| !is_due(row));
    let expired = due.min((rows.len() * usize::from(expiry.max_percent)).div_ceil(100));
    rows.truncate(rows.len() - expired);
    rows.extend(idle);
    Plan { rows, expired }
}

impl Expiry {
    /// At least a day, so that what the evidence has just shown is never left out.
    fn lifetime(self, hash: u64) -> u32 {
        let longest = self.max_age_days.max(1);
        let shortest = longest.div_ceil(6);
        shortest + (hash % u64::from(longest - shortest + 1)) as u32
    }
}

/// A function that never ran gets a row too, which tells the pass that small probes will do.
fn rows(verdicts: &Verdicts, history: Option<&History>, today: Day) -> Vec<Row> {
    let bodies =
        verdicts.functions.iter().flat_map(|it| it.bodies.iter().map(|body| (body, &*it.symbol)));
    let mut bodies: Vec<(&Body, &str)> = bodies.collect();
    bodies.par_sort_unstable_by_key(|(body, _)| (body.key, body.hash));
    let alike = bodies
        .par_chunk_by(|(left, _), (right, _)| (left.key, left.hash) == (right.key, right.hash));
    let rows = alike.filter_map(|alike| {
        // The pass cannot tell twins in two folders apart, so it may skip only what both ran.
        let (first, symbol) = alike[0];
        let ran =
            |body: &Body, at: usize| body.blocks.get(at).is_some_and(|it| it.status.is_live());
        let live = (0..first.blocks.len()).map(|at| alike.iter().all(|(body, _)| ran(body, at)));
        let live: Vec<bool> = live.collect();
        let dated = |body: &Body| body.known_since().or_else(|| history?.site(body, 0).last_seen);
        let day = alike.iter().filter_map(|(body, _)| dated(body)).min().unwrap_or(today);
        let is_idle = alike.iter().all(|(body, _)| body.blocks[0].status == Status::Dead);
        (is_idle || live.contains(&true)).then(|| Row {
            key: first.key,
            body: first.hash,
            entry: Entry { day, live },
            name: if is_idle { "-".into() } else { metabol_names::demangle(symbol).qualified },
        })
    });
    rows.collect()
}

#[cfg(test)]
mod tests;
