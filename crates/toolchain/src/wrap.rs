//! Runs a whole build with the launcher in the place of its compilers.
//!
//! Invariant: a build that ends well but goes round the launcher is never passed in silence.

mod choice;
mod folder;
mod stand_ins;
mod xcode;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use metabol_cache::Cache;
use metabol_settings::Settings;

pub use self::choice::chosen_compiler;
use self::folder::BuildFolder;
use self::stand_ins::StandIns;
pub use self::stand_ins::is_stand_in;
pub use self::xcode::xcconfig;
use crate::process;

/// Names a file that the launcher creates when it does some work.
const WITNESS: &str = "METABOL_BUILD_WITNESS";
const NAMES_SHOWN: usize = 3;

pub struct Build<'a> {
    pub command: &'a [OsString],
    /// The options that the user gave, as words for `metabol cc`, with absolute paths.
    pub options: &'a [OsString],
    /// What they come to. Their `metabol.toml` serves generated sources in other folders too.
    pub settings: &'a Settings,
}

impl Build<'_> {
    /// Returns the command's status, and perhaps a warning.
    pub fn run(&self) -> Result<(ExitCode, Option<String>)> {
        let cache = Cache::open()?;
        // Inside a configure script, such a fault would read as a compiler that does not work.
        crate::check_options(self.settings)?;
        let stand_ins = StandIns::prepare(&cache, self.options, self.settings.config.as_deref())?;
        if folder::keeps_configuration(self.command) {
            BuildFolder::of(self.command).check_configuration(self.options)?;
        }
        let scratch = tempfile::tempdir_in(cache.root())?;
        let witness = scratch.path().join("witness");
        let mut command = Command::new(&self.command[0]);
        let is_configure = Path::new(&self.command[0]).ends_with("configure");
        let pin = |word: &OsString| if is_configure { stand_ins.pin(word) } else { word.clone() };
        command
            .args(self.command[1..].iter().map(pin))
            .envs(stand_ins.environment()?)
            .env(WITNESS, &witness);
        // Cargo must ask for rustc's version each time, as the answer covers the lists' contents.
        command.env("CARGO_CACHE_RUSTC_INFO", "0");
        let status = process::run(&mut command)
            .with_context(|| format!("cannot run {}", self.command[0].display()))?;
        let did_work = witness.exists();
        drop(scratch);
        // Cargo decides anew on each run what to build, and leaves dependencies plain by design.
        let needs_review = status.success() && !Path::new(&self.command[0]).ends_with("cargo");
        let warning = if needs_review { self.review(did_work)? } else { None };
        Ok((process::mirror(status), warning))
    }

    fn review(&self, did_work: bool) -> Result<Option<String>> {
        let cleans = |word: &OsString| word.as_encoded_bytes().ends_with(b"clean");
        if !did_work && self.command.last().is_some_and(cleans) {
            return Ok(None);
        }
        let folder = BuildFolder::of(self.command);
        folder.check_configuration(self.options)?;
        let products = folder.products();
        let advice = "Clean the build (as with `make clean`), then run this again. If the build \
                      names its compiler by a full path, override that, as in `make CC=cc CXX=c++`";
        Ok(match (&products.plain[..], did_work) {
            ([], true) => None,
            ([], false) if products.has_instrumented && self.options.is_empty() => None,
            ([], false) if products.has_instrumented => Some(
                "nothing was compiled, so the files keep the options that they were built with; \
                 clean the build to change those"
                    .into(),
            ),
            ([], false) => Some("nothing was compiled through metabol".into()),
            (plain, false) if !products.has_instrumented => bail!(
                "nothing was compiled through metabol, and these are not instrumented: {}\n{advice}",
                some_of(plain)
            ),
            (plain, _) => Some(format!(
                "these hold code that was compiled without metabol: {}\nAre they this build's? {advice}",
                some_of(plain)
            )),
        })
    }
}

/// Tells a `metabol build` above this process that its build does use the launcher.
pub fn note_work() {
    if let Some(witness) = std::env::var_os(WITNESS) {
        // A build server can outlive the command, and its folder.
        let _ = File::create_new(witness);
    }
}

fn some_of(paths: &[PathBuf]) -> String {
    let names = paths.iter().take(NAMES_SHOWN).map(|path| path.display().to_string());
    let names = Vec::from_iter(names).join(", ");
    match paths.len().saturating_sub(NAMES_SHOWN) {
        0 => names,
        more => format!("{names} and {more} more"),
    }
}
