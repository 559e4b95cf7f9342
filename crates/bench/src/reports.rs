//! Times reports and merges beside LLVM's tools, on SQLite, and a report on a million functions.
//!
//! Invariant: both sides start from what the runs left on disk, and end with files.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use metabol_workloads::process;

use crate::cache::Cache;
use crate::table::Table;
use crate::timing::{self, Contestant};
use crate::variant::Variant;

const RUNS: usize = 1000;
const INDEX: &str = "llvm-profdata-22 merge -sparse one/run.profraw -o one.profdata";

/// Each has a name, then LLVM's commands and metabol's, which write `llvm.out` and `metabol.out`.
const JOBS: [(&str, &str, &str); 3] = [
    (
        "lcov",
        r#"$INDEX; llvm-cov-22 export -format=lcov -instr-profile=one.profdata "$PEER" >llvm.out"#,
        r#""$METABOL" report "$OURS" --evidence one/evidence --format lcov >metabol.out"#,
    ),
    (
        "HTML",
        r#"$INDEX; llvm-cov-22 show -format=html -instr-profile=one.profdata "$PEER" -o llvm.out"#,
        r#""$METABOL" report "$OURS" --evidence one/evidence --format html >metabol.out"#,
    ),
    (
        "merge 1,000 runs",
        "llvm-profdata-22 merge -sparse many/profiles -o llvm.out",
        r#""$METABOL" merge many/evidence -o metabol.out"#,
    ),
];

pub fn beside_llvm(cache: &Cache, rounds: u32) -> Result<()> {
    let sqlite = metabol_workloads::load("sqlite")?;
    let builds = process::parallel_map(&[Variant::SourceBased, Variant::Static], |&variant| {
        Ok(cache.build(&sqlite, variant, 0)?.executable)
    })?;
    let folder = builds[1].with_file_name("reports");
    record_runs(&builds, sqlite.main_run(), &folder)?;
    if rounds == 0 {
        return Ok(());
    }
    let mut rows = Vec::new();
    for (name, peers, ours) in JOBS {
        let mut pair = [peers, ours].map(|script| {
            let mut command = shell(cache, &folder, script);
            command.env("INDEX", INDEX).env("PEER", &builds[0]).env("OURS", &builds[1]);
            Contestant::silent(command)
        });
        shell(cache, &folder, "rm -rf llvm.out").status()?;
        let times = timing::race(&mut pair, rounds)?;
        let sizes = [bytes_in(&folder.join("llvm.out"))?, bytes_in(&folder.join("metabol.out"))?];
        rows.push(vec![
            name.to_owned(),
            format!("{:.0} ms", times[0] * 1e3),
            format!("{:.0} ms", times[1] * 1e3),
            format!("{:.1}x", times[0] / times[1]),
            format!("{} KiB", sizes[0] >> 10),
            format!("{} KiB", sizes[1] >> 10),
        ]);
    }
    let header = ["job", "LLVM", "metabol", "speed-up", "LLVM's output", "metabol's output"];
    let header = header.map(String::from).to_vec();
    println!("{}", Table { title: "Reports on SQLite".into(), header, rows });
    Ok(())
}

pub fn million_functions(cache: &Cache, rounds: u32) -> Result<()> {
    let folder = cache.folder.join("million-functions");
    crate::synthetic::generate(&folder)?;
    if rounds == 0 {
        return Ok(());
    }
    let script = r#"env time -f %M -o peak "$METABOL" report app --evidence runs >report.txt"#;
    let times = timing::race(&mut [Contestant::silent(shell(cache, &folder, script))], rounds)?;
    let report = fs::read_to_string(folder.join("report.txt"))?;
    ensure!(report.contains("--group"), "the report in {} has no group", folder.display());
    let kibibytes: u64 = fs::read_to_string(folder.join("peak"))?.trim().parse()?;
    let figures = [format!("{:.2} s", times[0]), format!("{} MB", kibibytes * 1024 / 1_000_000)];
    let rows = vec![["text, with groups".to_owned()].into_iter().chain(figures).collect()];
    let header = ["report", "time", "peak memory"].map(String::from).to_vec();
    println!("{}", Table { title: "A million functions".into(), header, rows });
    Ok(())
}

fn shell(cache: &Cache, folder: &Path, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-euc", script]).current_dir(folder).env("METABOL", &cache.metabol);
    command.env("METABOL_DIR", folder.join("empty"));
    command
}

/// The main run, then many short ones. Each leaves a file of its own, as on a host of its own.
fn record_runs(executables: &[PathBuf], main_run: &[String], folder: &Path) -> Result<()> {
    let done = folder.join("done");
    if done.exists() {
        return Ok(());
    }
    fs::create_dir_all(folder.join("empty"))?;
    let run = |arguments: &[String], profile: &str, evidence: &str| {
        executables.iter().try_for_each(|executable| {
            let mut command = Command::new(executable);
            command.args(arguments).current_dir(folder);
            command.env("LLVM_PROFILE_FILE", folder.join(profile));
            process::output(command.env("METABOL_DIR", folder.join(evidence))).map(drop)
        })
    };
    run(main_run, "one/run.profraw", "one/evidence")?;
    for number in 0..RUNS {
        let query = format!("create table t(a); insert into t values({number}); select a from t;");
        fs::write(folder.join("short.sql"), query)?;
        let profile = format!("many/profiles/{number}.profraw");
        run(&["short.sql".into()], &profile, &format!("many/evidence/{number}"))?;
    }
    Ok(fs::write(done, "")?)
}

fn bytes_in(path: &Path) -> Result<u64> {
    match path.is_dir() {
        true => fs::read_dir(path)?.map(|entry| bytes_in(&entry?.path())).sum(),
        false => Ok(path.metadata()?.len()),
    }
}
