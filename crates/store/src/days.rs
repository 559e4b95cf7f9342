//! A build's evidence for each label and day.

use metabol_evidence::BuildId;
use metabol_map::Day;

use crate::bitmap::absorb;
use crate::builds::registered;
use crate::sql::{Param, Row, Sql, params};
use crate::variant::ROW_BYTES;
use crate::{DayEvidence, Filter, Hosts, Result, Store};

/// The rows of one variant that have one label.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub variant: u64,
    pub label: &'a str,
}

/// The evidence of the days from `first_day` to the one that it is filed under.
pub struct Tally {
    pub first_day: Day,
    pub runs: u64,
    pub hosts: Hosts,
    pub hits: Vec<u8>,
}

impl Tally {
    pub const COLUMNS: &str = "first_day, runs, hosts, hits";

    pub fn read(row: &mut Row) -> Result<Tally> {
        let (first_day, runs) = (row.take()?, row.take()?);
        let hosts = Hosts::from_bytes(&row.take::<Vec<u8>>()?);
        Ok(Tally { first_day, runs, hosts, hits: row.take()? })
    }

    /// Writes only the columns that gain something. Returns the room that a new row takes.
    pub fn add_to(&self, sql: &mut dyn Sql, series: Series, day: Day) -> Result<u64> {
        const ROW: &str = "variant = $1 AND label = $2 AND day = $3";
        let key = params![series.variant, series.label, day];
        let select = format!("SELECT {} FROM days WHERE {ROW}", Tally::COLUMNS);
        let Some(mut row) = sql.first(&select, key)? else {
            let hosts = self.hosts.to_bytes();
            let values = params![self.first_day, self.runs, &hosts[..], &self.hits[..]];
            let insert = "INSERT INTO days VALUES ($1, $2, $3, $4, $5, $6, $7)";
            sql.run(insert, &[&key[..], values].concat())?;
            return Ok(ROW_BYTES + self.hits.len() as u64);
        };
        let mut stored = Tally::read(&mut row)?;
        let mut hosts = self.hosts.clone();
        hosts.merge(&stored.hosts);
        let (host_bytes, has_new_hits) = (hosts.to_bytes(), absorb(&mut stored.hits, &self.hits));
        let columns: [(_, Param, _); _] = [
            ("first_day", self.first_day.into(), self.first_day < stored.first_day),
            ("runs", stored.runs.saturating_add(self.runs).into(), self.runs > 0),
            ("hosts", host_bytes[..].into(), hosts != stored.hosts),
            ("hits", stored.hits[..].into(), has_new_hits),
        ];
        let (mut changes, mut values) = (Vec::new(), key.to_vec());
        for (column, value, _) in columns.into_iter().filter(|&(.., is_changed)| is_changed) {
            values.push(value);
            changes.push(format!("{column} = ${}", values.len()));
        }
        if !changes.is_empty() {
            sql.run(&format!("UPDATE days SET {} WHERE {ROW}", changes.join(", ")), &values)?;
        }
        Ok(0)
    }
}

impl Store {
    /// By day, then label. Folded days are included if any of them is selected.
    pub fn days(&self, build: BuildId, filter: &Filter) -> Result<Vec<DayEvidence>> {
        self.database.read(|sql| {
            let (variant, table) = registered(sql, build)?;
            let select = format!("SELECT day, label, {} FROM days", Tally::COLUMNS);
            let mut days = Vec::new();
            for mut row in filter.rows(sql, &select, "day", variant)? {
                let (day, label) = (row.take()?, row.take()?);
                let Tally { runs, hosts, hits, .. } = Tally::read(&mut row)?;
                days.push(DayEvidence { day, label, runs, hosts, hits: table.split(&hits)? });
            }
            days.sort_by(|left, right| (left.day, &left.label).cmp(&(right.day, &right.label)));
            Ok(days)
        })
    }
}

impl Filter {
    /// Runs `select` on the rows whose days, from `first_day` to the column `last_day`, overlap.
    pub(crate) fn rows(
        &self,
        sql: &mut dyn Sql,
        select: &str,
        last_day: &str,
        variant: u64,
    ) -> Result<Vec<Row>> {
        let (since, until) = (self.since.unwrap_or(Day(0)), self.until.unwrap_or(Day(u32::MAX)));
        let mut values = params![variant, since, until].to_vec();
        let mut select =
            format!("{select} WHERE variant = $1 AND {last_day} >= $2 AND first_day <= $3");
        if !self.labels.is_empty() {
            let places = Vec::from_iter((4..).zip(&self.labels).map(|(at, _)| format!("${at}")));
            select += &format!(" AND label IN ({})", places.join(", "));
            values.extend(self.labels.iter().map(|label| Param::Text(label)));
        }
        sql.run(&select, &values)
    }
}
