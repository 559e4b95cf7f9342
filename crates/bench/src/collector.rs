//! A collector on loopback, with an empty store that goes when it does.

#[allow(unused, reason = "the store's tests need more of it")]
#[path = "../../store/tests/store/place.rs"]
mod place;

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use metabol_client::{Client, TOKEN_VARIABLE, UPLOAD_TOKEN_VARIABLE};
use metabol_image::Image;

pub use self::place::Kind;
use self::place::Place;
use crate::cache::Cache;

pub const TOKEN: &str = "the-main-token-of-the-benchmark";
pub const UPLOAD_TOKEN: &str = "the-upload-token-of-the-benchmark";

impl Kind {
    pub const ALL: [Kind; 2] = [Kind::Sqlite, Kind::Postgres];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Sqlite => "SQLite",
            Kind::Postgres => "PostgreSQL",
        }
    }
}

pub struct Collector {
    pub client: Client,
    process: Process,
    store: Place,
}

struct Process(Child);

impl Collector {
    pub fn start(cache: &Cache, kind: Kind) -> Result<Collector> {
        let mut command = Command::new(&cache.metabol);
        command.args(["serve", "--listen", "127.0.0.1:0", "--store"]).stdout(Stdio::piped());
        command.env(TOKEN_VARIABLE, TOKEN).env(UPLOAD_TOKEN_VARIABLE, UPLOAD_TOKEN);
        let store = Place::new(kind);
        if kind == Kind::Postgres {
            // The tests give it less than its default.
            store.stop_postgres();
            store.start_postgres("-c shared_buffers=128MB", &[]);
        }
        command.arg(&store.location);
        let mut process =
            Process(command.spawn().with_context(|| format!("cannot start {command:?}"))?);
        let mut line = String::new();
        BufReader::new(process.0.stdout.take().expect("it is piped")).read_line(&mut line)?;
        let url = line.strip_prefix("Listening on ").context("the collector did not start")?;
        Ok(Collector { client: Client::with_token(url, TOKEN)?, process, store })
    }

    pub fn register(&self, image: &Image, release: &str) -> Result<()> {
        Ok(self.client.register(image.build, release, "app", &image.to_bundle())?)
    }

    /// The most resident memory that it has had, in bytes.
    pub fn peak_memory(&self) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(peak.context("the collector has ended")?.trim().parse::<u64>()? * 1024)
    }

    pub fn runs(&self) -> Result<u64> {
        self.number("SELECT CAST(SUM(runs) AS BIGINT) FROM days")
    }

    /// The bytes of all tables and indexes, then of the table that makes retries count once.
    pub fn sizes(&self) -> Result<[u64; 2]> {
        let [all, sources] = match self.store.kind {
            Kind::Sqlite => [
                "SELECT SUM(pgsize) FROM dbstat",
                "SELECT SUM(pgsize) FROM dbstat WHERE name = 'sources'",
            ],
            Kind::Postgres => [
                "SELECT SUM(pg_total_relation_size(relid))::BIGINT FROM pg_stat_user_tables",
                "SELECT pg_total_relation_size('sources')",
            ],
        };
        Ok([self.number(all)?, self.number(sources)?])
    }

    fn number(&self, query: &str) -> Result<u64> {
        let location = &self.store.location;
        let number: i64 = match self.store.kind {
            Kind::Sqlite => {
                rusqlite::Connection::open(location)?.query_row(query, [], |row| row.get(0))?
            }
            Kind::Postgres => {
                let mut client = postgres::Client::connect(location, postgres::NoTls)?;
                client.query_one(query, &[])?.try_get(0)?
            }
        };
        Ok(number.try_into()?)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn megabytes(bytes: u64) -> String {
    format!("{:.0} MB", bytes as f64 / 1e6)
}
