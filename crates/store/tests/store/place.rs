//! An empty store of either kind in a scratch folder. The collector's tests use it too.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use metabol_store::Store;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Sqlite,
    Postgres,
}

/// Makes each function, which takes a [`Place`], a test on each kind of store.
macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $test() { super::$test(&super::Place::new(super::Kind::Sqlite)) })*
        }
        mod postgres {
            $(#[test] fn $test() { super::$test(&super::Place::new(super::Kind::Postgres)) })*
        }
    };
}
pub(crate) use on_both_stores;

pub struct Place {
    pub kind: Kind,
    pub location: String,
    scratch: tempfile::TempDir,
    user: Option<u32>,
}

impl Place {
    pub fn new(kind: Kind) -> Place {
        let scratch = tempfile::tempdir().unwrap();
        let user = (scratch.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        let folder = scratch.path().to_str().unwrap().to_owned();
        let location = match kind {
            Kind::Sqlite => format!("{folder}/évidence store.db"),
            Kind::Postgres => format!("postgres://metabol@{}/postgres", folder.replace('/', "%2F")),
        };
        let place = Place { kind, location, scratch, user };
        if kind == Kind::Postgres {
            chown(&folder, user, user).unwrap();
            let options = ["--no-sync", "--auth=trust", "-Umetabol", "--no-locale", "-EUTF8"];
            succeed(place.tool("initdb").args(options));
            place.start_postgres("", &[]);
        }
        place
    }

    pub fn open(&self) -> Store {
        Store::open(&self.location).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Unless `options` say otherwise, it listens only on a socket in the scratch folder.
    pub fn start_postgres(&self, options: &str, environment: &[(&str, OsString)]) {
        let folder = self.scratch.path().display();
        let options = format!("-h '' -p 5432 -k '{folder}' -c shared_buffers=16MB {options}");
        let mut control = self.tool("pg_ctl");
        succeed(control.args(["start", "-l", "log", "-o", &options]).envs(environment.to_vec()));
    }

    /// As in a crash: there is no checkpoint, and the next start replays the log.
    pub fn stop_postgres(&self) {
        self.tool("pg_ctl").args(["stop", "--mode=immediate"]).output().unwrap();
    }

    /// One of PostgreSQL's programs, which Debian keeps off `PATH`, run as the cluster's owner.
    fn tool(&self, name: &str) -> Command {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let found = versions.map(|it| it.path().join("bin").join(name)).filter(|it| it.exists());
        let mut command = Command::new(found.max().unwrap_or(name.into()));
        command.current_dir(self.scratch.path()).env("PGDATA", self.path("data"));
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if self.kind == Kind::Postgres && self.path("data/postmaster.pid").exists() {
            self.stop_postgres();
        }
    }
}

fn succeed(command: &mut Command) {
    let output = command.output().expect("PostgreSQL is missing; run scripts/setup tests");
    assert!(output.status.success(), "{command:?}\n{output:?}");
}
