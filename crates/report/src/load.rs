//! Reads binaries, evidence and sources, and has them judged.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, io};

use metabol_evidence::{BuildId, Exposure};
use metabol_history::Minimum;
use metabol_image::{Image, ImageError};
use metabol_map::{Entry, Link, SourceFile, Unit, UnitId};
use metabol_sources::{Remap, Request, Source, Sources, State};
use metabol_verdict::{Binary, Doubt, FileTable, Status, observe};
use rayon::iter::Either;
use rayon::prelude::*;

use crate::words::{printable, shown};
use crate::{BinaryFacts, Report};

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub binaries: Vec<PathBuf>,
    /// Files and folders of evidence, beside the places where programs write it.
    pub evidence: Vec<PathBuf>,
    /// Unstripped copies of stripped binaries.
    pub maps: Vec<PathBuf>,
    /// Folders in which to look for sources first.
    pub roots: Vec<PathBuf>,
    pub remaps: Vec<Remap>,
    pub minimum: Minimum,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error("{path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
    #[error(
        "no evidence for this build of {}; run it, or name its evidence with --evidence{}{}",
        binaries.join(" or "),
        searched.iter().map(|place| format!("\n  looked in {}", place.display())).collect::<String>(),
        notes.iter().map(|note| format!("\n  {note}")).collect::<String>()
    )]
    NoEvidence { binaries: Vec<String>, searched: Vec<PathBuf>, notes: Vec<String> },
    #[error(
        "the collector has no runs of {} that count; check the filters, and that the build is registered{}",
        binaries.join(" or "),
        programs.iter().map(|name| format!("\n  it has runs of {name}")).collect::<String>()
    )]
    NoHistory { binaries: Vec<String>, programs: Vec<String> },
}

/// A binary with what its evidence says. The exposure is `None` if it has none.
pub(crate) struct Observed {
    pub image: Image,
    pub binary: Binary,
    pub exposure: Option<Exposure>,
}

impl Report {
    pub fn load(inputs: &Inputs) -> Result<Self, LoadError> {
        let mut images = open_images(inputs)?;
        let mut places =
            inputs.evidence.iter().map(|path| real(path)).collect::<Result<Vec<_>, _>>()?;
        places.extend(metabol_evidence::search_paths());
        let builds: Vec<BuildId> = images.iter().map(|image| image.build).collect();
        let mut gathered = metabol_evidence::gather(&places, &builds);
        let mut warnings: Vec<String> =
            gathered.set_aside.iter().map(|file| format!("set aside {file}")).collect();
        if gathered.evidence.is_empty() {
            let binaries = images.iter().map(|image| image.path.display().to_string()).collect();
            let mute = images.iter().filter(|image| !image.has_runtime);
            warnings.extend(mute.map(|image| {
                format!(
                    "{} was linked without the runtime; link it with `metabol cc`",
                    image.path.display()
                )
            }));
            return Err(LoadError::NoEvidence {
                binaries,
                searched: gathered.searched,
                notes: warnings,
            });
        }

        warnings.extend(drop_idle_processors(&mut images, |it| gathered.evidence.contains_key(it)));
        let is_enough = |it: Exposure| inputs.minimum.is_met_by(it.days, it.runs);
        let any_is_old = gathered.evidence.values().any(|it| is_enough(it.exposure));
        let mut observed = Vec::new();
        for image in images {
            let evidence = gathered.evidence.remove(&image.build);
            let exposure = evidence.as_ref().map(|it| it.exposure);
            // A library that was never loaded is as old as the programs that did without it.
            let is_old = exposure.map_or(any_is_old, is_enough);
            let (binary, units) = read_units(&image, |id, unit| {
                let cells = evidence.as_ref().and_then(|evidence| evidence.units.get(&id));
                let mut unit = observe(unit, cells.map(|cells| &cells.0[..]));
                if !is_old {
                    unit.raise(|body| vec![Status::Unobserved(Doubt::TooNew); body.blocks.len()]);
                }
                unit
            })?;
            let binary = Binary { has_evidence: exposure.is_some(), units, ..binary };
            let unloaded = if is_old { "dead" } else { "too new" };
            warnings.extend(silence_warning(&image.path, &binary, unloaded));
            observed.push(Observed { image, binary, exposure });
        }
        Report::judge(observed, Some(inputs), inputs.minimum, warnings)
    }

    /// With no `inputs`, no source is looked for.
    pub(crate) fn judge(
        observed: Vec<Observed>,
        inputs: Option<&Inputs>,
        minimum: Minimum,
        warnings: Vec<String>,
    ) -> Result<Self, LoadError> {
        let sources = match inputs {
            Some(inputs) => locate_sources(&observed, inputs)?,
            None => metabol_sources::all_missing(observed.iter().flat_map(Observed::files)),
        };
        let facts = observed.iter().map(|Observed { image, exposure, .. }| BinaryFacts {
            path: image.path.clone(),
            build: image.build,
            is_library: image.is_library,
            exposure: *exposure,
        });
        let facts = facts.collect();
        let (images, binaries) = observed.into_iter().map(|it| (it.image, it.binary)).unzip();
        let table = FileTable { of_unit: sources.of_unit, original: sources.original };
        let mut report = Report {
            binaries: facts,
            sources: sources.files,
            verdicts: metabol_verdict::judge(binaries, &table),
            warnings,
            history: None,
            minimum,
            images,
            file_numbers: table.of_unit,
        };
        if inputs.is_some() {
            let about_sources = source_warnings(&report);
            report.warnings.extend(about_sources);
        }
        Ok(report)
    }
}

impl Observed {
    fn files(&self) -> impl Iterator<Item = &[SourceFile]> {
        self.binary.units.iter().map(|unit| &unit.files[..])
    }
}

fn locate_sources(observed: &[Observed], inputs: &Inputs) -> Result<Sources, LoadError> {
    let roots = inputs.roots.iter().map(|root| real(root)).collect::<Result<Vec<_>, _>>()?;
    let requests = observed.iter().map(|it| {
        Ok(Request { units: it.files().collect(), folders: source_folders(&it.image, &roots)? })
    });
    let requests = requests.collect::<Result<Vec<_>, LoadError>>()?;
    Ok(metabol_sources::locate(&requests, &inputs.remaps))
}

/// A build that is named twice, perhaps through a link, counts once.
pub(crate) fn open_images(inputs: &Inputs) -> Result<Vec<Image>, ImageError> {
    let open = |path: &PathBuf| Image::open_all(path, &inputs.maps);
    let files = inputs.binaries.iter().map(open).collect::<Result<Vec<_>, _>>()?;
    let mut images = Vec::from_iter(files.into_iter().flatten());
    let mut builds = BTreeSet::new();
    images.retain(|image| builds.insert(image.build));
    Ok(images)
}

/// The processors of a fat file that never ran would leave in doubt all that another one shows.
fn drop_idle_processors(images: &mut Vec<Image>, ran: impl Fn(&BuildId) -> bool) -> Vec<String> {
    let running = images.iter().filter(|image| ran(&image.build));
    let running = BTreeSet::from_iter(running.map(|image| image.path.clone()));
    let idle = images.extract_if(.., |image| !ran(&image.build) && running.contains(&image.path));
    let warning = |image: Image| {
        format!("{}: left out a processor that has no evidence of any run", shown(&image.path))
    };
    idle.map(warning).collect()
}

/// Gives the binary, with no units and no evidence yet, and what `read` makes of each unit.
pub fn read_units<T: Send>(
    image: &Image,
    read: impl Fn(UnitId, Unit) -> T + Sync,
) -> Result<(Binary, Vec<T>), ImageError> {
    let frames = image.frames()?;
    let entries = frames.par_iter().map(|frame| {
        Ok(match image.decode(frame)? {
            Entry::Unit(unit) => Either::Left(read(frame.id, unit)),
            Entry::Link(link) => Either::Right(link),
        })
    });
    let entries = entries.collect::<Result<Vec<_>, ImageError>>()?;
    let (units, links): (Vec<_>, Vec<Link>) = entries.into_par_iter().partition_map(|entry| entry);
    // Each partial link leaves a record of its own.
    let link = links.into_iter().reduce(|mut all, link| {
        all.plain_inputs.extend(link.plain_inputs);
        all
    });
    let binary = Binary {
        is_library: image.is_library,
        has_runtime: image.has_runtime,
        link,
        exports: image.exports.iter().cloned().collect(),
        ..Binary::default()
    };
    Ok((binary, units))
}

/// One build may have been linked in several checkouts. The one that holds the binary comes first.
fn source_folders(image: &Image, roots: &[PathBuf]) -> Result<Vec<PathBuf>, LoadError> {
    let binary = real(&image.path)?;
    let here = image.origins.iter().find(|origin| origin.binary == binary);
    let local =
        [env::current_dir().ok(), binary.parent().map(Path::to_owned)].into_iter().flatten();
    let hints = |origin: &metabol_image::Origin| [origin.root.clone(), origin.folder.clone()];
    let given = roots.iter().cloned();
    Ok(match here {
        Some(origin) => given.chain(hints(origin)).chain(local).collect(),
        None => given.chain(local).chain(image.origins.iter().flat_map(hints)).collect(),
    })
}

/// `unloaded` is the verdict of a library that was never loaded.
pub(crate) fn silence_warning(path: &Path, binary: &Binary, unloaded: &str) -> Option<String> {
    let (fact, verdict) = match binary.silence() {
        _ if binary.has_evidence => return None,
        Some(Doubt::NoRuntime) => ("was linked without the runtime", "unobserved"),
        Some(_) => ("has no evidence of any run", "unobserved"),
        None => ("has no evidence of being loaded", unloaded),
    };
    Some(format!("{} {fact}, so its code counts as {verdict}", printable(&path.to_string_lossy())))
}

fn source_warnings(report: &Report) -> Vec<String> {
    let sources = || report.files().map(|file| file.source);
    let changed = sources().filter(|source| source.state == State::Changed).map(|source| {
        format!(
            "{} has changed since the build, so its line numbers are out of date",
            shown(&source.path)
        )
    });
    // A file with no digest was not there at build time either: `#line` may name anything.
    let is_lost = |source: &&Source| source.state == State::Missing && source.digest.is_some();
    let lost = sources().find(is_lost).map(|first| {
        let others = match sources().filter(is_lost).count() - 1 {
            0 => String::new(),
            count => format!(" and {count} more"),
        };
        format!(
            "cannot find the source file {}{others}; name the project's folder with --root",
            shown(&first.path)
        )
    });
    changed.chain(lost).collect()
}

fn real(path: &Path) -> Result<PathBuf, LoadError> {
    path.canonicalize().map_err(|cause| LoadError::Io { path: path.to_owned(), cause })
}
