//! The launcher for rustc, also as cargo's `RUSTC_WRAPPER`.
//!
//! Invariant: every crate that could hold a copy of a watched function goes through the pass, or
//! the link's record names it. Generic and `#[inline]` code is compiled where it is used.

mod arguments;
mod lineage;
mod linker;
mod packages;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use metabol_cache::{Cache, key};
use metabol_settings::{ProbeStyle, Record, Settings};

use self::arguments::Arguments;
use self::lineage::Lineage;
pub use self::linker::{is_linking, link};
pub use self::packages::adapt_to_build_script;
use crate::compile::{self, Compilation, joined};
use crate::compiler::Compiler;
use crate::invocation::Invocation;
use crate::{guest, process};

/// It lets a stable rustc take `-Z` options.
const BOOTSTRAP: &str = "RUSTC_BOOTSTRAP";
const TRIAL: &str = "pub fn trial(x: u8) -> u8 { x / (x - 1) }\n";

/// rustc inlines, folds and merges before LLVM sees a function, which would hide code that ran. And
/// by default a macro's lines show only in its own crate, so uses in others would not count.
const FAITHFUL: [&str; 3] =
    ["-Zmir-opt-level=0", "-Zinline-mir=no", "-Ccollapse-macro-debuginfo=yes"];

/// The words that start rustc: any wrapper such as `clippy-driver`, rustc, and any `+toolchain`.
pub fn program(command: &[OsString]) -> Option<&[OsString]> {
    let name = |at: usize| Path::new(command.get(at)?).file_name().and_then(OsStr::to_str);
    let end = match (name(0)?, name(1)) {
        (first, _) if first == "rustc" || first.starts_with("rustc-") => 1,
        (_, Some("rustc")) => 2,
        _ => return None,
    };
    let has_toolchain = command.get(end).is_some_and(|w| w.as_encoded_bytes().starts_with(b"+"));
    Some(&command[..end + usize::from(has_toolchain)])
}

pub fn launch(options: &Settings, program: &[OsString], given: &[OsString]) -> Result<ExitCode> {
    let arguments = Arguments::parse(arguments::expand(given)?);
    let mut plain = guest::command(program);
    plain.args(given);
    // Cargo sets this for build scripts alone. What they compile is a test of the compiler.
    let is_probe = env::var_os("CARGO_CFG_TARGET_ARCH").is_some();
    if !is_probe && (given == ["-vV"] || given == ["--version", "--verbose"]) {
        return print_version(options, &mut plain);
    }
    if is_probe || !arguments.generates_code() {
        return run_instead(&mut plain);
    }

    let cache = Cache::open()?;
    let mut lineage = Lineage::inherit(&arguments.externs);
    let mut options = options.clone();
    let package = packages::foreign_package().filter(|_| arguments.caps_lints);
    match &package {
        Some(package) if !packages::is_opted_in(&options, &arguments.sources)? => {
            lineage.foreign_folders.extend(package.iter().cloned());
        }
        _ => lineage.is_watched = true,
    }
    // Nothing of a procedural macro's code reaches the crates that use it.
    match arguments.is_procedural_macro() {
        true => Lineage::default().save(&arguments)?,
        false => lineage.save(&arguments)?,
    }
    // Code with plain probes links without the runtime.
    let calls_runtime =
        options.record != Record::Seen || options.callback || options.probe == ProbeStyle::Erasing;
    if !lineage.is_watched || arguments.runs_at_build_time() && !calls_runtime {
        return run_instead(&mut plain);
    }

    let rustc = Rustc::identify(program, arguments.target.as_deref())?;
    if !rustc.compiler.has_probes() || !guest::has_operating_system(&rustc.compiler.target) {
        return run_instead(&mut plain);
    }
    crate::wrap::note_work();
    let mut command = guest::command(program);
    let mut words = arguments.kept.clone();
    if arguments.links() {
        words.push(linker::divert(&cache, &arguments, &rustc.compiler, &lineage, &mut command)?);
    }
    if !arguments.runs_at_build_time() {
        if package.is_some() {
            packages::set_root(&mut options, &arguments.out_folder);
        }
        options.dependencies = Some(packages::folder_list(&cache, &lineage.foreign_folders)?);
        words.extend(rustc.instrument(&cache, &options, &arguments, &mut command)?);
    }
    let _file = arguments::pass(&mut command, words, &cache)?;
    let status = process::run(&mut command).with_context(|| cannot_run(&command))?;
    if status.success() && rustc.needs_bootstrap {
        check_unaware(&arguments)?;
    }
    Ok(process::mirror(status))
}

/// Cargo rebuilds nothing when only its wrapper changes, but everything when this text does.
fn print_version(options: &Settings, rustc: &mut Command) -> Result<ExitCode> {
    let settings =
        compile::fingerprint(&Cache::open()?, options, &Invocation::default(), Path::new("/"))?;
    let root = format!("{:?}", options.root);
    let parts = [env!("PLUGIN_KEY"), env!("CARGO_PKG_VERSION"), &settings, &root];
    let status = process::run(rustc).with_context(|| cannot_run(rustc))?;
    if status.success() {
        writeln!(io::stdout(), "metabol: {}", key(&parts.map(str::as_bytes)))?;
    }
    Ok(process::mirror(status))
}

fn run_instead(command: &mut Command) -> Result<ExitCode> {
    Err(command.exec()).with_context(|| cannot_run(command))
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run {}", command.get_program().display())
}

/// rustc has no way to hide a variable from `option_env!`, but it does say which ones were read.
fn check_unaware(arguments: &Arguments) -> Result<()> {
    let file = arguments.output("", "d");
    let read = fs::read_to_string(&file).unwrap_or_default();
    ensure!(
        !read.contains(&format!("# env-dep:{BOOTSTRAP}=")),
        "the crate {} reads {BOOTSTRAP}, which metabol must set to load its pass, so it may not \
         behave as a plain build does; set {BOOTSTRAP}=1 yourself to accept that",
        arguments.name
    );
    Ok(())
}

struct Rustc<'a> {
    program: &'a [OsString],
    compiler: Compiler,
    needs_bootstrap: bool,
}

impl<'a> Rustc<'a> {
    fn identify(program: &'a [OsString], target: Option<&str>) -> Result<Self> {
        let said = guest::ask(guest::command(program).arg("-vV"))?;
        let field = |name: &str| {
            let value = guest::after(&said, &format!("\n{name}: "));
            value.with_context(|| format!("{} does not tell its {name}", program[0].display()))
        };
        let compiler =
            guest::describe(&said, field("LLVM version")?, target.unwrap_or(field("host")?))?;
        let is_nightly = ["-nightly", "-dev"].iter().any(|word| compiler.version.contains(word));
        let needs_bootstrap = match env::var(BOOTSTRAP).as_deref() {
            Ok("1") => false,
            Ok("-1") => true,
            _ => !is_nightly,
        };
        Ok(Self { program, compiler, needs_bootstrap })
    }

    /// Whether the old mangling is this release's default.
    fn has_legacy_symbols(&self, cache: &Cache) -> Result<bool> {
        let version = key(&[self.compiler.version.as_bytes()]);
        let module = cache.bytes("manglings", &version, || -> Result<_> {
            let folder = tempfile::tempdir_in(cache.root())?;
            let source = folder.path().join("trial.rs");
            fs::write(&source, TRIAL)?;
            let mut rustc = guest::command(self.program);
            rustc.args(["--crate-type=lib", "--emit=llvm-ir=-", "--out-dir"]).arg(folder.path());
            Ok(guest::ask(rustc.arg(source).env(BOOTSTRAP, "-1"))?.into_bytes())
        })?;
        Ok(String::from_utf8_lossy(&module).contains("@_ZN5trial5trial"))
    }

    /// Sets the command's environment, and returns the words to add.
    fn instrument(
        &self,
        cache: &Cache,
        options: &Settings,
        arguments: &Arguments,
        command: &mut Command,
    ) -> Result<Vec<OsString>> {
        let plugin = guest::plugin(cache, &self.compiler, |plugin, folder| {
            fs::write(folder.join("trial.rs"), TRIAL)?;
            let mut rustc = guest::command(self.program);
            rustc.args(["--crate-type=lib", "--emit=obj", "-O", "-g", "-o"]);
            rustc.args([folder.join(guest::TRIAL_OUTPUT), folder.join("trial.rs")]);
            rustc.args(FAITHFUL).arg(plugin_option(plugin)?).env(BOOTSTRAP, "1");
            Ok(rustc)
        })?;
        let invocation = Invocation::of_guest(&arguments.prefix_maps, arguments.has_lines);
        let settings = Compilation::settings(cache, &self.compiler, options, &invocation)?;
        command.env(metabol_settings::VARIABLE, settings);

        let mut words = Vec::from(FAITHFUL.map(OsString::from));
        words.push(plugin_option(&plugin)?);
        if !arguments.has_lines {
            words.push("-Cdebuginfo=line-tables-only".into());
        }
        let named = env::var(BOOTSTRAP).unwrap_or_default();
        if self.needs_bootstrap && !named.split(',').any(|name| name == arguments.name) {
            // Given a name, it does not unlock a compiler that a procedural macro starts.
            let value = if arguments.is_named { &arguments.name } else { "1" };
            command.env(BOOTSTRAP, value);
            words.push("-Zallow-features=".into());
            // An unlocked compiler takes the nightly default, which would show in backtraces.
            if !arguments.chooses_mangling && self.has_legacy_symbols(cache)? {
                words.extend(
                    ["-Zunstable-options", "-Csymbol-mangling-version=legacy"].map(Into::into),
                );
            }
        }
        Ok(words)
    }
}

fn plugin_option(plugin: &Path) -> Result<OsString> {
    ensure!(
        !plugin.to_string_lossy().contains([' ', ',']),
        "rustc cannot load {}, as the path has a space or a comma; set METABOL_CACHE to another folder",
        plugin.display()
    );
    Ok(joined("-Zllvm-plugins=", plugin))
}
