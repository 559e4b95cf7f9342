//! Debian's PostgreSQL, in a temporary folder and on loopback, with its default settings.

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::process;

/// It stops when dropped.
pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    port: u16,
}

impl Postgres {
    pub fn start() -> Result<Postgres> {
        let programs = glob::glob("/usr/lib/postgresql/*/bin")?.flatten().last();
        let programs = programs.context("PostgreSQL is missing; run scripts/setup tests")?;
        let folder = tempfile::tempdir()?;
        if folder.path().metadata()?.uid() == 0 {
            // It refuses to run as root.
            let id = process::output(Command::new("id").args(["-u", "postgres"]))?;
            chown(&folder, Some(id.trim().parse()?), None)?;
        }
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let server = Postgres { programs, folder, port };
        server
            .run("initdb", &["--no-sync", "--no-locale", "--auth=trust", "--username=metabol"])?;
        let options = format!("-h 127.0.0.1 -p {port} -k ''");
        server.run("pg_ctl", &["start", "--log=log", "-o", &options])?;
        Ok(server)
    }

    pub fn url(&self) -> String {
        format!("postgres://metabol@127.0.0.1:{}/postgres", self.port)
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new(self.programs.join(program));
        command.args(arguments).env("PGDATA", self.folder.path().join("data"));
        command.current_dir(&self.folder).uid(self.folder.path().metadata()?.uid());
        process::output(&mut command).map(drop)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = self.run("pg_ctl", &["stop", "--mode=immediate"]);
    }
}
