//! The hits of single hosts, for the share of hosts that ran a site.
//!
//! Invariant: a series holds the devices with the smallest hashes. One that is dropped can never
//! return, so each that is held has all of its uploads.

use std::collections::BTreeMap;

use metabol_evidence::BuildId;
use metabol_map::Day;

use crate::bitmap::absorb;
use crate::builds::registered;
use crate::days::Series;
use crate::sql::{Sql, params};
use crate::variant::ROW_BYTES;
use crate::{Filter, Hits, Result, Store};

pub const SAMPLED: usize = 128;

/// What one device sent in one batch of uploads.
pub struct Sighting<'a> {
    pub first_day: Day,
    pub last_day: Day,
    pub bitmaps: Vec<&'a [u8]>,
}

impl<'a> Sighting<'a> {
    pub fn add(&mut self, first_day: Day, last_day: Day, bitmap: &'a [u8]) {
        self.first_day = self.first_day.min(first_day);
        self.last_day = self.last_day.max(last_day);
        // The sources of a merged file share one bitmap.
        if !self.bitmaps.last().is_some_and(|&last| std::ptr::eq(last, bitmap)) {
            self.bitmaps.push(bitmap);
        }
    }
}

/// `devices` are keyed by hash. Returns the room that the sample grew by.
pub fn add(sql: &mut dyn Sql, series: Series, devices: &BTreeMap<u64, Sighting>) -> Result<u64> {
    const SERIES: &str = "variant = $1 AND label = $2";
    let Series { variant, label } = series;
    let extent = format!("SELECT COUNT(*), COALESCE(MAX(device), 0) FROM samples WHERE {SERIES}");
    let mut extent = sql.one(&extent, params![variant, label])?;
    let (mut held, largest): (u64, u64) = (extent.take()?, extent.take()?);
    let bound = if held < SAMPLED as u64 { u64::MAX } else { largest };
    let mut grown = 0;
    for (&device, sighting) in devices.range(..=bound).take(SAMPLED) {
        let select =
            format!("SELECT first_day, last_day, hits FROM samples WHERE {SERIES} AND device = $3");
        let stored = sql.first(&select, params![variant, label, device])?;
        let (mut days, mut hits) = ((sighting.first_day, sighting.last_day), Vec::new());
        let mut is_changed = true;
        if let Some(mut row) = stored {
            let known: (Day, Day) = (row.take()?, row.take()?);
            days = (days.0.min(known.0), days.1.max(known.1));
            (hits, is_changed) = (row.take()?, days != known);
        } else {
            held += 1;
            if held <= SAMPLED as u64 {
                grown += ROW_BYTES + sighting.bitmaps[0].len() as u64;
            }
        }
        sighting.bitmaps.iter().for_each(|bitmap| is_changed |= absorb(&mut hits, bitmap));
        if is_changed {
            let upsert = "INSERT INTO samples VALUES ($1, $2, $3, $4, $5, $6)
                ON CONFLICT (variant, label, device)
                DO UPDATE SET first_day = $4, last_day = $5, hits = $6";
            sql.run(upsert, params![variant, label, device, days.0, days.1, &hits[..]])?;
        }
    }
    if held > SAMPLED as u64 {
        let trim = format!(
            "DELETE FROM samples WHERE {SERIES} AND device >=
            (SELECT device FROM samples WHERE {SERIES} ORDER BY device LIMIT 1 OFFSET {SAMPLED})"
        );
        sql.run(&trim, params![variant, label])?;
    }
    Ok(grown)
}

impl Store {
    /// Up to 128 hosts, each with all that it ever hit in this build under the filter's labels.
    /// The filter's days only choose hosts. A host goes by a hash of its device id, which is the
    /// same in every build; they come in ascending order, and the smallest are a fair sample.
    pub fn host_sample(&self, build: BuildId, filter: &Filter) -> Result<Vec<(u64, Hits)>> {
        self.database.read(|sql| {
            let (variant, table) = registered(sql, build)?;
            let select = "SELECT device, hits FROM samples";
            let mut devices = BTreeMap::<u64, Vec<u8>>::new();
            for mut row in filter.rows(sql, select, "last_day", variant)? {
                absorb(devices.entry(row.take()?).or_default(), &row.take::<Vec<u8>>()?);
            }
            let sample = devices.into_iter().take(SAMPLED);
            sample.map(|(device, hits)| Ok((device, table.split(&hits)?))).collect()
        })
    }
}
