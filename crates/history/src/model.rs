//! What a fleet's evidence says of each block, over all its releases.

use std::collections::BTreeSet;

use metabol_map::{Day, FunctionKey};
use metabol_verdict::{Body, Doubt, Status};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// Sorted by shape.
    pub(crate) bodies: Vec<(Shape, Vec<Site>)>,
    /// The functions that were entered, or may have been, with any body. Sorted.
    pub(crate) entered: Vec<FunctionKey>,
    /// In order, one for each day with evidence.
    pub curve: Vec<NewlySeen>,
    /// These two are for whoever counts the hosts to fill in. The oldest release is first.
    pub releases: Vec<Release>,
    pub programs: Vec<Program>,
}

/// Bodies of one shape have the same blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Shape {
    pub key: FunctionKey,
    pub hash: u64,
    pub blocks: u32,
}

/// The history of a block, or of all the blocks on a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub first_watched: Option<Day>,
    /// The days and runs of the builds that watched it.
    pub days: u32,
    pub runs: u64,
    pub last_seen: Option<Day>,
    /// Some build's probes could not tell it from code that ran.
    pub may_have_run: bool,
    /// From 0 to 1, among the hosts of the builds that watched it or saw it.
    pub host_share: Option<f32>,
    /// The days on which it was watched since it was last seen.
    pub quiet_days: u32,
    /// The last time that it ran after [`crate::QUIET_DAYS`] or more of silence.
    pub came_back: Option<Return>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Return {
    pub day: Day,
    /// The days on which it had been watched in vain.
    pub after_days: u32,
}

/// The blocks that first ran on a day.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewlySeen {
    pub day: Day,
    /// Those that had not been watched before: new and edited code.
    pub fresh: u32,
    /// Those that had been idle until then.
    pub woken: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub name: String,
    pub registered: Day,
    /// `None` if it has no runs that count.
    pub usage: Option<Usage>,
}

/// The builds that were registered under one file name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Program {
    pub name: String,
    pub builds: Vec<[u8; 16]>,
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub runs: u64,
    pub hosts: u64,
    pub days: u64,
    pub first_day: Day,
    pub last_day: Day,
}

/// The exposure that code needs before it can be dead.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Minimum {
    pub days: u64,
    pub runs: u64,
}

impl Minimum {
    /// Long enough for monthly jobs.
    pub const CAUTIOUS: Minimum = Minimum { days: 35, runs: 100 };

    /// No exposure at all is never enough.
    pub fn is_met_by(self, days: u64, runs: u64) -> bool {
        days >= self.days.max(1) && runs >= self.runs
    }
}

impl Usage {
    /// `runs` has each day with a process running, perhaps several times.
    pub fn of(runs: &[(Day, u64)], hosts: u64) -> Option<Self> {
        let days: BTreeSet<Day> = runs.iter().map(|it| it.0).collect();
        Some(Usage {
            runs: runs.iter().fold(0, |sum, it| it.1.saturating_add(sum)),
            hosts,
            days: days.len() as u64,
            first_day: *days.first()?,
            last_day: *days.last()?,
        })
    }
}

impl Shape {
    pub fn of(body: &Body) -> Self {
        Shape { key: body.key, hash: body.hash, blocks: body.blocks.len() as u32 }
    }
}

impl Site {
    /// The history of code that holds both: as recent as the later, and as young as the younger.
    pub fn join(self, other: Site) -> Site {
        let later = if other.last_seen > self.last_seen { other } else { self };
        Site {
            first_watched: self.first_watched.zip(other.first_watched).map(|(a, b)| a.max(b)),
            days: self.days.min(other.days),
            runs: self.runs.min(other.runs),
            may_have_run: self.may_have_run || other.may_have_run,
            host_share: self.host_share.into_iter().chain(other.host_share).reduce(f32::max),
            ..later
        }
    }
}

impl History {
    /// A block that no build held has the default.
    pub fn site(&self, body: &Body, block: usize) -> Site {
        self.sites(body).get(block).copied().unwrap_or_default()
    }

    /// The least status that each of the body's blocks can have.
    pub fn statuses(&self, body: &Body, minimum: Minimum) -> Vec<Status> {
        let sites = self.sites(body);
        let is_entered = sites.first().is_some_and(|entry| entry.may_have_run);
        let ran_before_edit = !is_entered && self.entered.binary_search(&body.key).is_ok();
        let status = |block| match sites.get(block).copied().unwrap_or_default() {
            Site { last_seen: Some(_), .. } => Status::Live,
            Site { may_have_run: true, .. } => Status::Unobserved(Doubt::Unprobed),
            Site { days, runs, .. } if !minimum.is_met_by(days.into(), runs) => {
                Status::Unobserved(Doubt::TooNew)
            }
            _ if ran_before_edit => Status::Unobserved(Doubt::RanBeforeEdit),
            _ => Status::Dead,
        };
        (0..body.blocks.len()).map(status).collect()
    }

    /// The last day on which any block ran for the first time.
    pub fn last_new_day(&self) -> Option<Day> {
        self.curve.iter().rfind(|new| new.fresh > 0 || new.woken > 0).map(|new| new.day)
    }

    fn sites(&self, body: &Body) -> &[Site] {
        let found = self.bodies.binary_search_by_key(&Shape::of(body), |(shape, _)| *shape);
        found.map_or(&[], |at| &self.bodies[at].1)
    }
}
