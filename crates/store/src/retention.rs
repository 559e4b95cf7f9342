//! Keeps the store small. Each step is a short transaction, so uploads go on meanwhile.
//!
//! Invariant: a hit or run may move to a later day, but it is never dropped.

use std::thread;
use std::time::Duration;

use metabol_map::Day;

use crate::days::{Series, Tally};
use crate::sql::{Sql, params};
use crate::variant::{PendingRoom, REGISTERED};
use crate::{Result, Store};

/// A source is forgotten after this many days with no upload.
const REMEMBERED_DAYS: u32 = 14;
/// Old days are folded into periods of this many.
const PERIOD: u32 = 30;
/// About as many sources are looked at in one transaction.
const SLICE_ROWS: u64 = 20_000;

impl Store {
    /// Forgets quiet sources, and folds the days that are more than `keep_days` old.
    pub fn tidy(&self, today: Day, keep_days: u32) -> Result<()> {
        self.forget_sources(Day(today.0.saturating_sub(REMEMBERED_DAYS)))?;
        let before = Day(today.0.saturating_sub(keep_days) / PERIOD * PERIOD);
        let unfolded = format!(
            "SELECT variant, label, MIN(day), MAX(day) FROM days WHERE day < $1
            GROUP BY variant, label, day / {PERIOD} HAVING COUNT(*) > 1"
        );
        for mut row in self.database.read(|sql| sql.run(&unfolded, params![before]))? {
            let (variant, label): (_, String) = (row.take()?, row.take()?);
            let (first, last) = (row.take()?, row.take()?);
            self.step(|sql| fold(sql, Series { variant, label: &label }, first, last))?;
        }
        Ok(())
    }

    /// Deletes the evidence of all builds that have no map. Only the owner's request does this.
    pub fn discard_pending(&self) -> Result<()> {
        self.database.write(|sql| {
            let pending = format!("variants WHERE standing < {REGISTERED}");
            for table in ["labels", "days", "samples", "sources"] {
                sql.script(&format!(
                    "DELETE FROM {table} WHERE variant IN (SELECT id FROM {pending})"
                ))?;
            }
            sql.script(&format!("DELETE FROM {pending}"))
        })
    }

    /// The room taken by the evidence of builds that have no map.
    pub fn pending_bytes(&self) -> Result<u64> {
        self.database
            .read(|sql| (0..REGISTERED).map(|it| PendingRoom::default().taken(sql, it)).sum())
    }

    /// Keys are hashes, so even ranges of them are even slices, and no index is needed.
    fn forget_sources(&self, before: Day) -> Result<()> {
        const QUIET: &str = "sources WHERE id BETWEEN $1 AND $2 AND received < $3";
        let count = "SELECT CAST(COALESCE(SUM(sources), 0) AS BIGINT) FROM variants";
        let slices = self.database.read(|sql| sql.one(count, &[])?.take::<u64>())? / SLICE_ROWS + 1;
        let width = (1_u64 << 63).div_ceil(slices);
        for start in (0..slices).map(|slice| slice * width) {
            self.step(|sql| {
                let slice = params![start, start + (width - 1), before];
                let select = format!(
                    "SELECT variant, COUNT(*), MAX(first_day) + 1 FROM {QUIET} GROUP BY variant"
                );
                for mut row in sql.run(&select, slice)? {
                    let update = "UPDATE variants SET sources = sources - $2, forgotten_before =
                        CASE WHEN forgotten_before < $3 THEN $3 ELSE forgotten_before END
                        WHERE id = $1";
                    sql.run(
                        update,
                        params![row.take::<u64>()?, row.take::<u64>()?, row.take::<Day>()?],
                    )?;
                }
                sql.run(&format!("DELETE FROM {QUIET}"), slice).map(drop)
            })?;
        }
        Ok(())
    }

    fn step(&self, work: impl Fn(&mut dyn Sql) -> Result<()>) -> Result<()> {
        self.database.write(work)?;
        // Locks are not fair: with no pause, uploads would wait for the last step.
        thread::sleep(Duration::from_millis(5));
        Ok(())
    }
}

fn fold(sql: &mut dyn Sql, series: Series, first: Day, last: Day) -> Result<()> {
    let take = format!(
        "DELETE FROM days WHERE variant = $1 AND label = $2 AND day >= $3 AND day < $4 RETURNING {}",
        Tally::COLUMNS
    );
    for mut row in sql.run(&take, params![series.variant, series.label, first, last])? {
        Tally::read(&mut row)?.add_to(sql, series, last)?;
    }
    Ok(())
}
