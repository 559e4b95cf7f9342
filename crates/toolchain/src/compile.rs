//! The flags and settings that put the pass into a compilation.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, slice};

use anyhow::{Context, Result, ensure};
use metabol_baseline::Baseline;
use metabol_cache::{Cache, file_stamp, key};
use metabol_scope::Lists;
use metabol_settings::flags::portable;
use metabol_settings::paths::{normalize, project_root, resolve};
use metabol_settings::{ProbeStyle, Record, Settings};

use crate::compiler::Compiler;
use crate::invocation::Invocation;
use crate::kit;

const INCLUDE_VARIABLES: [&str; 4] =
    ["C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH", "OBJCPLUS_INCLUDE_PATH"];

/// Within a file system's clock step of a write, another write can leave the stat data unchanged.
const SETTLING_TIME: Duration = Duration::from_secs(2);

pub struct Compilation {
    pub plugin: PathBuf,
    /// They go ahead of the user's flags.
    pub flags: Vec<OsString>,
    /// The value of [`metabol_settings::VARIABLE`].
    pub settings: String,
    /// It changes with all that the pass reads and a compiler cache cannot see.
    pub fingerprint: String,
}

impl Compilation {
    pub fn prepare(
        cache: &Cache,
        compiler: &Compiler,
        options: &Settings,
        invocation: &Invocation,
    ) -> Result<Self> {
        check_probe(options, compiler)?;
        let folder = env::current_dir().context("cannot find the current folder")?;
        let fingerprint = fingerprint(cache, options, invocation, &folder)?;
        let plugin = kit::plugin(cache, compiler)?;
        let mut flags = vec![joined("-idirafter", kit::include_folder(cache)?)];
        // A build may hold a boot stub or a BPF filter, which must compile but cannot be watched.
        if compiler.has_probes() {
            flags.push(joined("-fpass-plugin=", &plugin));
            // Asking for remarks makes clang track lines without -g. No pass has this name.
            flags.push(format!("-Rpass=metabol-{fingerprint}").into());
        }
        // Clang passes `no_sanitize("coverage")` on only if some coverage option is set. This one
        // does nothing unless a kind of coverage is chosen too.
        if !invocation.uses_sanitizer_coverage {
            flags.extend(["-Xclang", "-fsanitize-coverage-indirect-calls"].map(OsString::from));
        }
        // As for clang's own lists, this makes a build tool compile again when one changes.
        for file in option_files(options) {
            flags.extend(["-Xclang".into(), joined("-fdepfile-entry=", file)]);
        }
        let settings = json(&settings(options, compiler, invocation, &folder))?;
        Ok(Self { plugin, flags, settings, fingerprint })
    }

    /// The settings alone, after the same checks, for a tool that takes other flags than clang's.
    pub fn settings(
        cache: &Cache,
        compiler: &Compiler,
        options: &Settings,
        invocation: &Invocation,
    ) -> Result<String> {
        check_probe(options, compiler)?;
        let folder = env::current_dir().context("cannot find the current folder")?;
        fingerprint(cache, options, invocation, &folder)?;
        json(&settings(options, compiler, invocation, &folder))
    }
}

fn json(settings: &Settings) -> Result<String> {
    settings.to_json().context("the paths of the lists, the baseline and the root must be UTF-8")
}

/// The lists, the baseline and `metabol.toml`.
pub fn option_files(options: &Settings) -> impl Iterator<Item = &PathBuf> {
    let lists = options.allowlists.iter().chain(&options.ignorelists);
    lists.chain(&options.baseline).chain(&options.config)
}

/// Finds the faults of the lists, the baseline and the root, as a compilation would.
pub fn check_options(options: &Settings) -> Result<()> {
    fingerprint(&Cache::open()?, options, &Invocation::default(), &env::current_dir()?).map(drop)
}

fn check_probe(options: &Settings, compiler: &Compiler) -> Result<()> {
    if options.probe == ProbeStyle::Erasing {
        ensure!(options.record == Record::Seen, "--probe erasing works only with --record seen");
        ensure!(
            compiler.targets_x86_64_linux(),
            "--probe erasing works only for x86-64 Linux, but the target is {}",
            compiler.target
        );
    }
    Ok(())
}

fn settings(options: &Settings, compiler: &Compiler, job: &Invocation, folder: &Path) -> Settings {
    let absolute = |path: &PathBuf| folder.join(path);
    let is_utf8 = |path: &PathBuf| path.to_str().is_some();
    let mut prefix_maps = job.prefix_maps.clone();
    prefix_maps.retain(|(real, replacement)| is_utf8(real) && is_utf8(replacement));
    Settings {
        allowlists: options.allowlists.iter().map(absolute).collect(),
        ignorelists: options.ignorelists.iter().map(absolute).collect(),
        baseline: options.baseline.as_ref().map(absolute),
        root: options.root.as_ref().map(|root| normalize(&absolute(root))),
        system_folders: system_folders(compiler, job, folder).into_iter().filter(is_utf8).collect(),
        prefix_maps,
        parse_flags: [&["-target".into(), compiler.target.clone()], &job.parse_flags[..]].concat(),
        is_final: !job.keeps_bitcode,
        drop_lines: !job.uses_lines,
        ..options.clone()
    }
}

fn system_folders(compiler: &Compiler, invocation: &Invocation, folder: &Path) -> Vec<PathBuf> {
    let variables: Vec<_> = INCLUDE_VARIABLES.iter().filter_map(env::var_os).collect();
    let named = compiler.include_folders.iter().chain(&invocation.system_folders).cloned();
    // An SDK's frameworks are outside its include folders.
    let named = named.chain(compiler.sysroot.clone().filter(|_| compiler.targets_apple()));
    let sources: Vec<_> = invocation.sources.iter().map(|s| spellings(&folder.join(s))).collect();
    let holds_source = |system: &PathBuf| sources.iter().flatten().any(|s| s.starts_with(system));
    let mut folders: Vec<_> = named
        .chain(variables.iter().flat_map(env::split_paths))
        .map(|system| spellings(&folder.join(system)))
        .filter(|spellings| !spellings.iter().any(holds_source))
        .flatten()
        .collect();
    folders.sort();
    folders.dedup();
    folders
}

/// An absolute path as written, and as it is once links are followed.
fn spellings(path: &Path) -> [PathBuf; 2] {
    [normalize(path), resolve(path)]
}

/// It leaves out where the project is, so that two checkouts can share a compiler cache.
pub fn fingerprint(
    cache: &Cache,
    options: &Settings,
    job: &Invocation,
    folder: &Path,
) -> Result<String> {
    let allowlist = |path: &PathBuf| {
        let check = || Ok(Lists::load(slice::from_ref(path), &[]).map(drop)?);
        checked_digest(cache, "allowlist", path, check)
    };
    let ignorelist = |path: &PathBuf| {
        let check = || Ok(Lists::load(&[], slice::from_ref(path)).map(drop)?);
        checked_digest(cache, "ignorelist", path, check)
    };
    let baseline = |path: &PathBuf| {
        checked_digest(cache, "baseline", path, || Ok(Baseline::open(path)?.check()?))
    };
    let by_content = Settings {
        allowlists: options.allowlists.iter().map(allowlist).collect::<Result<_>>()?,
        ignorelists: options.ignorelists.iter().map(ignorelist).collect::<Result<_>>()?,
        baseline: options.baseline.as_ref().map(baseline).transpose()?,
        root: None,
        ..options.clone()
    };
    if let Some(root) = &options.root {
        ensure!(root.is_dir(), "the root {} is not a folder", root.display());
    }
    let (mut places, mut flags) = (Vec::new(), Vec::new());
    for source in job.sources.iter().map(|source| resolve(&folder.join(source))) {
        let root = match &options.root {
            Some(root) => resolve(&folder.join(root)),
            None => project_root(&source).unwrap_or(folder).to_owned(),
        };
        // The map holds them, while ccache may hash only their effect on the text.
        flags.extend(portable(&job.parse_flags, &source, folder, &root));
        places.extend([&source, folder].map(|p| p.strip_prefix(&root).unwrap_or(p).to_owned()));
    }
    // A list may name files by their absolute paths.
    places.extend(options.allowlists.iter().chain(&options.ignorelists).map(|_| folder.into()));
    Ok(key(&[by_content.to_json()?.as_bytes(), format!("{places:?}{flags:?}").as_bytes()]))
}

/// The hash of a file that passes `check`. Neither is repeated while the file stays as it is.
fn checked_digest(
    cache: &Cache,
    kind: &str,
    path: &Path,
    check: impl FnOnce() -> Result<()>,
) -> Result<PathBuf> {
    let unreadable = || format!("cannot read the {kind} {}", path.display());
    let file = fs::metadata(path).with_context(unreadable)?;
    ensure!(file.is_file(), "{}: it is not a regular file", unreadable());
    let compute = || -> Result<Vec<u8>> {
        check()?;
        Ok(key(&[&fs::read(path).with_context(unreadable)?]).into_bytes())
    };
    let digest = if file.modified()?.elapsed().is_ok_and(|age| age < SETTLING_TIME) {
        compute()?
    } else {
        let stamp = file_stamp(path)?;
        let parts = [env!("PLUGIN_KEY"), kind, &stamp].map(str::as_bytes);
        cache.bytes("digests", &key(&parts), compute)?
    };
    Ok(String::from_utf8_lossy(&digest).into_owned().into())
}

pub fn joined(option: &str, value: impl AsRef<OsStr>) -> OsString {
    OsString::from_iter([option.as_ref(), value.as_ref()])
}
