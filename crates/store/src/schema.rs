//! The tables, as a list of migrations. One that was released never changes.

use crate::sql::{Sql, params};
use crate::{Result, StoreError};

/// Both databases take this SQL, once `ROW_KEY` and `BYTES` are spelled their way.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE settings (name TEXT PRIMARY KEY, value BYTES NOT NULL);
    CREATE TABLE variants (
        id ROW_KEY PRIMARY KEY, build BYTES NOT NULL, digest BYTES NOT NULL,
        standing BIGINT NOT NULL, known_since BIGINT NOT NULL, forgotten_before BIGINT NOT NULL,
        sources BIGINT NOT NULL, bytes BIGINT NOT NULL, UNIQUE (build, digest));
    CREATE TABLE maps (
        build BYTES PRIMARY KEY, variant BIGINT NOT NULL, units BYTES NOT NULL,
        bundle BYTES NOT NULL);
    CREATE TABLE releases (
        position ROW_KEY PRIMARY KEY, build BYTES NOT NULL, release TEXT NOT NULL,
        name TEXT NOT NULL, registered BIGINT NOT NULL, UNIQUE (build, release, name));
    CREATE TABLE labels (variant BIGINT, label TEXT, PRIMARY KEY (variant, label));
    CREATE TABLE days (
        variant BIGINT, label TEXT, day BIGINT, first_day BIGINT NOT NULL, runs BIGINT NOT NULL,
        hosts BYTES NOT NULL, hits BYTES NOT NULL, PRIMARY KEY (variant, label, day));
    CREATE TABLE samples (
        variant BIGINT, label TEXT, device BIGINT, first_day BIGINT NOT NULL,
        last_day BIGINT NOT NULL, hits BYTES NOT NULL, PRIMARY KEY (variant, label, device));
    CREATE TABLE sources (
        id ROW_KEY PRIMARY KEY, variant BIGINT NOT NULL, first_day BIGINT NOT NULL,
        last_day BIGINT NOT NULL, runs BIGINT NOT NULL, received BIGINT NOT NULL)
"];

pub fn migrate(sql: &mut dyn Sql) -> Result<()> {
    sql.script("CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY)")?;
    let found: u64 = sql.one("SELECT COALESCE(MAX(version), 0) FROM migrations", &[])?.take()?;
    let known = MIGRATIONS.len() as u64;
    if found > known {
        return Err(StoreError::NewerSchema { found, known });
    }
    for (version, migration) in (1_u64..).zip(MIGRATIONS).skip(found as usize) {
        let (key, bytes) = sql.key_and_bytes_types();
        sql.script(&migration.replace("ROW_KEY", key).replace("BYTES", bytes))?;
        sql.run("INSERT INTO migrations VALUES ($1)", params![version])?;
    }
    Ok(())
}
