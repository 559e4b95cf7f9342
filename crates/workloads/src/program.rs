//! Compiles and links one program.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::process;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub name: String,
    pub sources: Vec<PathBuf>,
    pub flags: Vec<String>,
    /// The arguments of each run. The main one has the program's name.
    pub runs: BTreeMap<String, Vec<String>>,
    /// The arguments of a run that does another job than the main one.
    pub other: Vec<String>,
}

/// A way to call clang.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    /// What goes before the compiler's name, such as `metabol cc`.
    pub launcher: Vec<OsString>,
    pub compile_flags: Vec<OsString>,
    pub link_flags: Vec<OsString>,
}

pub struct Objects {
    pub paths: Vec<PathBuf>,
    pub cpu_time: Duration,
}

impl Compiler {
    /// The launcher and the driver, with no flags yet.
    pub fn command(&self, driver: &str) -> Command {
        let Some((launcher, options)) = self.launcher.split_first() else {
            return Command::new(driver);
        };
        let mut command = Command::new(launcher);
        command.args(options).arg(driver);
        command
    }
}

impl Program {
    pub fn main_run(&self) -> &[String] {
        &self.runs[&self.name]
    }

    /// Compiles and links in `folder`, which must be absolute, and gives the executable.
    pub fn build(&self, compiler: &Compiler, folder: &Path) -> Result<PathBuf> {
        let executable = folder.join(&self.name);
        self.link(compiler, &self.compile(compiler, folder)?.paths, &[], &executable)?;
        Ok(executable)
    }

    /// Compiles into `folder`, which must be absolute, on all cores.
    pub fn compile(&self, compiler: &Compiler, folder: &Path) -> Result<Objects> {
        std::fs::create_dir_all(folder)?;
        let paths: Vec<_> =
            (0..self.sources.len()).map(|n| folder.join(format!("{n}.o"))).collect();
        let jobs: Vec<_> = self.sources.iter().zip(&paths).collect();
        let times = process::parallel_map(&jobs, |(source, object)| {
            let mut command = compiler.command(self.driver());
            command.current_dir(folder).args(&compiler.compile_flags).args(&self.flags);
            process::cpu_time(command.arg("-c").arg(source).arg("-o").arg(object))
        })?;
        Ok(Objects { paths, cpu_time: times.iter().sum() })
    }

    /// Gives the CPU time that the link took.
    pub fn link(
        &self,
        compiler: &Compiler,
        objects: &[PathBuf],
        extra_flags: &[&str],
        executable: &Path,
    ) -> Result<Duration> {
        let mut command = compiler.command(self.driver());
        command.args(objects).args(&compiler.link_flags).args(extra_flags);
        process::cpu_time(command.args(["-pthread", "-lm", "-o"]).arg(executable))
    }

    fn driver(&self) -> &'static str {
        let is_cpp = |source: &PathBuf| source.extension().is_some_and(|end| end == "cpp");
        if self.sources.iter().any(is_cpp) { "clang++-22" } else { "clang-22" }
    }
}
