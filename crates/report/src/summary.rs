//! How much code has each verdict.

use metabol_verdict::{Definition, Doubt, Function, LineStatus, Status, Verdict};
use serde::Serialize;

use crate::{FileVerdicts, Report};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// As people count them: a template is one, and what the compiler wrote is none.
    pub functions: Tally,
    pub blocks: Tally,
    pub lines: Tally,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub live: u64,
    pub dead: u64,
    pub unobserved: u64,
    /// The part of `live` that only a baseline vouches for.
    pub by_baseline: u64,
    /// The part of `unobserved` that only lacks exposure.
    pub too_new: u64,
}

impl Report {
    pub fn summary(&self) -> Summary {
        Summary::of(&self.verdicts.functions, self.verdicts.lines.iter().flatten())
    }
}

impl FileVerdicts<'_> {
    /// A function's blocks count in the file that defines it.
    pub fn summary(&self) -> Summary {
        Summary::of(self.functions, self.lines.iter())
    }
}

impl Summary {
    fn of<'a>(functions: &[Function], lines: impl Iterator<Item = &'a LineStatus>) -> Self {
        let definitions = || Definition::written_in(functions);
        let blocks = definitions().flat_map(|it| it.bodies()).flat_map(|body| &body.blocks);
        Summary {
            functions: definitions().map(|definition| definition.status()).collect(),
            blocks: blocks.map(|block| block.status).collect(),
            lines: lines.map(|line| line.status).collect(),
        }
    }
}

impl FromIterator<Status> for Tally {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        let mut tally = Tally::default();
        for status in statuses {
            *match status.verdict() {
                Verdict::Live => &mut tally.live,
                Verdict::Dead => &mut tally.dead,
                Verdict::Unobserved => &mut tally.unobserved,
            } += 1;
            tally.by_baseline += u64::from(status == Status::Known);
            tally.too_new += u64::from(status.doubt() == Some(Doubt::TooNew));
        }
        tally
    }
}
