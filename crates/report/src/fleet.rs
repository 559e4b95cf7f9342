//! Reports whose verdicts come from a fleet's history.
//!
//! Invariant: a history only raises statuses, so every doubt of the binaries themselves still holds.

use std::collections::HashMap;

use metabol_evidence::Exposure;
use metabol_history::{History, Minimum, Program, Site, Usage};
use metabol_image::Image;
use metabol_verdict::{Binary, Body, Function, Place, observe};

use crate::load::{Observed, open_images, read_units, silence_warning};
use crate::words::{counted, printable, share};
use crate::{Inputs, LoadError, Report};

impl Report {
    /// The binaries need not be builds that the history knows.
    pub fn load_with_history(inputs: &Inputs, history: History) -> Result<Self, LoadError> {
        let images = open_images(inputs)?;
        if images.iter().all(|image| exposure(image, &history).is_none()) {
            let ran = history.programs.iter().filter(|program| program.usage.is_some());
            return Err(LoadError::NoHistory {
                binaries: images.iter().map(|image| image.path.display().to_string()).collect(),
                programs: ran.map(|program| printable(&program.name).into_owned()).collect(),
            });
        }
        judge(images, history, inputs.minimum, Some(inputs))
    }

    /// The same for a collector, which has no sources and must open no file that a map names.
    pub fn of_bundles(
        images: Vec<Image>,
        history: History,
        minimum: Minimum,
    ) -> Result<Self, LoadError> {
        judge(images, history, minimum, None)
    }

    /// The history of the function's entry.
    pub fn history_of(&self, function: &Function) -> Option<Site> {
        let history = self.history.as_ref()?;
        function.bodies.iter().map(|body| history.site(body, 0)).reduce(Site::join)
    }

    /// Empty if the report has no history.
    pub(crate) fn line_histories(&self) -> HashMap<Place, Site> {
        let bodies = self.verdicts.functions.iter().flat_map(|function| &function.bodies);
        self.history.as_ref().map(|history| by_line(history, bodies)).unwrap_or_default()
    }
}

pub(crate) fn by_line<'a>(
    history: &History,
    bodies: impl Iterator<Item = &'a Body>,
) -> HashMap<Place, Site> {
    let mut lines = HashMap::<Place, Site>::new();
    for body in bodies {
        for &(place, block) in &body.lines {
            let site = history.site(body, block as usize);
            lines.entry(place).and_modify(|line| *line = line.join(site)).or_insert(site);
        }
    }
    lines
}

fn judge(
    images: Vec<Image>,
    history: History,
    minimum: Minimum,
    inputs: Option<&Inputs>,
) -> Result<Report, LoadError> {
    let (mut observed, mut warnings) = (Vec::new(), Vec::new());
    for image in images {
        let (binary, units) = read_units(&image, |_, unit| {
            let no_hits = vec![0; unit.probes.len()];
            let mut unit = observe(unit, Some(&no_hits));
            unit.raise(|body| history.statuses(body, minimum));
            unit
        })?;
        let exposure = exposure(&image, &history);
        let has_evidence = exposure.is_some() && image.has_runtime;
        let binary = Binary { has_evidence, units, ..binary };
        warnings.extend(silence_warning(&image.path, &binary, "too new"));
        observed.push(Observed { image, binary, exposure });
    }
    let report = Report::judge(observed, inputs, minimum, warnings)?;
    Ok(Report { history: Some(history), ..report })
}

/// That of every build of the program. A build that is not registered goes by its file's name.
fn exposure(image: &Image, history: &History) -> Option<Exposure> {
    let name = image.path.file_name().unwrap_or_default().to_string_lossy();
    let find = |holds: &dyn Fn(&&Program) -> bool| history.programs.iter().find(holds);
    let program =
        find(&|it| it.builds.contains(&image.build.0)).or_else(|| find(&|it| it.name == name))?;
    let Usage { runs, hosts, days, first_day, last_day } = program.usage?;
    let (first_day, last_day) = (Some(first_day), Some(last_day));
    Some(Exposure { runs, hosts, days, first_day, last_day, last_new_day: history.last_new_day() })
}

pub(crate) fn describe(site: &Site) -> String {
    let watched = match site.first_watched {
        Some(day) => format!(
            "First watched on {day}, and since then in {} over {}",
            counted(site.runs, "run"),
            counted(site.days.into(), "day")
        ),
        None => "Not yet watched in this form".to_owned(),
    };
    let hosts = site.host_share.map(|it| format!(", and ran on {} of hosts", share(it)));
    match site.last_seen {
        Some(day) => format!("{watched}. Last seen on {day}{}.", hosts.unwrap_or_default()),
        None => format!("{watched}. Never seen."),
    }
}
