//! Answers questions about the fleet's history.
//!
//! Invariant: with no filter, the evidence of every registered build, day and label counts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::str::FromStr;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri};
use metabol_evidence::BuildId;
use metabol_history::{Build, Builder, Daily, History, Program, Release, Usage};
use metabol_image::Image;
use metabol_map::Day;
use metabol_store::{BuildRecord, DayEvidence, Filter, Hosts, Store};
use tokio::sync::Semaphore;

use crate::{Collector, Failure};

/// A report takes every core and much memory, and uploads must go on meanwhile.
static REPORTS: Semaphore = Semaphore::const_new(1);

/// Which evidence counts.
#[derive(Default)]
pub struct Selection {
    filter: Filter,
    releases: Vec<String>,
    except_labels: Vec<String>,
}

/// When and where a build ran.
#[derive(Default)]
struct Use {
    runs: Vec<(Day, u64)>,
    hosts: Hosts,
}

pub async fn get(State(collector): State<Arc<Collector>>, uri: Uri) -> Result<Vec<u8>, Failure> {
    let mut selection = Selection::default();
    for (name, value) in parameters(&uri)? {
        selection.set(&name, value)?;
    }
    in_turn(&collector, move |store| Ok(selection.history(store, &store.builds()?)?.to_bytes()))
        .await
}

pub fn parameters(uri: &Uri) -> Result<Vec<(String, String)>, Failure> {
    Ok(Query::try_from_uri(uri)?.0)
}

pub fn parse<T: FromStr<Err: Display>>(name: &str, value: &str) -> Result<T, Failure> {
    value.parse().map_err(|cause| Failure::bad_request(format!("{name}={value}: {cause}")))
}

pub async fn in_turn<T: Send + 'static>(
    collector: &Collector,
    work: impl FnOnce(&Store) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let turn = REPORTS.acquire().await.map_err(Failure::unavailable)?;
    // The turn lasts as long as the work, even if the client hangs up.
    let work = move |store: &Store| {
        let _turn = turn;
        work(store)
    };
    collector.blocking(work).await
}

pub fn image(store: &Store, record: &BuildRecord) -> Result<Image, Failure> {
    let mut image = Image::from_bundle(&store.bundle(record.id)?).map_err(unreadable(record))?;
    // Pages call a binary by the last part of its path.
    image.path = format!("{} {}", record.name, record.release).replace('/', "-").into();
    Ok(image)
}

/// A build cannot be left out, as the code that only it ran would be dead.
fn unreadable<E: Display>(record: &BuildRecord) -> impl Fn(E) -> Failure {
    move |cause| {
        let BuildRecord { name, release, .. } = record;
        let message = format!("cannot read the map of {name} in release {release}: {cause}");
        Failure::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }
}

impl Selection {
    pub fn set(&mut self, name: &str, value: String) -> Result<(), Failure> {
        match name {
            "since" => self.filter.since = Some(parse(name, &value)?),
            "until" => self.filter.until = Some(parse(name, &value)?),
            "release" => self.releases.push(value),
            "label" => self.filter.labels.push(value),
            "except-label" => self.except_labels.push(value),
            _ => return Err(Failure::bad_request(format!("there is no parameter `{name}`"))),
        }
        Ok(())
    }

    pub fn history(&self, store: &Store, records: &[BuildRecord]) -> Result<History, Failure> {
        // A misspelt name would leave out evidence, and so turn live code dead.
        let is_known = |name: &&String| records.iter().any(|record| record.release == **name);
        if let Some(name) = self.releases.iter().find(|name| !is_known(name)) {
            return Err(Failure::bad_request(format!("no release is named `{name}`")));
        }
        let counts =
            |it: &&BuildRecord| self.releases.is_empty() || self.releases.contains(&it.release);
        let mut walk = Walk {
            store,
            selection: self,
            records,
            builder: Builder::default(),
            uses: BTreeMap::new(),
            labels: BTreeSet::new(),
            hosts: BTreeSet::new(),
        };
        let mut libraries = Vec::new();
        for record in records.iter().filter(counts) {
            libraries.extend(walk.add(record, false)?);
        }
        for record in libraries {
            walk.add(record, true)?;
        }
        if let Some(label) = self.filter.labels.iter().find(|it| !walk.labels.contains(*it)) {
            let message = format!("no evidence that counts has the label `{label}`");
            return Err(Failure::bad_request(message));
        }

        let usage = |of: &[&BuildRecord]| usage(of, &walk.uses);
        let releases = by_name(records, |it| &it.release).into_iter().map(|of| Release {
            name: of[0].release.clone(),
            registered: of[0].registered,
            usage: usage(&of).filter(|_| counts(&of[0])),
        });
        let programs = by_name(records, |it| &it.name).into_iter().map(|of| Program {
            name: of[0].name.clone(),
            builds: of.iter().map(|record| record.id.0).collect(),
            usage: usage(&of),
        });
        let (releases, programs) = (releases.collect(), programs.collect());
        let mut history = walk.builder.finish();
        (history.releases, history.programs) = (releases, programs);
        Ok(history)
    }
}

/// Reads one build at a time, so that only one map is in memory.
struct Walk<'a> {
    store: &'a Store,
    selection: &'a Selection,
    records: &'a [BuildRecord],
    builder: Builder,
    uses: BTreeMap<BuildId, Use>,
    labels: BTreeSet<String>,
    /// The releases with an executable that ran and watched every inline function.
    hosts: BTreeSet<&'a str>,
}

impl<'a> Walk<'a> {
    /// Gives back a library that has to wait for the executables.
    fn add(
        &mut self,
        record: &'a BuildRecord,
        takes_libraries: bool,
    ) -> Result<Option<&'a BuildRecord>, Failure> {
        if self.uses.contains_key(&record.id) {
            return Ok(None);
        }
        let Selection { filter, except_labels, .. } = self.selection;
        let mut days = self.store.days(record.id, filter)?;
        days.retain(|day| !except_labels.contains(&day.label));
        if days.is_empty() {
            return Ok(None);
        }
        let image = image(self.store, record)?;
        if image.is_library && !takes_libraries {
            return Ok(Some(record));
        }
        let (mut binary, units) = metabol_report::read_units(&image, |id, unit| (id, unit))
            .map_err(unreadable(record))?;
        let labels = BTreeSet::from_iter(days.iter().map(|day| day.label.clone()));
        let filter = Filter { labels: labels.iter().cloned().collect(), ..filter.clone() };
        let sample = self.store.host_sample(record.id, &filter)?;
        self.labels.extend(labels);

        let used = self.uses.entry(record.id).or_default();
        let days = days.into_iter().map(|DayEvidence { day, runs, hosts, hits, .. }| {
            let was_running = hosts.count() > 0;
            used.runs.extend(was_running.then_some((day, runs)));
            used.hosts.merge(&hosts);
            Daily { day, runs, was_running, hits }
        });
        let days = days.collect();
        binary.has_evidence = !used.runs.is_empty();
        if binary.is_watched_host() {
            let shipped = self.records.iter().filter(|other| other.id == record.id);
            self.hosts.extend(shipped.map(|other| other.release.as_str()));
        }
        self.builder.add(Build {
            release: record.release.clone(),
            has_watched_host: self.hosts.contains(record.release.as_str()),
            binary,
            units,
            days,
            hosts: used.hosts.count(),
            sample: sample.into_iter().map(|(_, hits)| hits).collect(),
        });
        Ok(None)
    }
}

/// The records that share a name, in the order of the first of each.
fn by_name(records: &[BuildRecord], name: fn(&BuildRecord) -> &String) -> Vec<Vec<&BuildRecord>> {
    let (mut groups, mut numbers) = (Vec::<Vec<_>>::new(), BTreeMap::new());
    for record in records {
        let number = *numbers.entry(name(record)).or_insert(groups.len());
        groups.resize(groups.len().max(number + 1), Vec::new());
        groups[number].push(record);
    }
    groups
}

fn usage(records: &[&BuildRecord], uses: &BTreeMap<BuildId, Use>) -> Option<Usage> {
    let builds = BTreeSet::from_iter(records.iter().map(|record| record.id));
    let mut all = Use::default();
    for used in builds.iter().filter_map(|build| uses.get(build)) {
        all.runs.extend(&used.runs);
        all.hosts.merge(&used.hosts);
    }
    Usage::of(&all.runs, all.hosts.count())
}
