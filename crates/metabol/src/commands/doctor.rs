//! `metabol doctor`: tries each part of the toolchain on a tiny program.

use std::fs;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use metabol_cache::Cache;
use metabol_config::Config;

/// Check the toolchain by building and running a tiny program, and say how to mend each fault
///
/// It tries the compiler that `metabol build` would choose; set CC to try another. The exit status
/// is 1 if a C program cannot be built, run and reported on.
#[derive(clap::Args)]
pub struct Args {}

const PROGRAM: &str = "#include <metabol.h>\n#include <stdio.h>\n\
                       int idle(void) { return 1; }\nint main(void) { return puts(TRIAL) < 0; }\n";
/// The launcher keeps no map for a program of this name.
const BINARY: &str = "./conftest";

/// What some builds need: a name, its flags, and the Debian packages that provide it.
const EXTRAS: [(&str, &str, &str); 5] = [
    ("C++", "--driver-mode=g++ -x c++ -include string", "g++"),
    ("linker bfd", "-fuse-ld=bfd", "binutils"),
    ("linker gold", "-fuse-ld=gold", "binutils-gold"),
    ("linker lld", "-fuse-ld=lld", "lld-VERSION"),
    ("LTO", "-flto=thin", "llvm-VERSION-linker-tools"),
];

pub fn run(_: Args) -> Result<ExitCode> {
    let mut findings = Findings::default();
    findings.require("settings", "correct that file", settings().map(|said| ((), said)))?;
    examine(&mut findings)?;
    Ok(if findings.has_fault { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Stops at a fault on which the later checks depend.
fn examine(findings: &mut Findings) -> Result<()> {
    let cache = Cache::open().map_err(Into::into).map(|cache| {
        let said = cache.root().display().to_string();
        (cache, said)
    });
    let remedy = "set METABOL_CACHE to a folder that only you can write, and that allows execution";
    let Some(cache) = findings.require("cache", remedy, cache)? else { return Ok(()) };

    let compiler = metabol_toolchain::chosen_compiler()
        .map(|(path, major)| ((path.clone(), major), format!("{} loads the pass", path.display())));
    let remedy = "install a supported clang, or name one in CC";
    let Some((compiler, major)) = findings.require("compiler", remedy, compiler)? else {
        return Ok(());
    };
    let trial = Trial { folder: tempfile::tempdir_in(cache.root())?, compiler };
    trial.write_source()?;

    for (name, flags, remedy) in [
        ("C headers", "-c", "apt install libc6-dev"),
        ("link", "", "apt install binutils gcc libc6-dev"),
    ] {
        let built = trial.build(flags).map(|()| ((), "works".into()));
        if findings.require(name, remedy, built)?.is_none() {
            return Ok(());
        }
    }
    let remedy = "set METABOL_DIR to a folder that you can write, for programs and for reports";
    findings.require("evidence", remedy, trial.run_as_a_user_would().map(|said| ((), said)))?;

    for (name, flags, packages) in EXTRAS {
        match trial.build(flags).and_then(|()| trial.run(Some(trial.folder.path()))) {
            Ok(()) => say("ok", name, "works")?,
            Err(error) => {
                let packages = packages.replace("VERSION", &major.to_string());
                say("absent", name, &format!("{error:#}\nif you need it: apt install {packages}"))?;
            }
        }
    }
    Ok(())
}

fn settings() -> Result<String> {
    let Config { file: Some(file), build, .. } = Config::nearest(&[])? else {
        return Ok("no metabol.toml, so the defaults apply".into());
    };
    let settings = metabol_config::Build::default().over(build);
    metabol_toolchain::check_options(&settings).with_context(|| file.display().to_string())?;
    Ok(file.display().to_string())
}

#[derive(Default)]
struct Findings {
    has_fault: bool,
}

impl Findings {
    /// Prints the outcome, which is a value and what to say of it.
    fn require<T>(
        &mut self,
        name: &str,
        remedy: &str,
        outcome: Result<(T, String)>,
    ) -> Result<Option<T>> {
        self.has_fault |= outcome.is_err();
        match &outcome {
            Ok((_, said)) => say("ok", name, said)?,
            Err(error) => say("FAULT", name, &format!("{error:#}\nto mend: {remedy}"))?,
        }
        Ok(outcome.ok().map(|(value, _)| value))
    }
}

fn say(state: &str, name: &str, text: &str) -> std::io::Result<()> {
    writeln!(stdout(), "{state:7}{name:13}{}", text.replace('\n', &format!("\n{:20}", "")))
}

struct Trial {
    folder: tempfile::TempDir,
    compiler: PathBuf,
}

impl Trial {
    /// The folder's random name makes the build new, so that no earlier run can speak for it.
    fn write_source(&self) -> Result<()> {
        let folder = self.folder.path();
        let name = folder.file_name().unwrap_or_default().display();
        fs::write(folder.join("metabol.toml"), "")?;
        Ok(fs::write(folder.join("trial.c"), format!("#define TRIAL \"{name}\"\n{PROGRAM}"))?)
    }

    fn build(&self, flags: &str) -> Result<()> {
        let mut launcher = Command::new(std::env::current_exe()?);
        launcher.arg("cc").arg(&self.compiler).args(flags.split_whitespace());
        self.output(launcher.args(["-O1", "trial.c", "-o", BINARY]), None).map(drop)
    }

    /// Uses the real evidence folder, and takes the trial's file out of it afterwards.
    fn run_as_a_user_would(&self) -> Result<String> {
        let variable = std::env::var_os("METABOL_DIR").filter(|folder| !folder.is_empty());
        let outcome = self.run(variable.map(std::path::absolute).transpose()?.as_deref());
        let image = metabol_image::Image::open(&self.folder.path().join(BINARY), &[])?;
        let (build, mut used) = (image.build.to_string(), String::new());
        for folder in metabol_evidence::search_paths() {
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().contains(&build) {
                    fs::remove_file(entry.path())?;
                    used = folder.display().to_string();
                }
            }
        }
        outcome.map(|()| format!("a run was recorded in {used}, and reported rightly"))
    }

    fn run(&self, evidence: Option<&Path>) -> Result<()> {
        let mut program = Command::new(self.folder.path().join(BINARY));
        let (_, complaint) = self.output(program.env("METABOL_DEBUG", "1"), evidence)?;
        let mut report = Command::new(std::env::current_exe()?);
        let (trace, _) =
            self.output(report.args(["report", BINARY, "--format", "lcov"]), evidence).map_err(
                |error| if complaint.is_empty() { error } else { anyhow::anyhow!(complaint) },
            )?;
        let is_right = trace.contains("FNDA:1,main")
            && trace.lines().any(|line| line.starts_with("FNDA:0,") && line.contains("idle"));
        ensure!(is_right, "the report is wrong:\n{trace}");
        Ok(())
    }

    /// Standard output and standard error.
    fn output(&self, command: &mut Command, evidence: Option<&Path>) -> Result<(String, String)> {
        command.current_dir(&self.folder).stdin(Stdio::null());
        let output = command.envs(evidence.map(|folder| ("METABOL_DIR", folder))).output()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
        ensure!(output.status.success(), "{} ({})", text(&output.stderr), output.status);
        Ok((text(&output.stdout), text(&output.stderr)))
    }
}
