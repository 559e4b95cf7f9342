//! Turns the cuts of groups into edits.
//!
//! Invariant: control that reaches what was cut stops the program. It never falls into other code.

mod branch;
mod table;

use metabol_groups::{Cut, CutKind};
use metabol_report::Report;
use rustc_hash::FxHashSet;

use crate::edit::{Decision, Edit, STOP, Watch};
use crate::facts::Wanted;
use crate::index::{EntityId, Index};
use crate::mentions::{Manner, Origin};
use crate::project::Project;
use crate::standing::{Standing, Standings};

pub struct Cutter<'a> {
    pub index: &'a Index,
    pub project: &'a Project,
    pub report: &'a Report,
    pub standings: &'a Standings,
}

pub fn wanted(report: &Report, cuts: &[Cut]) -> Wanted {
    let mut wanted = Wanted::default();
    for cut in cuts {
        if let CutKind::Branch { lines, .. } = &cut.kind {
            for place in lines {
                let path = &report.sources[place.file as usize].path;
                wanted.entry(path.clone()).or_default().push(place.line);
            }
        }
    }
    wanted.values_mut().for_each(|lines| lines.sort());
    wanted
}

impl Cutter<'_> {
    /// For each cut, its edits or why it is refused.
    pub fn make(&self, cuts: &[Cut]) -> Vec<Result<Vec<Edit>, String>> {
        let targets = cuts.iter().filter_map(|cut| self.target(cut).ok()).collect();
        let make = |(at, cut)| {
            let decide = |edit| Edit { decision: Some(Decision::Cut(at)), ..edit };
            Ok(self.edits(cut, &targets)?.into_iter().map(decide).collect())
        };
        cuts.iter().enumerate().map(make).collect()
    }

    fn edits(&self, cut: &Cut, targets: &FxHashSet<EntityId>) -> Result<Vec<Edit>, String> {
        match &cut.kind {
            CutKind::Branch { function, lines } => branch::cut(self, *function, lines),
            CutKind::Unreferenced | CutKind::Export => self.target(cut).map(|_| Vec::new()),
            CutKind::TableRow { table, .. } => {
                let target = self.target(cut)?;
                table::remove_rows(self.index, table, target, targets)
                    .map_or_else(|| self.stop(target), Ok)
            }
            CutKind::VirtualSlot { .. } | CutKind::Reference { .. } => self.stop(self.target(cut)?),
        }
    }

    fn target(&self, cut: &Cut) -> Result<EntityId, String> {
        let entity = cut.target.and_then(|target| self.standings.entity_of.get(&target));
        let entity = *entity.ok_or("no source that parses defines its function")?;
        match self.standings.of_entity[entity] {
            Standing::Dead | Standing::Exported => Ok(entity),
            Standing::Listed => Err("its function is on the keep-list".into()),
            _ => Err("other code from the same source is not dead".into()),
        }
    }

    /// Leaves a function in its place, with a stop for its body.
    pub fn stop(&self, id: EntityId) -> Result<Vec<Edit>, String> {
        let entity = &self.index.entities[id];
        if let Some(hazard) = entity.hazard().filter(|hazard| !hazard.allows_stop()) {
            return Err(hazard.reason().into());
        }
        let is_unbuilt = |origin: &&Origin| {
            matches!(origin, Origin::Unparsed(..) | Origin::Parsed(_, Manner::OtherBranch))
        };
        if let Some(origin) = self.index.mentions_of(id).find(is_unbuilt) {
            return Err(origin.describe(self.index, self.project));
        }
        let edit = |definition: &crate::facts::Declaration| {
            let file = &self.index.files[definition.name.file];
            file.frozen.map_or(Ok(()), Err)?;
            let text = &file.text;
            let body = definition.body.as_ref().and_then(|body| text.tokens_of(body));
            let body =
                body.filter(|body| text.token(body.start) == b"{" && text.before(body.end) == b"}");
            let body = body.filter(|body| text.is_self_contained(body));
            let body = text.span(&body.ok_or("its body is not plain text between braces")?);
            let line = &text.bytes[text.line_span(body.end - 1)];
            let indent =
                String::from_utf8_lossy(&line[..line.len() - line.trim_ascii_start().len()]);
            let stop = format!("{{\n{indent}    {STOP}\n{indent}}}");
            Ok(Edit {
                watch: Some(Watch::Function(id)),
                ..Edit::new(definition.name.file, body, stop)
            })
        };
        entity.definitions().map(edit).collect::<Result<_, &str>>().map_err(String::from)
    }
}
