//! One run of the launcher, from the command line to the compiler's exit.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use metabol_cache::Cache;
use metabol_settings::Settings;

use crate::compile::Compilation;
use crate::compiler::Compiler;
use crate::invocation::Invocation;
use crate::link::{self, LinkFlags, LinkerLine};
use crate::{ccache, response, rust, swift};

/// Set for the compiler, so that a wrapper that calls the launcher again adds nothing twice.
pub const LAUNCHED: &str = "METABOL_LAUNCHED";

/// The compiler with our additions, lacking only the user's arguments.
pub struct Job<'a> {
    /// The compiler, after any wrapper such as ccache.
    program: &'a [OsString],
    first: Vec<OsString>,
    pub last: Vec<OsString>,
    pub settings: Option<String>,
}

/// Runs `command`, a compiler and its arguments. Paths in `options` may be relative.
/// Unless there is work to do after a link, the compiler takes over the process.
pub fn launch(options: &Settings, command: &[OsString]) -> Result<ExitCode> {
    let compiler_at = command.iter().position(|word| !ccache::is_wrapper(word));
    let (program, given) = command.split_at(compiler_at.context("no compiler is named")? + 1);
    let name = &program[program.len() - 1];
    let mut job = Job::new(program);
    if std::env::var_os(LAUNCHED).is_some() || Path::new(name).ends_with("metabol") {
        return Err(job.failure(Command::new(&command[0]).args(&command[1..]).exec()));
    }
    if rust::is_linking() {
        return rust::link(command);
    } else if let Some(rustc) = rust::program(command) {
        return rust::launch(options, rustc, &command[rustc.len()..]);
    } else if swift::is_swiftc(name) {
        return swift::launch(options, program, given);
    }

    let expansion = response::expand(given)?;
    let given = if expansion.drained_pipe { &expansion.words } else { given };
    let mut invocation = Invocation::parse(&expansion.words);
    if Path::new(name).file_name().is_some_and(|name| name.to_string_lossy().contains("++")) {
        invocation.parse_flags.insert(0, "--driver-mode=g++".into());
    }
    let cache = Cache::open()?;
    let compiler = Compiler::identify(&cache, name, &invocation.toolchain_words)?;

    if !invocation.preprocesses_only && (invocation.compiles() || invocation.links()) {
        crate::wrap::note_work();
    }
    if invocation.compiles() {
        let options = &rust::adapt_to_build_script(&cache, options, &invocation.sources)?;
        let compilation = Compilation::prepare(&cache, &compiler, options, &invocation)?;
        job.first.push("--start-no-unused-arguments".into());
        job.first.extend_from_slice(&compilation.flags);
        if invocation.preprocesses_only && ccache::is_our_parent() {
            job.first.extend(ccache::witness_flags(&cache, &compilation, options)?);
        }
        job.first.push("--end-no-unused-arguments".into());
        job.settings = Some(compilation.settings);
    }
    if invocation.links() && !is_preprocessor(name) && !lacks_its_files(&invocation) {
        let line = LinkerLine::parse(&response::expand(&invocation.linker_words)?.words);
        return job.link(&cache, &compiler, given, &expansion.words, &invocation, &line);
    }
    Err(job.exec(given))
}

/// The source files that `command` compiles.
pub fn sources(command: &[OsString]) -> Vec<PathBuf> {
    Invocation::parse(&response::peek(command)).sources
}

impl<'a> Job<'a> {
    pub fn new(program: &'a [OsString]) -> Self {
        Job { program, first: Vec::new(), last: Vec::new(), settings: None }
    }

    /// Runs it as a link. `expanded` is `given` without its response files.
    pub fn link(
        mut self,
        cache: &Cache,
        compiler: &Compiler,
        given: &[OsString],
        expanded: &[OsString],
        invocation: &Invocation,
        line: &LinkerLine,
    ) -> Result<ExitCode> {
        let flags = LinkFlags::prepare(cache, compiler, line)?;
        // Through -Xlinker, a file is out of reach of the user's `-x LANGUAGE`.
        let for_linker = |word: OsString| ["-Xlinker".into(), word];
        self.first.extend(flags.first.into_iter().flat_map(for_linker));
        self.last.extend(match invocation.has_separator {
            true => flags.last,
            false => flags.last.into_iter().flat_map(for_linker).collect(),
        });
        if line.is_partial || invocation.is_dry_run {
            return Err(self.exec(given));
        }
        link::run(&self, compiler, given, expanded, invocation, line)
    }

    /// Hands the process over to the compiler. It returns only if that fails.
    pub fn exec(&self, words: &[OsString]) -> anyhow::Error {
        self.failure(self.command(words).exec())
    }

    pub fn command(&self, words: &[OsString]) -> Command {
        let mut command = Command::new(&self.program[0]);
        command.args(&self.program[1..]).args(&self.first).args(words).args(&self.last);
        command.env(LAUNCHED, "1");
        if let Some(settings) = &self.settings {
            command.env(metabol_settings::VARIABLE, settings);
        }
        command
    }

    pub fn failure(&self, cause: std::io::Error) -> anyhow::Error {
        anyhow::Error::new(cause).context(format!("cannot run {}", self.program[0].display()))
    }
}

/// The driver then says "no input files", which our objects would hide.
fn lacks_its_files(invocation: &Invocation) -> bool {
    let is_missing =
        |file: &PathBuf| *file != *"-" && !invocation.working_folder.join(file).exists();
    !invocation.files.is_empty() && invocation.files.iter().all(is_missing)
}

fn is_preprocessor(compiler: &OsStr) -> bool {
    Path::new(compiler).file_name().is_some_and(|name| name.to_string_lossy().contains("clang-cpp"))
}

/// What a build needs in order to do without the launcher.
pub struct DirectUse {
    pub plugin: PathBuf,
    /// The value of [`metabol_settings::VARIABLE`].
    pub settings: String,
    pub compile_flags: Vec<OsString>,
    /// They go ahead of the program's objects.
    pub link_flags: Vec<OsString>,
    /// They go after the program's libraries.
    pub libraries: Vec<OsString>,
}

/// `words` are any of the compiler's options, such as `--target` and `-isystem`.
pub fn direct_use(options: &Settings, compiler: &OsStr, words: &[OsString]) -> Result<DirectUse> {
    let invocation = Invocation::parse(&response::expand(words)?.words);
    let cache = Cache::open()?;
    let compiler = Compiler::identify(&cache, compiler, &invocation.toolchain_words)?;
    let Compilation { plugin, flags, settings, .. } =
        Compilation::prepare(&cache, &compiler, options, &invocation)?;
    // One set of flags must serve executables and shared libraries alike.
    let LinkFlags { first, last } = LinkFlags::runtime(&cache, &compiler, false)?;
    let link_flags = first.into_iter().map(|word| match Path::new(&word).is_absolute() {
        true => word,
        false => crate::compile::joined("-Wl,", word),
    });
    let link_flags = link_flags.collect();
    Ok(DirectUse { plugin, settings, compile_flags: flags, link_flags, libraries: last })
}
