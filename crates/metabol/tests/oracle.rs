//! Judges metabol's verdicts on real programs against clang's source-based coverage.
//!
//! llvm-cov counts regions, so after a `longjmp` or a throw it also counts lines that were jumped
//! over. Where it says that a dead line ran, a breakpoint on that line decides. No line may have
//! run by both witnesses, and the lines that the debugger clears are listed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use metabol_workloads::{Compiler, Program, process};

const METABOL: &str = env!("CARGO_BIN_EXE_metabol");
/// Source-based coverage is decided in the front end, so the oracle needs no optimiser.
const ORACLE_FLAGS: [&str; 4] =
    ["-O0", "-gline-tables-only", "-fprofile-instr-generate", "-fcoverage-mapping"];
const EXAMPLES: usize = 15;

#[test]
fn lua() -> Result<()> {
    check("lua", Binaries::Two)
}

#[test]
fn sqlite() -> Result<()> {
    check("sqlite", Binaries::Two)
}

#[test]
fn zstd() -> Result<()> {
    check("zstd", Binaries::Two)
}

#[test]
fn stl() -> Result<()> {
    check("stl", Binaries::Two)
}

/// Luau paces its garbage collector by the clock, so no two runs need take the same paths.
#[test]
fn luau() -> Result<()> {
    check("luau", Binaries::One)
}

#[derive(PartialEq)]
enum Binaries {
    /// The oracle's binary carries metabol's probes too, and one run feeds both.
    One,
    /// metabol gets an `-O2` build and a run of its own.
    Two,
}

/// A canonical path and a line number.
type Line = (PathBuf, usize);

/// Whether each thing ran. What is absent was not observed.
#[derive(Default)]
struct Coverage {
    functions: BTreeMap<(PathBuf, String), bool>,
    lines: BTreeMap<Line, bool>,
}

fn check(name: &str, binaries: Binaries) -> Result<()> {
    let program = metabol_workloads::load(name)?;
    let scratch = tempfile::tempdir()?;
    let (oracle_folder, own_folder) = (scratch.path().join("oracle"), scratch.path().join("own"));

    let shared = binaries == Binaries::One;
    let oracle = build_and_run(&program, &compiler(shared, &ORACLE_FLAGS), &oracle_folder)?;
    let probed = if shared {
        oracle.clone()
    } else {
        build_and_run(&program, &compiler(true, &["-O2"]), &own_folder)?
    };
    assert_eq!(probed.output, oracle.output);
    let (truth, verdicts) = (oracle.source_based_coverage()?, probed.verdicts()?);
    let calls = oracle.call_statements()?;

    let functions = compare(&truth.functions, &verdicts.functions, |_| true);
    let statements = compare(&truth.lines, &verdicts.lines, |line| calls.contains(line));
    let lines = compare(&truth.lines, &verdicts.lines, |_| true);
    println!("{name}: functions: {functions}");
    println!("{name}: call statements: {statements}");
    println!("{name}: lines: {lines}");
    let step = statements.missed.len().div_ceil(EXAMPLES).max(1);
    show("never ran, yet not dead", statements.missed.iter().copied().step_by(step))?;
    let reached = oracle.reached_in_debugger(&program, &lines.disputed)?;
    show(
        "dead; counted by llvm-cov, but never reached",
        lines.disputed.iter().copied().filter(|line| !reached.contains(line)),
    )?;
    show("RAN, YET DEAD", reached.iter())?;

    assert!(functions.disputed.is_empty(), "ran, yet dead: {:?}", functions.disputed);
    assert!(reached.is_empty(), "{} lines ran, yet are dead", reached.len());
    assert!(functions.live > 0 && statements.live > 0, "the reports have nothing in common");
    assert!(statements.found_share() >= 0.95, "too few never-run call statements are dead");
    Ok(())
}

fn compiler(with_metabol: bool, flags: &[&str]) -> Compiler {
    let flags: Vec<OsString> = flags.iter().map(OsString::from).collect();
    let launcher = if with_metabol { vec![METABOL.into(), "cc".into()] } else { Vec::new() };
    Compiler { launcher, compile_flags: flags.clone(), link_flags: flags }
}

/// A program that has run once, and left its records beside its executable.
#[derive(Clone)]
struct Run {
    executable: PathBuf,
    folder: PathBuf,
    output: String,
}

fn build_and_run(program: &Program, compiler: &Compiler, folder: &Path) -> Result<Run> {
    let executable = program.build(compiler, folder)?;
    let output = process::output(command_in(folder, &executable).args(program.main_run()))?;
    Ok(Run { executable, folder: folder.to_owned(), output })
}

fn command_in(folder: &Path, executable: impl AsRef<Path>) -> Command {
    let mut command = Command::new(executable.as_ref());
    command.current_dir(folder).env("METABOL_DIR", folder.join("evidence"));
    command.env("LLVM_PROFILE_FILE", "run.profraw");
    command
}

impl Run {
    /// What a tool prints, given these arguments and then the executable.
    fn tool(&self, name: &str, arguments: &[&str]) -> Result<String> {
        process::output(command_in(&self.folder, name).args(arguments).arg(&self.executable))
    }

    fn verdicts(&self) -> Result<Coverage> {
        self.read_lcov(&self.tool(METABOL, &["report", "--format", "lcov"])?)
    }

    fn source_based_coverage(&self) -> Result<Coverage> {
        let merge = ["merge", "run.profraw", "-o", "run.profdata"];
        process::output(command_in(&self.folder, "llvm-profdata-22").args(merge))?;
        let export = ["export", "-format=lcov", "-skip-branches", "-instr-profile=run.profdata"];
        self.read_lcov(&self.tool("llvm-cov-22", &export)?)
    }

    fn read_lcov(&self, text: &str) -> Result<Coverage> {
        let mut coverage = Coverage::default();
        let mut file = PathBuf::new();
        for (tag, value) in text.lines().filter_map(|record| record.split_once(':')) {
            match (tag, value.split_once(',')) {
                ("SF", _) => file = self.source_file(value)?,
                ("DA", Some((number, count))) => {
                    *coverage.lines.entry((file.clone(), number.parse()?)).or_default() |=
                        count != "0";
                }
                ("FNDA", Some((count, name))) => {
                    // llvm-cov puts the unit's file before the name of an internal function.
                    let symbol = name.rsplit_once(':').map_or(name, |(_, symbol)| symbol);
                    *coverage.functions.entry((file.clone(), symbol.into())).or_default() |=
                        count != "0";
                }
                _ => {}
            }
        }
        Ok(coverage)
    }

    /// A relative path starts where the compiler ran or, for our drivers, at the repository.
    fn source_file(&self, path: &str) -> Result<PathBuf> {
        let roots = [self.folder.clone(), metabol_workloads::folder().join("..")];
        let found = roots.iter().find_map(|root| root.join(path).canonicalize().ok());
        found.with_context(|| format!("there is no source file {path}"))
    }

    /// The lines that end in a semicolon and hold a call instruction. Asking the machine code
    /// leaves out macros that only look like calls.
    fn call_statements(&self) -> Result<BTreeSet<Line>> {
        let listing = self.tool("llvm-objdump-22", &["-d", "-l", "--no-show-raw-insn"])?;
        let mut numbers: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        let mut place = None;
        for row in listing.lines() {
            if row.ends_with(">:") {
                place = None;
            } else if let Some(found) = row.strip_prefix("; ").and_then(file_and_number) {
                place = Some(found);
            } else if let (Some((file, number)), Some("callq" | "bl" | "blr")) =
                (place, row.split('\t').nth(1))
            {
                numbers.entry(file).or_default().insert(number);
            }
        }
        let mut statements = BTreeSet::new();
        for (file, numbers) in numbers {
            // Start-up code and libraries name sources that are not on this machine.
            let Ok(file) = self.source_file(file) else { continue };
            let text = String::from_utf8_lossy(&fs::read(&file)?).into_owned();
            for (number, line) in
                (1..).zip(text.lines()).filter(|(number, _)| numbers.contains(number))
            {
                let code = ["/*", "//"].iter().filter_map(|opening| line.find(opening)).min();
                if line[..code.unwrap_or(line.len())].trim_end().ends_with(';') {
                    statements.insert((file.clone(), number));
                }
            }
        }
        Ok(statements)
    }

    /// Those of the lines on which a breakpoint is hit.
    fn reached_in_debugger(&self, program: &Program, lines: &[&Line]) -> Result<BTreeSet<Line>> {
        if lines.is_empty() {
            return Ok(BTreeSet::new());
        }
        let mut script = "set breakpoint pending on\nset width 0\n".to_owned();
        for (file, number) in lines {
            script += &format!("tbreak -source '{}' -line {number}\n", file.display());
        }
        script += "run\nwhile $_isvoid($_exitcode)\ncontinue\nend\n";
        fs::write(self.folder.join("breakpoints.gdb"), script)?;
        let mut gdb = command_in(&self.folder, "gdb");
        gdb.args(["-nx", "-batch", "-x", "breakpoints.gdb", "--args"]).arg(&self.executable);
        let log = process::output(gdb.args(program.main_run()))?;
        assert!(log.contains("exited normally"), "{log}");

        // A stop reads "Temporary breakpoint 3, ...", or "3.1" if the line is in several places.
        let stops = log.split("Temporary breakpoint ").skip(1);
        let numbers = stops.filter_map(|stop| stop.split([',', '.']).next()?.parse::<usize>().ok());
        Ok(numbers.map(|number| lines[number - 1].clone()).collect())
    }
}

fn file_and_number(place: &str) -> Option<(&str, usize)> {
    let (file, number) = place.rsplit_once(':')?;
    Some((file, number.parse().ok()?))
}

struct Comparison<'a, T> {
    ran: usize,
    /// Of what ran, how much is live.
    live: usize,
    /// Ran by the oracle, dead by metabol.
    disputed: Vec<&'a T>,
    never_ran: usize,
    /// Never ran by the oracle, live or unobserved by metabol.
    missed: Vec<&'a T>,
}

fn compare<'a, T: Ord>(
    truth: &'a BTreeMap<T, bool>,
    verdicts: &BTreeMap<T, bool>,
    counts: impl Fn(&T) -> bool,
) -> Comparison<'a, T> {
    let those = |test: fn(bool, Option<bool>) -> bool| -> Vec<&T> {
        let passes =
            |&(item, &ran): &(&T, &bool)| counts(item) && test(ran, verdicts.get(item).copied());
        truth.iter().filter(passes).map(|(item, _)| item).collect()
    };
    Comparison {
        ran: those(|ran, _| ran).len(),
        live: those(|ran, verdict| ran && verdict == Some(true)).len(),
        disputed: those(|ran, verdict| ran && verdict == Some(false)),
        never_ran: those(|ran, _| !ran).len(),
        missed: those(|ran, verdict| !ran && verdict != Some(false)),
    }
}

impl<T> Comparison<'_, T> {
    fn found_share(&self) -> f64 {
        1.0 - self.missed.len() as f64 / self.never_ran as f64
    }
}

impl<T> std::fmt::Display for Comparison<'_, T> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { ran, live, never_ran, .. } = self;
        let (dead, found) = (self.disputed.len(), self.found_share() * 100.0);
        write!(out, "of {ran} that ran by llvm-cov, {live} are live and {dead} dead; ")?;
        write!(out, "of {never_ran} that never ran, {found:.1}% are dead")
    }
}

fn show<'a>(heading: &str, lines: impl Iterator<Item = &'a Line>) -> Result<()> {
    for (file, number) in lines {
        let source = fs::read(file)?;
        let text = source.split(|&byte| byte == b'\n').nth(number - 1).unwrap_or_default();
        let name = file.file_name().unwrap_or_default().display();
        println!("  {heading}: {name}:{number}: {}", String::from_utf8_lossy(text).trim());
    }
    Ok(())
}
