//! SQLite, with a write-ahead log that is synced at each commit.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, params_from_iter};

use super::value::Value;
use super::{Param, Row, Sql};
use crate::{Result, StoreError};

pub fn connect(path: &Path) -> Result<Connection> {
    // Maps describe private code. SQLite gives its other files the mode of this one, and reports
    // whatever keeps it from being made.
    let _ = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(20))?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -16000;
         PRAGMA journal_size_limit = 16000000",
    )?;
    Ok(connection)
}

impl Sql for Connection {
    fn run(&mut self, statement: &str, params: &[Param]) -> Result<Vec<Row>> {
        let mut statement = self.prepare_cached(&statement.replace('$', "?"))?;
        let columns = statement.column_count();
        let params = params.iter().map(|&param| match param {
            Param::Number(number) => ValueRef::Integer(number),
            Param::Text(text) => ValueRef::Text(text.as_bytes()),
            Param::Bytes(bytes) => ValueRef::Blob(bytes),
        });
        let rows = statement.query_map(params_from_iter(params), |row| {
            let values = (0..columns).map(|at| match row.get_ref(at)? {
                ValueRef::Integer(number) => Ok(Value::Number(number)),
                ValueRef::Text(_) => row.get(at).map(Value::Text),
                _ => row.get(at).map(Value::Bytes),
            });
            Ok(Row(values.collect::<Result<Vec<_>, _>>()?.into_iter()))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn script(&mut self, statements: &str) -> Result<()> {
        Ok(self.execute_batch(statements)?)
    }

    fn begin_write(&mut self) -> Result<()> {
        self.script("BEGIN IMMEDIATE")
    }

    fn begin_read(&mut self) -> Result<()> {
        self.script("BEGIN")
    }

    fn key_and_bytes_types(&self) -> (&'static str, &'static str) {
        ("INTEGER", "BLOB")
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        StoreError::Database(error.to_string())
    }
}
