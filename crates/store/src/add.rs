//! Adds many uploads in one transaction, touching each row once.
//!
//! Invariant: an upload only adds. What cannot be taken is refused, and nothing makes way for it.

use std::collections::{BTreeMap, BTreeSet};

use metabol_abi::packed::Source;
use metabol_evidence::Ledger;
use metabol_map::Day;

use crate::bitmap::{UnitTable, absorb};
use crate::days::{Series, Tally};
use crate::sample::{self, SAMPLED, Sighting};
use crate::sources::{Sources, State};
use crate::sql::{Sql, params};
use crate::variant::{CLAIMED, Claim, PendingRoom, REGISTERED, VOUCHED, Variant};
use crate::{Refusal, Result, STANDARD_LABELS, Store, Trust};

const MAX_BUILDS: u64 = 1_000;
const MAX_SOURCES: u64 = 100_000;
const MAX_SOURCE_DAYS: u64 = 1_000_000;
/// A source that claims more days counts for the last of them.
const MAX_SPAN: u32 = 400;
/// No file has had this many runs, and sums of it stay within SQL's numbers.
const MAX_RUNS: u64 = 1 << 40;
/// The least room that a variant is taken to need, which bounds their number.
const VARIANT_BYTES: u64 = 64 << 10;

/// A snapshot or merged file, made ready so that the one writer has little left to do.
pub struct Upload {
    label: String,
    trust: Trust,
    parts: Vec<Part>,
}

/// The evidence of one build.
struct Part {
    claim: Claim,
    sources: Vec<Source>,
    hits: Vec<u8>,
}

impl Upload {
    pub fn new(ledger: &Ledger, label: &str, trust: Trust) -> Result<Upload, Refusal> {
        let builds = ledger.hits().filter(|build| !build.sources.is_empty());
        let parts = Vec::from_iter(builds.take(MAX_BUILDS as usize + 1).map(|build| Part {
            claim: Claim::new(build.build, &UnitTable::new(&build.units)),
            sources: build.sources,
            hits: build.hits,
        }));
        let sources = || parts.iter().flat_map(|part| &part.sources);
        let days = sources().map(|it| u64::from((it.last_day - it.first_day).min(MAX_SPAN)) + 1);
        for (found, limit, what) in [
            (parts.len() as u64, MAX_BUILDS, "builds"),
            (sources().count() as u64, MAX_SOURCES, "sources"),
            (days.sum(), MAX_SOURCE_DAYS, "days, summed over its sources"),
        ] {
            if found > limit {
                return Err(Refusal::TooLarge(limit, what));
            }
        }
        if parts.is_empty() {
            return Err(Refusal::Empty);
        }
        Ok(Upload { label: label.to_owned(), trust, parts })
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        self.parts.iter().map(|part| part.hits.len() + size_of_val(&part.sources[..])).sum()
    }
}

/// The parts of a batch that go to the same rows on the same terms.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Group<'a> {
    is_app: bool,
    claim: Claim,
    label: &'a str,
}

/// What a group adds to one day.
#[derive(Default)]
struct Gain {
    runs: u64,
    hosts: Vec<u64>,
    parts: BTreeSet<usize>,
}

impl Store {
    /// Adds the owner's evidence.
    pub fn add_ledger(&self, ledger: &Ledger, label: &str, today: Day) -> Result<()> {
        Ok(self.add(&[Upload::new(ledger, label, Trust::Owner)?], today)?.remove(0)?)
    }

    /// Returns each upload's outcome. If one of its builds is refused, the others are still kept.
    pub fn add(&self, uploads: &[Upload], today: Day) -> Result<Vec<Result<(), Refusal>>> {
        let mut groups = BTreeMap::<_, (Vec<usize>, Vec<&Part>)>::new();
        for (at, Upload { label, trust, parts }) in uploads.iter().enumerate() {
            for part in parts {
                let group = Group { is_app: *trust == Trust::App, claim: part.claim, label };
                let (senders, parts) = groups.entry(group).or_default();
                senders.push(at);
                parts.push(part);
            }
        }
        self.database.write(|sql| {
            let mut outcomes = vec![Ok(()); uploads.len()];
            let mut room = PendingRoom::default();
            for (&group, (senders, parts)) in &groups {
                match self.admit(sql, group, parts, &mut room, today)? {
                    Ok(mut variant) => {
                        let before = variant.bytes;
                        self.add_group(sql, group, &mut variant, parts, today)?;
                        room.grow(variant.standing, variant.bytes - before);
                    }
                    Err(refusal) => {
                        senders.iter().for_each(|&at| outcomes[at] = Err(refusal.clone()));
                    }
                }
            }
            Ok(outcomes)
        })
    }

    fn admit(
        &self,
        sql: &mut dyn Sql,
        Group { is_app, claim, label }: Group,
        parts: &[&Part],
        room: &mut PendingRoom,
        today: Day,
    ) -> Result<Result<Variant, Refusal>> {
        let mut variant = match Variant::find(sql, &claim, VOUCHED, today)? {
            Ok(variant) => variant,
            refused => return Ok(refused),
        };
        variant.standing = variant.standing.max(if is_app { CLAIMED } else { VOUCHED });
        if variant.standing != REGISTERED {
            // Each source may bring a row for its day and one for its device.
            let rows =
                2 * parts.iter().map(|part| part.sources.len()).max().unwrap_or(0).min(SAMPLED);
            let wanted = (rows * parts[0].hits.len()) as u64;
            if room.taken(sql, variant.standing)? + wanted >= self.limits.pending_bytes {
                return Ok(Err(Refusal::NoRoom(claim.build)));
            }
        }
        let labels = sql.run("SELECT label FROM labels WHERE variant = $1", params![variant.id])?;
        let labels: Vec<String> =
            labels.into_iter().map(|mut it| it.take()).collect::<Result<_>>()?;
        if !labels.iter().any(|known| known == label) {
            let is_full = labels.len() as u64 >= self.limits.labels;
            if is_app && is_full && !STANDARD_LABELS.contains(&label) {
                return Ok(Err(Refusal::TooManyLabels(claim.build)));
            }
            sql.run("INSERT INTO labels VALUES ($1, $2)", params![variant.id, label])?;
        }
        Ok(Ok(variant))
    }

    fn add_group(
        &self,
        sql: &mut dyn Sql,
        Group { is_app, claim, label }: Group,
        variant: &mut Variant,
        parts: &[&Part],
        today: Day,
    ) -> Result<()> {
        variant.bytes = variant.bytes.max(VARIANT_BYTES);
        let series = Series { variant: variant.id, label };
        let key = |source: &Source| {
            self.hash(&[&series.variant.to_le_bytes(), &source.id.to_le_bytes(), label.as_bytes()])
        };
        let keys = Vec::from_iter(parts.iter().flat_map(|part| &part.sources).map(key));
        let mut sources = Sources::load(sql, &keys, self.limits.sources)?;
        // An app cannot make a build seem watched for longer than the store has known it.
        let earliest = if is_app { variant.known_since.min(today) } else { Day(0) };

        let mut days = BTreeMap::<Day, Gain>::new();
        let mut devices = BTreeMap::<u64, Sighting>::new();
        for (at, part) in parts.iter().enumerate() {
            for source in &part.sources {
                let sent = believable(source, earliest, today);
                let (runs, span) = sources.advance(variant, key(source), sent);
                if runs > 0 {
                    let gain = days.entry(sent.first_day).or_default();
                    gain.runs = gain.runs.saturating_add(runs);
                }
                // Hits with no run are kept, but they are no exposure.
                let device = (sent.runs > 0).then(|| self.hash(&[&source.device.to_le_bytes()]));
                for day in span {
                    let gain = days.entry(Day(day)).or_default();
                    gain.hosts.extend(device);
                    gain.parts.insert(at);
                }
                if let Some(device) = device {
                    let State { first_day, last_day, .. } = sent;
                    let new = Sighting { first_day, last_day, bitmaps: Vec::new() };
                    devices.entry(device).or_insert(new).add(first_day, last_day, &part.hits);
                }
            }
        }

        for (day, Gain { runs, hosts, parts: senders }) in days {
            let mut hits = vec![0; parts[0].hits.len()];
            senders.into_iter().for_each(|at| _ = absorb(&mut hits, &parts[at].hits));
            let tally = Tally { first_day: day, runs, hosts: hosts.into_iter().collect(), hits };
            variant.bytes += tally.add_to(sql, series, day)?;
        }
        variant.bytes += sample::add(sql, series, &devices)?;
        sources.save(sql, variant.id)?;
        variant.save(sql, &claim)
    }
}

/// A wrong clock moves hits to the nearest day that can be believed, and never loses them.
fn believable(source: &Source, earliest: Day, today: Day) -> State {
    let last_day = Day(source.last_day).clamp(earliest, today);
    let earliest = earliest.max(Day(last_day.0.saturating_sub(MAX_SPAN)));
    let first_day = Day(source.first_day).clamp(earliest, last_day);
    State { first_day, last_day, runs: source.runs.min(MAX_RUNS), received: today }
}
