//! A machine with an instrumented program, whose files can be made older.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::mem::offset_of;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use metabol_abi::live::{Header, Shape};

use crate::support::Project;

pub const TOKEN: &str = "correct-horse-battery-staple";

const APP: &str = r#"#include <stdio.h>
void with_argument(void) { puts("argument"); }
void on_line(void) { puts("line"); fflush(stdout); }
void never(void) { puts("never"); }
int main(int argc, char **argv) {
  if (argc > 1) with_argument();
  if (argc > 9) never();
  puts("ready");
  fflush(stdout);
  while (getchar() != EOF) on_line();
}
"#;

pub struct Device {
    pub project: Project,
    pub server: String,
}

/// It is killed when dropped.
pub struct Running(pub Child);

impl Device {
    pub fn new(server: &str) -> Device {
        let project = Project::new(&[("app.c", APP)]);
        project.sh("$CC app.c -o app");
        Device { project, server: server.to_owned() }
    }

    /// The evidence folder is named, so that nothing else on this machine is sent or deleted.
    pub fn push(&self, options: &str) -> String {
        let server = &self.server;
        format!(
            "export METABOL_UPLOAD_TOKEN={TOKEN}
            exec metabol push \"$METABOL_DIR\" --server {server} --spool spool {options}"
        )
    }

    pub fn spawn(&self, script: &str) -> Running {
        let mut command = self.project.command("sh");
        command.args(["-euc", script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        Running(command.stderr(Stdio::null()).spawn().unwrap())
    }

    pub fn live_files(&self) -> Vec<PathBuf> {
        self.project.sh("find \"$METABOL_DIR\" -name '*.metabol'").lines().map(Into::into).collect()
    }

    /// Makes today's file one that was started `days` ago.
    pub fn age(&self, days: u32) {
        let today = metabol_evidence::today().0;
        let is_fresh = |path: &PathBuf| !path.to_str().unwrap().ends_with("-old.metabol");
        let path = self.live_files().into_iter().find(is_fresh).unwrap();
        let file = File::options().read(true).write(true).open(&path).unwrap();
        let (start, mut shape) = (offset_of!(Header, shape) as u64, [0; size_of::<Shape>()]);
        file.read_exact_at(&mut shape, start).unwrap();
        shape[offset_of!(Shape, day)..][..4].copy_from_slice(&(today - days).to_le_bytes());
        let (fields, check) = shape.split_at_mut(offset_of!(Shape, check));
        check.copy_from_slice(&metabol_abi::hash(fields).to_le_bytes());
        file.write_all_at(&shape, start).unwrap();
        fs::rename(&path, path.with_file_name(format!("{days}-old.metabol"))).unwrap();
    }

    pub fn spooled(&self, folder: &str) -> usize {
        self.project.sh(&format!("find . -path './spool/*/{folder}/*'")).lines().count()
    }
}

impl Running {
    /// Only for a process that says nothing more until it is asked.
    pub fn read_line(&mut self) -> String {
        BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
    }

    pub fn send_line(&mut self) {
        self.0.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let give_up = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < give_up, "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}
