//! A scratch project in which tests run shell commands, as a user would.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

pub const METABOL: &str = env!("CARGO_BIN_EXE_metabol");

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Commands run in an empty folder, with `metabol` on `PATH`, `$CC` and `$CXX` set to the launcher
/// and an evidence folder of their own. The cache folder is shared, so that shims are built once.
pub struct Project {
    scratch: tempfile::TempDir,
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// Makes a project of these files, each a path and its text.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { scratch: tempfile::tempdir().unwrap() };
        fs::create_dir(project.path("")).unwrap();
        fs::create_dir(project.evidence()).unwrap();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join("project").join(name)
    }

    /// The value of `$METABOL_DIR`.
    pub fn evidence(&self) -> PathBuf {
        self.scratch.path().join("evidence")
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command with the project's folder and environment.
    pub fn command(&self, program: &str) -> Command {
        let path = env::var_os("PATH").unwrap();
        let ours = Path::new(METABOL).parent().unwrap().to_owned();
        let path = env::join_paths([ours].into_iter().chain(env::split_paths(&path))).unwrap();
        let mut command = Command::new(program);
        command.current_dir(self.path("")).stdin(Stdio::null()).env("PATH", path);
        command.env("CC", "metabol cc clang-22").env("CXX", "metabol cc clang++-22");
        command.env("METABOL_DIR", self.evidence());
        command.env("METABOL_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
        command
    }

    /// Runs a script with `sh -eu`.
    pub fn try_sh(&self, script: &str) -> Outcome {
        let output = self.command("sh").args(["-euc", script]).output().unwrap();
        Outcome {
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Runs a script that must succeed, and returns its standard output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let Outcome { status, stdout, stderr } = self.try_sh(script);
        assert_eq!(status, Some(0), "{script}\n{stdout}{stderr}");
        stdout
    }

    /// Runs a script that must end in one of metabol's errors, and returns its standard error.
    #[track_caller]
    pub fn error(&self, script: &str) -> String {
        let Outcome { status, stdout, stderr } = self.try_sh(script);
        assert_eq!(status, Some(1), "{script}\n{stdout}{stderr}");
        assert!(stderr.contains("metabol: error: "), "{script}\n{stderr}");
        stderr
    }
}
