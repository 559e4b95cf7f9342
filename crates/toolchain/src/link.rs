//! Adds the runtime and the link's record to a link, and saves the map afterwards.

mod apple;
pub mod inspect;
mod line;
mod record;
mod survey;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};

use anyhow::Result;
use metabol_cache::Cache;
use metabol_map::Link;

pub use self::inspect::is_bitcode;
pub use self::line::{Input, LinkerLine};
use crate::compile::joined;
use crate::compiler::Compiler;
use crate::invocation::{Invocation, arguments, split_commas};
use crate::launch::Job;
use crate::{kit, process, response};

/// Words for the linker, to go before and after the user's.
#[derive(Default)]
pub struct LinkFlags {
    pub first: Vec<OsString>,
    pub last: Vec<OsString>,
}

impl LinkFlags {
    pub fn runtime(cache: &Cache, compiler: &Compiler, is_executable: bool) -> Result<Self> {
        if compiler.targets_apple() {
            let first = vec![apple::runtime(cache, compiler)?.into()];
            return Ok(Self { first, last: Vec::new() });
        }
        let files =
            kit::runtime(cache, &compiler.target, is_executable)?.into_iter().map(OsString::from);
        let (last, mut first): (Vec<_>, _) =
            files.partition(|file| file.as_encoded_bytes().ends_with(b".a"));
        first.push("--build-id".into());
        Ok(Self { first, last })
    }

    pub fn prepare(cache: &Cache, compiler: &Compiler, line: &LinkerLine) -> Result<Self> {
        let mut flags = if line.is_partial {
            Self::default()
        } else {
            Self::runtime(cache, compiler, !line.is_shared)?
        };
        // There the record joins the map after the link.
        if compiler.targets_apple() {
            return Ok(flags);
        }
        let link = Link { plain_inputs: survey::plain_inputs(compiler, line) };
        // A partial link hides its plain inputs from the final one, so it carries them along.
        if !line.is_partial || !link.plain_inputs.is_empty() {
            let object = record::object(&compiler.target, link)?;
            flags.first.push(kit::store(cache, "links", "metabol-link.o", &object)?.into());
        }
        Ok(flags)
    }
}

/// Links, and keeps the map for when the binary is stripped. `expanded` is `given` without its
/// response files.
pub fn run(
    job: &Job,
    compiler: &Compiler,
    given: &[OsString],
    expanded: &[OsString],
    invocation: &Invocation,
    line: &LinkerLine,
) -> Result<ExitCode> {
    let output = line.output.as_deref().or(invocation.output.as_deref());
    let output = output.unwrap_or(Path::new("a.out"));
    let is_file = output != "-" && fs::metadata(output).map_or(true, |old| old.is_file());
    if compiler.targets_apple() && is_file {
        return apple::run(job, compiler, given, expanded, invocation, output);
    }
    let mut command = job.command(given);
    // The twin goes first, so that side outputs such as a linker map are the real link's.
    let twin = (line.strips && is_file).then(|| Twin::link(job, expanded, invocation, output));
    let twin = twin.transpose()?;
    if let Some(twin) = &twin {
        command.stdin(twin.stdin()?);
    }
    let status = process::run(&mut command).map_err(|cause| job.failure(cause))?;
    if status.success() && is_file && output.is_file() {
        let unstripped = twin.as_ref().map_or(output, |twin| &twin.binary);
        let saved = metabol_image::save_map(unstripped, output, &std::env::current_dir()?);
        // Any other binary holds its own map, and configure scripts take a warning for a failure.
        if let (Err(error), Some(_)) = (saved, &twin) {
            let output = output.display();
            writeln!(io::stderr(), "metabol: warning: cannot keep the map of {output}: {error:#}")?;
        }
    }
    drop(twin);
    Ok(process::mirror(status))
}

/// The same link without stripping, in a temporary folder.
struct Twin {
    binary: PathBuf,
    /// A copy of standard input, if a source comes from there, as both links must read it.
    input: Option<PathBuf>,
    _folder: tempfile::TempDir,
}

impl Twin {
    fn link(job: &Job, words: &[OsString], invocation: &Invocation, output: &Path) -> Result<Self> {
        let folder =
            tempfile::tempdir().or_else(|_| tempfile::tempdir_in(Cache::open()?.root()))?;
        let binary = folder.path().join("out").join(output.file_name().unwrap_or("a.out".as_ref()));
        fs::create_dir(folder.path().join("out"))?;
        let input = invocation.sources.contains(&"-".into()).then(|| folder.path().join("stdin"));
        if let Some(input) = &input {
            io::copy(&mut io::stdin(), &mut File::create(input)?)?;
        }
        let mut kept = vec!["-o".into(), binary.clone().into()];
        kept.extend(without_stripping(words)?);
        let response_file = folder.path().join("arguments");
        fs::write(&response_file, response::join(&kept))?;

        let twin = Self { binary, input, _folder: folder };
        let mut command = job.command(&[joined("@", response_file)]);
        command.stdin(twin.stdin()?).stdout(Stdio::null()).stderr(Stdio::null());
        // If this fails, the real link will too, and will say why.
        process::run(&mut command).map_err(|cause| job.failure(cause))?;
        Ok(twin)
    }

    fn stdin(&self) -> io::Result<Stdio> {
        self.input.as_ref().map_or(Ok(Stdio::inherit()), |input| File::open(input).map(Stdio::from))
    }
}

/// The driver's arguments, less those that strip or name the output.
fn without_stripping(words: &[OsString]) -> Result<Vec<OsString>> {
    let (mut kept, mut is_output) = (Vec::new(), false);
    for argument in arguments(words) {
        let for_linker: Vec<_> = match argument.name {
            "-s" | "-o" => continue,
            "-Wl," => split_commas(argument.value).map(OsStr::to_owned).collect(),
            "-Xlinker" => vec![argument.value.into()],
            _ => {
                kept.extend_from_slice(argument.words);
                continue;
            }
        };
        for word in response::expand(&for_linker)?.words {
            let was_output = std::mem::replace(&mut is_output, word == "-o");
            if !was_output && !is_output && !line::strips(&word) {
                kept.extend(["-Xlinker".into(), word]);
            }
        }
    }
    Ok(kept)
}
