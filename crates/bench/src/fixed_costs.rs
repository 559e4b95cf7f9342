//! Costs that do not grow with the work done: one call of the launcher, and one process start.

use std::fmt::Write;
use std::fs;

use anyhow::Result;
use metabol_workloads::Program;

use crate::cache::Cache;
use crate::table::Table;
use crate::timing::{self, Contestant};
use crate::variant::Variant;

const PAIR: [Variant; 2] = [Variant::Plain, Variant::Static];
/// These runs take milliseconds, so they can afford many more rounds than the programs.
const SAMPLES_PER_ROUND: u32 = 25;
const FILES: usize = 50;
const FUNCTIONS_PER_FILE: usize = 200;
const CASES_PER_FUNCTION: usize = 100;

/// Compiles a one-line file with and without `metabol cc`, which includes loading the plugin.
pub fn launcher(cache: &Cache, rounds: u32) -> Result<()> {
    let source = cache.folder.join("one-line.c");
    fs::write(&source, "int answer(void) { return 42; }\n")?;
    let pair = PAIR.map(|variant| {
        let mut command = cache.compiler(variant).command("clang-22");
        command.args(["-O2", "-c"]).arg(&source).arg("-o").arg(source.with_extension("o"));
        Contestant::silent(command)
    });
    compare("Compiling a one-line file", pair, rounds)
}

/// Starts a program that has a million probes and returns at once.
pub fn process_start(cache: &Cache, rounds: u32) -> Result<()> {
    let program = million_probes(cache)?;
    let [plain, probed] = PAIR.map(|variant| {
        let build = cache.build(&program, variant, 0)?;
        anyhow::Ok(Contestant::silent(timing::command(&build.executable, &[])))
    });
    compare("Starting a process with a million probes", [plain?, probed?], rounds)
}

fn compare(title: &str, mut pair: [Contestant; 2], rounds: u32) -> Result<()> {
    if rounds > 0 {
        let times = timing::race(&mut pair, rounds * SAMPLES_PER_ROUND)?;
        let row =
            |name: &str, seconds: f64| vec![name.to_owned(), format!("{:.2} ms", seconds * 1e3)];
        let rows = vec![
            row("plain", times[0]),
            row("metabol", times[1]),
            row("difference", times[1] - times[0]),
        ];
        println!(
            "{}",
            Table { title: title.into(), header: vec!["build".into(), "time".into()], rows }
        );
    }
    Ok(())
}

/// Each case of a switch makes a call, so no case's verdict follows from another's.
fn million_probes(cache: &Cache) -> Result<Program> {
    let folder = cache.folder.join("million-sources");
    fs::create_dir_all(&folder)?;
    let mut sources = vec![folder.join("main.c")];
    fs::write(&sources[0], "void work(void) {}\nint main(void) { return 0; }\n")?;
    for file in 0..FILES {
        let mut text = "void work(void);\n".to_owned();
        for function in 0..FUNCTIONS_PER_FILE {
            writeln!(text, "void choose_{file}_{function}(int n) {{ switch (n) {{")?;
            for case in 0..CASES_PER_FUNCTION {
                writeln!(text, "case {case}: work(); break;")?;
            }
            text += "}}\n";
        }
        let path = folder.join(format!("cases-{file}.c"));
        fs::write(&path, text)?;
        sources.push(path);
    }
    Ok(Program { name: "million".into(), sources, flags: vec!["-O0".into()], ..Program::default() })
}
