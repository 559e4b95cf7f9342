//! One way to talk to both databases.
//!
//! Invariant: one transaction writes at a time, among all collectors of a store. So a writer may
//! read a row, change it in Rust and write it back.

mod postgres;
mod sqlite;
mod value;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use value::params;
pub use value::{Param, Row};

use crate::{Result, StoreError};

const IDLE_READERS: usize = 4;

/// A connection. Statements name their parameters `$1`, `$2` and so on.
pub trait Sql: Send {
    fn run(&mut self, statement: &str, params: &[Param]) -> Result<Vec<Row>>;
    fn script(&mut self, statements: &str) -> Result<()>;
    /// Starts a transaction that holds the store's write lock.
    fn begin_write(&mut self) -> Result<()>;
    /// Starts a transaction that sees one state of the store.
    fn begin_read(&mut self) -> Result<()>;
    fn key_and_bytes_types(&self) -> (&'static str, &'static str);

    fn first(&mut self, statement: &str, params: &[Param]) -> Result<Option<Row>> {
        Ok(self.run(statement, params)?.into_iter().next())
    }

    fn one(&mut self, statement: &str, params: &[Param]) -> Result<Row> {
        self.first(statement, params)?.ok_or(StoreError::Damaged)
    }
}

/// `($1, $2), ($3, $4)` for two rows of two columns.
pub fn placeholders(rows: usize, columns: usize) -> String {
    let row = |row| Vec::from_iter((1..=columns).map(|at| format!("${}", row * columns + at)));
    Vec::from_iter((0..rows).map(|at| format!("({})", row(at).join(", ")))).join(", ")
}

pub struct Database {
    location: Location,
    writer: Mutex<Option<Box<dyn Sql>>>,
    readers: Mutex<Vec<Box<dyn Sql>>>,
}

enum Location {
    Sqlite(PathBuf),
    Postgres(Box<::postgres::Config>),
}

impl Database {
    pub fn new(location: &OsStr) -> Result<Database> {
        let text = location.to_string_lossy();
        let location = match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Location::Postgres(postgres::config(&text)?),
            Some(_) => return Err(StoreError::Location),
            // SQLite gives names such as `:memory:` a meaning that would lose the evidence.
            None => Location::Sqlite(std::path::absolute(location).or(Err(StoreError::Location))?),
        };
        Ok(Database { location, writer: Mutex::default(), readers: Mutex::default() })
    }

    /// `work` must be idempotent, as it may be run twice.
    pub fn write<T>(&self, work: impl Fn(&mut dyn Sql) -> Result<T>) -> Result<T> {
        self.transact(&mut lock(&self.writer), |sql| sql.begin_write().and_then(|()| work(sql)))
    }

    pub fn read<T>(&self, work: impl Fn(&mut dyn Sql) -> Result<T>) -> Result<T> {
        let mut idle = lock(&self.readers).pop();
        let result = self.transact(&mut idle, |sql| sql.begin_read().and_then(|()| work(sql)));
        let mut readers = lock(&self.readers);
        if readers.len() < IDLE_READERS {
            readers.extend(idle);
        }
        result
    }

    /// A connection that fails is closed, which rolls it back. One that was idle may have outlived
    /// its server, so a new one gets a second try.
    fn transact<T>(
        &self,
        idle: &mut Option<Box<dyn Sql>>,
        work: impl Fn(&mut dyn Sql) -> Result<T>,
    ) -> Result<T> {
        let earlier = idle.take();
        let mut attempt = |mut sql: Box<dyn Sql>| {
            let result = work(&mut *sql)?;
            sql.script("COMMIT")?;
            *idle = Some(sql);
            Ok(result)
        };
        match earlier.map(&mut attempt) {
            None | Some(Err(StoreError::Database(_))) => attempt(match &self.location {
                Location::Sqlite(path) => Box::new(sqlite::connect(path)?),
                Location::Postgres(config) => Box::new(postgres::connect(config)?),
            }),
            Some(result) => result,
        }
    }
}

/// A panic leaves no connection behind, so what the lock guards is still sound.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
