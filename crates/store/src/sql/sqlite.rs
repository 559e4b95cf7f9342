//! SQLite, with a write-ahead log that is synced at each commit.

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, params_from_iter};

use super::value::Value;
use super::{Param, Row, Sql};
use crate::{Result, StoreError};

const PATIENCE: Duration = Duration::from_secs(20);

pub fn connect(path: &Path) -> Result<Connection> {
    // Maps describe private code. SQLite gives its other files the mode of this one, and reports
    // whatever keeps it from being made.
    let _ = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    let connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(64);
    // SQLite does not wait for another process that is turning the log on.
    let (start, log_on) =
        (Instant::now(), || connection.execute_batch("PRAGMA journal_mode = WAL"));
    while let Err(error) = log_on() {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || start.elapsed() > PATIENCE
        {
            return Err(error.into());
        }
        thread::sleep(Duration::from_millis(10));
    }
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA cache_size = -16000;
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
