//! Registered builds and their maps.

use metabol_evidence::BuildId;
use metabol_map::UnitId;

use crate::bitmap::UnitTable;
use crate::sql::{Sql, params};
use crate::variant::{Claim, REGISTERED, Variant};
use crate::{BuildRecord, Result, Store, StoreError};

impl Store {
    /// `units` are the ids and numbers of probes that `bundle` describes. A build keeps its first
    /// bundle. Evidence that came before it can be read from now on.
    pub fn register(
        &self,
        record: &BuildRecord,
        units: &[(UnitId, u32)],
        bundle: &[u8],
    ) -> Result<()> {
        let table = UnitTable::new(units);
        let (claim, build) = (Claim::new(record.id, &table), &record.id.0[..]);
        self.database.write(|sql| {
            let variant = Variant::find(sql, &claim, REGISTERED, record.registered)??;
            if variant.standing != REGISTERED {
                let map = params![build, variant.id, &table.0[..], bundle];
                sql.run("INSERT INTO maps VALUES ($1, $2, $3, $4)", map)?;
                Variant { standing: REGISTERED, ..variant }.save(sql, &claim)?;
            }
            let release = "INSERT INTO releases
                VALUES ((SELECT COALESCE(MAX(position), 0) + 1 FROM releases), $1, $2, $3, $4)
                ON CONFLICT DO NOTHING";
            let values = params![build, &*record.release, &*record.name, record.registered];
            sql.run(release, values).map(drop)
        })
    }

    /// In the order of registration.
    pub fn builds(&self) -> Result<Vec<BuildRecord>> {
        let all = "SELECT build, release, name, registered FROM releases ORDER BY position";
        let rows = self.database.read(|sql| sql.run(all, &[]))?;
        let records = rows.into_iter().map(|mut row| {
            Ok(BuildRecord {
                id: BuildId(row.take::<Vec<u8>>()?.try_into().or(Err(StoreError::Damaged))?),
                release: row.take()?,
                name: row.take()?,
                registered: row.take()?,
            })
        });
        records.collect()
    }

    pub fn bundle(&self, build: BuildId) -> Result<Vec<u8>> {
        let select = "SELECT bundle FROM maps WHERE build = $1";
        let row = self.database.read(|sql| sql.first(select, params![&build.0[..]]))?;
        row.ok_or(StoreError::UnknownBuild(build))?.take()
    }
}

/// The id of a registered build's variant, and its units.
pub fn registered(sql: &mut dyn Sql, build: BuildId) -> Result<(u64, UnitTable)> {
    let row =
        sql.first("SELECT variant, units FROM maps WHERE build = $1", params![&build.0[..]])?;
    let mut row = row.ok_or(StoreError::UnknownBuild(build))?;
    Ok((row.take()?, UnitTable(row.take()?)))
}
