//! Ranks the groups, and describes each on demand.

use std::cmp::Reverse;

use metabol_verdict::{Place, Status, Verdicts};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use crate::graph::{Edge, Kind, NodeId, References};
use crate::holders::{HolderSet, Holders};
use crate::{Bytes, Class, Cut, CutKind, Datum, FunctionIndex, Group, GroupId, Keep};

pub struct Groups<'a> {
    /// One for each function of the verdicts.
    pub bytes: Vec<Bytes>,
    pub(crate) verdicts: &'a Verdicts,
    pub(crate) references: References,
    pub(crate) holders: Holders,
    /// For each function, the first of its definition's instantiations.
    pub(crate) firsts: Vec<FunctionIndex>,
    keep: Keep,
    pub(crate) ranking: Vec<Summary>,
    /// Finds the line of a table's row, given the table's file and symbol and the row's function.
    find_row: Box<FindRow<'a>>,
}

type FindRow<'a> = dyn Fn(u32, &str, &str) -> Option<Place> + Sync + 'a;

/// What ranking needs of a group.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub set: HolderSet,
    pub id: GroupId,
    /// The largest dead node that needs all the cuts, which gives the group its place.
    subject: NodeId,
    bytes: u64,
    edits: u32,
    class: Class,
    is_kept: bool,
    overlaps: bool,
}

/// How many groups there are of one sort, and their bytes. Overlapping groups are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Total {
    pub groups: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub ranked: Total,
    pub error_handling: Total,
    pub kept: Total,
}

impl<'a> Groups<'a> {
    pub(crate) fn new(
        verdicts: &'a Verdicts,
        references: References,
        firsts: Vec<FunctionIndex>,
        bytes: Vec<Bytes>,
        keep: Keep,
    ) -> Self {
        let holders = Holders::new(&references);
        let mut groups = Groups {
            bytes,
            verdicts,
            references,
            holders,
            firsts,
            keep,
            ranking: Vec::new(),
            find_row: Box::new(|_, _, _| None),
        };
        let sets: Vec<_> = groups.holders.sets().collect();
        let mut ranking: Vec<Summary> =
            sets.into_par_iter().filter_map(|(set, own)| groups.summarize(set, own)).collect();
        ranking.par_sort_unstable_by_key(|it| {
            (it.is_kept, it.class != Class::Feature, Reverse(it.bytes / u64::from(it.edits)), it.id)
        });
        let mut is_cut = vec![false; groups.references.nodes.len()];
        for summary in &mut ranking {
            summary.overlaps = summary.set.entries().iter().any(|&entry| is_cut[entry as usize]);
            if !summary.overlaps {
                summary.set.entries().iter().for_each(|&entry| is_cut[entry as usize] = true);
            }
        }
        groups.ranking = ranking;
        groups
    }

    pub fn locating_rows_by(
        self,
        find_row: impl Fn(u32, &str, &str) -> Option<Place> + Sync + 'a,
    ) -> Self {
        Groups { find_row: Box::new(find_row), ..self }
    }

    pub fn len(&self) -> usize {
        self.ranking.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ranking.is_empty()
    }

    /// Features by bytes saved for each edit, then error handling, then what is kept.
    pub fn iter(&self) -> impl Iterator<Item = Group> {
        (0..self.len()).map(|rank| self.get(rank))
    }

    /// The groups of one class that are not kept and do not overlap, the best first.
    pub fn ranked(&self, class: Class) -> impl Iterator<Item = Group> {
        let is_ranked = move |it: &Summary| it.class == class && !it.is_kept && !it.overlaps;
        (0..self.len())
            .filter(move |&rank| is_ranked(&self.ranking[rank]))
            .map(|rank| self.get(rank))
    }

    pub fn get(&self, rank: usize) -> Group {
        let summary = &self.ranking[rank];
        self.describe(
            summary,
            summary.set.entries(),
            &self.holders.freed_by(summary.set).collect::<Vec<_>>(),
        )
    }

    pub fn find(&self, id: GroupId) -> Option<Group> {
        self.ranking.iter().position(|summary| summary.id == id).map(|rank| self.get(rank))
    }

    /// Several decisions as one, with all that they free together. `None` if an id is unknown.
    pub fn freed_by(&self, ids: &[GroupId]) -> Option<Group> {
        let find = |id: &GroupId| self.ranking.iter().find(|summary| summary.id == *id);
        let summaries: Vec<&Summary> = ids.iter().map(find).collect::<Option<_>>()?;
        let mut entries: Vec<NodeId> =
            summaries.iter().flat_map(|it| it.set.entries()).copied().collect();
        entries.sort_unstable();
        entries.dedup();
        let freed = self.holders.freed_by_many(&entries, &self.references.graph);
        let (bytes, edits) = (self.size(&entries, freed.iter().copied()), self.edits(&entries));
        Some(self.describe(&Summary { bytes, edits, ..**summaries.first()? }, &entries, &freed))
    }

    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for summary in self.ranking.iter().filter(|summary| !summary.overlaps) {
            let total = match summary.class {
                _ if summary.is_kept => &mut totals.kept,
                Class::Feature => &mut totals.ranked,
                Class::ErrorHandling => &mut totals.error_handling,
            };
            *total = Total { groups: total.groups + 1, bytes: total.bytes + summary.bytes };
        }
        totals
    }

    /// Whether the keep-list names the function, or a group that it alone would go with.
    pub fn is_kept(&self, function: FunctionIndex) -> bool {
        let holders = self.holders.of[self.firsts[function as usize] as usize];
        self.keep.functions.contains_key(&function)
            || self.keep.groups.contains_key(&self.id(holders.entries()))
    }

    pub fn is_exported(&self, function: FunctionIndex) -> bool {
        [function, self.firsts[function as usize]]
            .iter()
            .any(|&id| self.references.node(id).is_exported)
    }

    fn summarize(&self, set: HolderSet, own: &[NodeId]) -> Option<Summary> {
        let entries = set.entries();
        let dead = own.iter().copied().filter(|&id| self.references.node(id).is_dead());
        let largest = dead.max_by_key(|&id| (self.references.node(id).bytes, Reverse(id)));
        let subject = if let &[only] = entries { only } else { largest? };
        let id = self.id(entries);
        let is_error_handling =
            entries.iter().any(|&entry| self.references.node(entry).is_error_handling);
        Some(Summary {
            set,
            id,
            subject,
            bytes: self.size(entries, self.holders.freed_by(set)),
            edits: self.edits(entries),
            class: if is_error_handling { Class::ErrorHandling } else { Class::Feature },
            is_kept: self.reason_to_keep(id, self.holders.freed_by(set)).is_some(),
            overlaps: false,
        })
    }

    fn id(&self, entries: &[NodeId]) -> GroupId {
        let sum = entries
            .iter()
            .fold(0u64, |sum, &entry| sum.wrapping_add(self.references.node(entry).identity));
        GroupId(xxh3_64(&sum.to_le_bytes()) >> 16)
    }

    fn reason_to_keep(
        &self,
        id: GroupId,
        mut freed: impl Iterator<Item = NodeId>,
    ) -> Option<&String> {
        let function = |id: NodeId| match &self.references.node(id).kind {
            Kind::Branch(branch) => branch.function,
            _ => id,
        };
        self.keep
            .groups
            .get(&id)
            .or_else(|| freed.find_map(|id| self.keep.functions.get(&function(id))))
    }

    /// The references to an entry from what stays.
    pub(crate) fn holds_on(&self, entry: NodeId) -> impl Iterator<Item = &Edge> {
        let is_function = matches!(self.references.node(entry).kind, Kind::Dead);
        self.references
            .edges_to(entry)
            .iter()
            .filter(move |edge| is_function && self.holders.is_alive[edge.from as usize])
    }

    fn edits(&self, entries: &[NodeId]) -> u32 {
        entries.iter().map(|&entry| self.holds_on(entry).count().max(1) as u32).sum()
    }

    fn size(&self, entries: &[NodeId], freed: impl Iterator<Item = NodeId>) -> u64 {
        let row = |edge: &Edge| {
            let table = self.references.node(edge.from);
            Some(table.bytes / table.variable().filter(|it| !it.is_virtual_table())?.rows.max(1))
        };
        let rows = entries.iter().flat_map(|&entry| self.holds_on(entry)).filter_map(row);
        freed.map(|id| self.references.node(id).bytes).chain(rows).map(u64::from).sum()
    }

    fn describe(&self, summary: &Summary, entries: &[NodeId], freed: &[NodeId]) -> Group {
        let mut cuts: Vec<Cut> = entries.iter().flat_map(|&entry| self.cuts(entry)).collect();
        cuts.sort_by_key(|cut| cut.place);
        let (mut functions, mut data, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        for &id in freed {
            match &self.references.node(id).kind {
                Kind::Dead => functions
                    .extend((id..).take_while(|&next| self.firsts.get(next as usize) == Some(&id))),
                Kind::Branch(branch) => lines.extend(&branch.lines),
                Kind::Variable(variable)
                    if !variable.symbol.is_empty() && !self.holders.is_entry[id as usize] =>
                {
                    let bytes = self.references.node(id).bytes.into();
                    data.push(Datum {
                        symbol: variable.symbol.clone(),
                        file: variable.file,
                        bytes,
                    });
                }
                _ => {}
            }
        }
        functions.sort_by_key(|&function| (function != summary.subject, function));
        let bodies = functions
            .iter()
            .flat_map(|&function| &self.verdicts.functions[function as usize].bodies);
        lines.extend(bodies.flat_map(|body| &body.lines).map(|(place, _)| *place));
        lines.sort_unstable();
        lines.dedup();
        lines.retain(|&line| self.verdicts.line(line) == Some(Status::Dead));
        Group {
            id: summary.id,
            title: self.joint_title(entries),
            place: self
                .place(summary.subject)
                .or(cuts.first().map(|cut| cut.place))
                .unwrap_or(Place { file: 0, line: 0 }),
            class: summary.class,
            exported: freed.iter().any(|&id| self.references.node(id).is_exported),
            kept: self.reason_to_keep(summary.id, freed.iter().copied()).cloned(),
            overlaps: summary.overlaps,
            edits: summary.edits,
            cuts,
            functions,
            data,
            lines: lines.len() as u32,
            bytes: summary.bytes,
        }
    }

    pub(crate) fn cuts(&self, entry: NodeId) -> Vec<Cut> {
        let node = self.references.node(entry);
        let own = |kind, target| Cut {
            kind,
            place: self.place(entry).expect("dead code has a place"),
            target,
        };
        match &node.kind {
            Kind::Branch(branch) => vec![own(
                CutKind::Branch { function: branch.function, lines: branch.lines.clone() },
                None,
            )],
            Kind::Variable(_) => {
                let targets = self
                    .references
                    .graph
                    .successors(entry)
                    .iter()
                    .filter(|&&to| self.references.node(to).is_dead());
                let rows = targets
                    .flat_map(|&to| self.references.edges_to(to))
                    .filter(|edge| edge.from == entry);
                rows.map(|edge| self.cut(edge)).collect()
            }
            _ => {
                let mut cuts: Vec<Cut> = self.holds_on(entry).map(|edge| self.cut(edge)).collect();
                if node.is_exported || cuts.is_empty() {
                    cuts.push(own(
                        if node.is_exported { CutKind::Export } else { CutKind::Unreferenced },
                        Some(entry),
                    ));
                }
                cuts
            }
        }
    }

    fn cut(&self, edge: &Edge) -> Cut {
        let target = &self.verdicts.functions[edge.to as usize];
        let (kind, place) = match &self.references.node(edge.from).kind {
            Kind::Variable(table) if table.is_virtual_table() => {
                (CutKind::VirtualSlot { table: table.symbol.clone() }, target.place)
            }
            Kind::Variable(table) => {
                let place = (self.find_row)(table.file, &table.symbol, &target.symbol);
                let kind = CutKind::TableRow { table: table.symbol.clone(), row: edge.place.line };
                (kind, place.unwrap_or(Place { file: table.file, line: 0 }))
            }
            Kind::Library => (CutKind::Reference { function: None }, target.place),
            _ => (CutKind::Reference { function: Some(edge.from) }, edge.place),
        };
        Cut { kind, place, target: Some(edge.to) }
    }

    pub(crate) fn place(&self, id: NodeId) -> Option<Place> {
        match &self.references.node(id).kind {
            Kind::Branch(branch) => Some(branch.place),
            _ => self.verdicts.functions.get(id as usize).map(|function| function.place),
        }
    }

    fn joint_title(&self, entries: &[NodeId]) -> String {
        let mut titles: Vec<String> = entries.iter().map(|&entry| self.title(entry)).collect();
        titles.dedup();
        match &titles[..] {
            [first, second, rest @ ..] if rest.len() > 1 => {
                format!("{first} + {second} + {} more", rest.len())
            }
            _ => titles.join(" + "),
        }
    }

    pub(crate) fn title(&self, id: NodeId) -> String {
        let name = |symbol: &str| metabol_names::demangle(symbol).qualified;
        let function = |index: FunctionIndex| name(&self.verdicts.functions[index as usize].symbol);
        match &self.references.node(id).kind {
            Kind::Dead | Kind::Function => function(id),
            Kind::Branch(branch) => format!("branch in {}", function(branch.function)),
            Kind::Variable(table) if table.is_virtual_table() => {
                metabol_names::full_name(&table.symbol)
            }
            Kind::Variable(table) if table.symbol.is_empty() => {
                format!("a table in {}", table.file_name)
            }
            Kind::Variable(table) => {
                format!("table {} in {}", name(&table.symbol), table.file_name)
            }
            Kind::Library => "library code".to_owned(),
        }
    }
}
