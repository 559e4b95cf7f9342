//! Runs the pass on IR files and on archives of them, through the `opt` beside a clang.
//!
//! Invariant: LLVM runs in another process, so no input can make metabol abort.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use metabol_cache::Cache;
use metabol_settings::Settings;
use object::read::archive::ArchiveFile;

use crate::compile::{Compilation, joined};
use crate::compiler::Compiler;
use crate::guest::{ask, is_instrumented};
use crate::invocation::Invocation;
use crate::kit;
use crate::link::is_bitcode;

/// LLVM checks a module with debug information as it reads it, and aborts if it is broken. This
/// leaves the check to `opt`, which does not.
const NO_ABORT: &str = "-disable-auto-upgrade-debug-info";

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    Bitcode,
}

pub struct Instrumenter {
    tools: PathBuf,
    plugin: PathBuf,
    settings: String,
    passes: String,
    scratch: tempfile::TempDir,
}

pub struct Instrumented {
    pub bytes: Vec<u8>,
    /// A sentence for each file or member that was left as it was.
    pub untouched: Vec<String>,
}

impl Instrumenter {
    /// With a `level`, such as `2` or `s`, LLVM optimises between the steps of the pass.
    pub fn new(options: &Settings, clang: &OsStr, level: Option<&str>) -> Result<Self> {
        let cache = Cache::open()?;
        let compiler = Compiler::identify(&cache, clang, &[])?;
        let tools = compiler.prefix().join("bin");
        ensure!(
            tools.join("opt").is_file(),
            "there is no `opt` in {}; on Debian or Ubuntu, run `apt install llvm-{}`",
            tools.display(),
            compiler.major
        );
        let invocation = Invocation::of_guest(&[], true);
        Ok(Self {
            tools,
            plugin: kit::plugin(&cache, &compiler)?,
            settings: Compilation::settings(&cache, &compiler, options, &invocation)?,
            passes: level.map_or("metabol".into(), |level| format!("default<O{level}>")),
            scratch: tempfile::tempdir().or_else(|_| tempfile::tempdir_in(cache.root()))?,
        })
    }

    /// `input` is what `path` holds. A module keeps its encoding, unless another is asked for.
    pub fn run(
        &self,
        path: &Path,
        input: &[u8],
        encoding: Option<Encoding>,
    ) -> Result<Instrumented> {
        let name = path.display().to_string();
        if input.starts_with(&object::archive::MAGIC)
            || input.starts_with(&object::archive::THIN_MAGIC)
        {
            return self.archive(path, input).with_context(|| format!("in the archive {name}"));
        }
        let own = if is_bitcode(input) { Encoding::Bitcode } else { Encoding::Text };
        ensure!(!input.is_empty(), "{name} is empty");
        ensure!(
            own == Encoding::Bitcode || !input.contains(&0),
            "{name} is neither bitcode nor IR in UTF-8"
        );
        let encoding = encoding.unwrap_or(own);
        let is_done = is_instrumented(input);
        let bytes = match is_done && encoding == own {
            true => input.to_vec(),
            false => self.module(&name, input, encoding)?,
        };
        let untouched = is_done.then(|| format!("{name} is already instrumented"));
        Ok(Instrumented { bytes, untouched: untouched.into_iter().collect() })
    }

    fn module(&self, name: &str, input: &[u8], encoding: Encoding) -> Result<Vec<u8>> {
        let file = self.scratch.path().join("module");
        fs::write(&file, input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input))?;
        let mut opt = Command::new(self.tools.join("opt"));
        opt.arg(joined("-load-pass-plugin=", &self.plugin)).arg(joined("-passes=", &self.passes));
        opt.arg(NO_ABORT).args((encoding == Encoding::Text).then_some("-S"));
        opt.env(metabol_settings::VARIABLE, &self.settings).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        // From standard input, the module is not named after a temporary file.
        let output = opt.stdin(fs::File::open(file)?).output().context("cannot run opt")?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let said = said.split("PLEASE submit").next().unwrap_or_default();
        let said = said.replace(&format!("{}: ", opt.get_program().display()), "");
        let line = faulty_line(&said, input).map(|line| format!(":{line}")).unwrap_or_default();
        let said = said.replace("<stdin>", name);
        Err(anyhow!("cannot instrument {name}{line}:\n{}", said.trim_end()))
    }

    fn archive(&self, path: &Path, input: &[u8]) -> Result<Instrumented> {
        let (mut files, mut untouched) = (Vec::new(), Vec::new());
        for (at, member) in ArchiveFile::parse(input)?.members().enumerate() {
            let member = member?;
            let place = Path::new(OsStr::from_bytes(member.name()));
            let name = format!("{}({})", path.display(), place.display());
            let mut bytes = match member.is_thin() {
                true => fs::read(path.with_file_name(place)).with_context(|| name.clone())?,
                false => member.data(input)?.to_vec(),
            };
            if is_instrumented(&bytes) {
                untouched.push(format!("{name} is already instrumented"));
            } else if is_bitcode(&bytes) {
                bytes = self.module(&name, &bytes, Encoding::Bitcode)?;
            } else {
                untouched.push(format!("{name} is not bitcode, so it is kept and not watched"));
            }
            // Members may share a name.
            let folder = self.scratch.path().join(at.to_string());
            fs::create_dir_all(&folder)?;
            let file =
                folder.join(place.file_name().with_context(|| format!("{name} has no name"))?);
            fs::write(&file, bytes)?;
            files.push(file.into_os_string());
        }
        let [list, archive] = ["members", "archive.a"].map(|name| self.scratch.path().join(name));
        fs::write(&list, crate::response::join(&files))?;
        ask(Command::new(self.tools.join("llvm-ar"))
            .arg("qcsD")
            .arg(&archive)
            .arg(joined("@", list)))?;
        let bytes = fs::read(&archive)?;
        fs::remove_file(archive)?;
        Ok(Instrumented { bytes, untouched })
    }
}

/// The verifier quotes instructions and gives no position. The last one quoted is at fault.
fn faulty_line(said: &str, text: &[u8]) -> Option<usize> {
    fn code(line: &str) -> &str {
        line.split([';', '!']).next().unwrap_or_default().trim().trim_end_matches(',')
    }
    let (verifier, _) = said.split_once("input module is broken")?;
    let quoted = verifier.lines().skip(1).take_while(|line| line.starts_with("  ")).last()?;
    let lines = (1..).zip(str::from_utf8(text).ok()?.lines());
    let mut found = lines.filter(|(_, line)| code(line) == code(quoted));
    let (number, _) = found.next()?;
    found.next().is_none().then_some(number)
}
