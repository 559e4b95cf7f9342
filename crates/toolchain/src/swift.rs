//! The launcher for swiftc, which loads pass plugins from Swift 6.2.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use metabol_cache::{Cache, key};
use metabol_settings::Settings;

use crate::compile::{Compilation, joined};
use crate::compiler::Compiler;
use crate::invocation::Invocation;
use crate::launch::Job;
use crate::link::LinkerLine;
use crate::{guest, response};

const OLDEST: [u32; 2] = [6, 2];
/// Swift's own optimiser inlines and folds before LLVM sees a function, which hides code that ran.
const FAITHFUL: [&str; 2] = ["-Xfrontend", "-disable-sil-perf-optzns"];
const LINKING_MODES: &str = "-emit-executable -emit-library";
const OTHER_MODES: &str = "-c -S -emit-object -emit-assembly -emit-bc -emit-ir -emit-irgen \
                           -emit-module -emit-module-path -emit-sil -emit-silgen -emit-sib \
                           -emit-sibgen -emit-pcm -typecheck -parse -dump-ast -dump-parse \
                           -print-ast -scan-dependencies";

pub fn is_swiftc(name: &OsStr) -> bool {
    Path::new(name).ends_with("swiftc")
}

pub fn launch(options: &Settings, program: &[OsString], given: &[OsString]) -> Result<ExitCode> {
    let words = response::expand(given)?.words;
    let has = |list: &str| words.iter().any(|word| list.split(' ').any(|known| word == known));
    let has_file =
        |kind: &str| words.iter().any(|w| Path::new(w).extension() == Some(kind.as_ref()));
    let compiles = has_file("swift") || has("- -filelist");
    let mut job = Job::new(program);
    if words.first().is_some_and(|mode| mode == "-modulewrap") || !compiles && !has_file("o") {
        return Err(job.exec(given));
    }

    crate::wrap::note_work();
    let cache = Cache::open()?;
    let target = words.windows(2).rfind(|pair| pair[0] == "-target").map(|pair| &pair[1]);
    let compiler = identify(&cache, program, target.and_then(|target| target.to_str()))?;
    if compiles && compiler.has_probes() {
        let plugin = guest::plugin(&cache, &compiler, |plugin, folder| {
            let mut swiftc = guest::command(program);
            swiftc
                .arg(joined("-load-pass-plugin=", plugin))
                .args(FAITHFUL)
                .args(["-g", "-O", "-c"]);
            swiftc.arg(trial_source(folder)?).arg("-o").arg(folder.join(guest::TRIAL_OUTPUT));
            Ok(swiftc)
        })?;
        let has_lines = has("-g -gline-tables-only -gdwarf-types") && !has("-gnone");
        let invocation = Invocation::of_guest(&[], has_lines);
        job.settings = Some(Compilation::settings(&cache, &compiler, options, &invocation)?);
        // The last of several debug options counts.
        job.last.push(joined("-load-pass-plugin=", plugin));
        job.last.extend(FAITHFUL.map(OsString::from));
        job.last.extend((!has_lines).then(|| "-gline-tables-only".into()));
    }
    let is_archive = has("-emit-library") && has("-static");
    if is_archive || has(OTHER_MODES) && !has(LINKING_MODES) {
        return Err(job.exec(given));
    }
    // What matters to a link is spelled as it is for clang.
    let invocation = Invocation::parse(&words);
    let mut line = LinkerLine::parse(&response::expand(&invocation.linker_words)?.words);
    line.is_shared |= has("-emit-library");
    line.inputs.retain(|input| {
        !matches!(input, crate::link::Input::File(file) if file.extension() == Some("swift".as_ref()))
    });
    job.link(&cache, &compiler, given, &words, &invocation, &line)
}

fn identify(cache: &Cache, program: &[OsString], target: Option<&str>) -> Result<Compiler> {
    let said = guest::ask(guest::command(program).arg("-version"))?;
    let unknown = || format!("{} does not tell its version and target", program[0].display());
    let version = guest::after(&said, "Swift version ").with_context(unknown)?;
    let numbers: Vec<u32> = version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    ensure!(
        numbers[..] >= OLDEST[..],
        "Swift {version} cannot load the pass; use Swift 6.2 or later, or give the output of \
         `swiftc -Onone -g -emit-bc` to `metabol ir instrument`"
    );
    // Only a compilation hands options on to LLVM.
    let llvm = cache.bytes("swift", &key(&[said.as_bytes()]), || -> Result<_> {
        let folder = tempfile::tempdir_in(cache.root())?;
        let mut swiftc = guest::command(program);
        swiftc.args(["-Xllvm", "-version", "-emit-ir"]).arg(trial_source(folder.path())?);
        let said = guest::ask(&mut swiftc)?;
        Ok(guest::after(&said, "LLVM version ").with_context(unknown)?.into())
    })?;
    let target = target.or(guest::after(&said, "Target: ")).with_context(unknown)?;
    guest::describe(&said, &String::from_utf8_lossy(&llvm), target)
}

fn trial_source(folder: &Path) -> Result<OsString> {
    let source = folder.join("trial.swift");
    fs::write(&source, "public func trial(_ x: Int) -> Int { x / (x - 1) }\n")?;
    Ok(source.into())
}
