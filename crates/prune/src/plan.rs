//! Chooses what goes: dead functions, and what only they use, unless text that stays uses them.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::edit::{Decision, Edit, Watch};
use crate::facts::{Declaration, Spot};
use crate::hazard::Hazard;
use crate::index::{EntityId, Index};
use crate::mentions::Origin;
use crate::project::Project;
use crate::text::Span;

const LAST_LINK: &str =
    "it is the last to refer to a file with constructors, which a static library would drop";

/// Decisions that are ruled out, each with the reason.
pub type Vetoes = BTreeMap<Decision, String>;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Stays,
    /// It goes unless something that stays uses it.
    Candidate,
    /// It goes only if, beside that, something that goes uses it.
    Follower,
}

pub struct Plan {
    pub edits: Vec<Edit>,
    pub removed: Vec<EntityId>,
    /// Why each of the other candidates stays.
    pub kept: BTreeMap<EntityId, String>,
}

/// Spans of text with their owners. Of those that nest, only the outermost counts.
struct Owners<T>(Vec<(usize, Span, T)>);

/// A use of an entity, by the text of another.
type Uses<'i> = Vec<Vec<(EntityId, &'i Origin)>>;

impl Plan {
    /// `cuts` are made in any case, so what their text uses is free.
    pub fn new(
        index: &Index,
        project: &Project,
        roles: &[Role],
        cuts: Vec<Edit>,
        vetoes: &Vetoes,
    ) -> Self {
        let mut kept = BTreeMap::new();
        let mut goes: Vec<bool> = roles.iter().map(|role| *role != Role::Stays).collect();
        for (id, entity) in
            index.entities.iter().enumerate().filter(|it| roles[it.0] != Role::Stays)
        {
            let veto = vetoes.get(&Decision::Entity(id)).map(String::as_str);
            if let Some(reason) = entity.hazard().map(|it| it.reason()).or(entity.obstacle).or(veto)
            {
                kept.insert(id, reason.to_owned());
                goes[id] = false;
            }
        }
        let pieces = |id: EntityId| {
            index.entities[id].pieces.iter().map(move |(file, span)| (*file, span.clone(), id))
        };
        let owners = Owners::new((0..goes.len()).filter(|&id| goes[id]).flat_map(pieces));
        let cut_text = Owners::new(cuts.iter().map(|edit| (edit.file, edit.span.clone(), ())));

        let mut uses: Uses<'_> = vec![Vec::new(); goes.len()];
        let (mut needed, mut freed) = (Vec::new(), Vec::new());
        for mention in index.mentions.iter().filter(|it| goes[it.entity]) {
            let spot = mention.origin.spot();
            match spot.and_then(|spot| owners.at(spot)) {
                _ if spot.is_some_and(|spot| cut_text.at(spot).is_some()) => {
                    freed.push(mention.entity)
                }
                Some(owner) => uses[owner].push((mention.entity, &mention.origin)),
                None => needed.push((mention.entity, &mention.origin)),
            }
        }
        needed.reverse();
        loop {
            while let Some((id, origin)) = needed.pop() {
                if std::mem::take(&mut goes[id]) {
                    if roles[id] == Role::Candidate {
                        kept.insert(id, origin.describe(index, project));
                    }
                    needed.extend(&uses[id]);
                }
            }
            let candidates = (0..goes.len()).filter(|&id| roles[id] == Role::Candidate);
            let reached = reach(candidates.chain(freed.iter().copied()).collect(), &goes, &uses);
            let strays: Vec<_> =
                (0..goes.len()).filter(|id| goes[*id] && !reached.contains(id)).collect();
            let staying =
                if strays.is_empty() { last_links(index, &owners, &goes) } else { strays };
            if staying.is_empty() {
                break;
            }
            for id in staying {
                if reached.contains(&id) {
                    kept.insert(id, LAST_LINK.to_owned());
                }
                goes[id] = false;
                needed.extend(&uses[id]);
            }
        }
        let removed = without_harmless_macros(index, &goes, &uses);
        let deletions = removed.iter().flat_map(|&id| pieces(id)).map(|(file, span, id)| Edit {
            decision: Some(Decision::Entity(id)),
            watch: Some(Watch::Function(id)),
            ..Edit::new(file, span, "")
        });
        kept.retain(|&id, _| roles[id] == Role::Candidate);
        Plan { edits: deletions.chain(cuts).collect(), removed, kept }
    }
}

/// A static library's member is linked only while something refers to it, and takes its
/// constructors with it. For each such file that would lose its last reference, this gives one user.
fn last_links(index: &Index, owners: &Owners<EntityId>, goes: &[bool]) -> Vec<EntityId> {
    let definitions =
        |id: EntityId| index.entities[id].declarations.iter().filter(|(_, it)| it.is_definition);
    let runs_at_load = |(_, it): &(&Spot, &Declaration)| {
        matches!(it.hazard, Some(Hazard::Attribute | Hazard::Effects))
    };
    let homes: FxHashSet<usize> = (0..goes.len())
        .flat_map(definitions)
        .filter(runs_at_load)
        .map(|(spot, _)| spot.file)
        .collect();
    let mut users = BTreeMap::<usize, Option<EntityId>>::new();
    for reference in &index.references {
        let files = definitions(reference.entity).map(|(spot, _)| spot.file);
        for home in files.filter(|file| homes.contains(file) && *file != reference.spot.file) {
            let user = owners.at(reference.spot).filter(|&owner| goes[owner]);
            users.entry(home).and_modify(|first| *first = user.and(*first)).or_insert(user);
        }
    }
    users.into_values().flatten().collect()
}

fn reach(mut pending: Vec<EntityId>, goes: &[bool], uses: &Uses<'_>) -> FxHashSet<EntityId> {
    let mut reached = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if goes[id] && reached.insert(id) {
            pending.extend(uses[id].iter().map(|(used, _)| used));
        }
    }
    reached
}

/// A macro costs nothing, so it goes only if it would be left naming something that is gone.
fn without_harmless_macros(index: &Index, goes: &[bool], uses: &Uses<'_>) -> Vec<EntityId> {
    let going = (0..goes.len()).filter(|&id| goes[id]);
    let (mut macros, others): (Vec<_>, Vec<_>) = going.partition(|&id| index.entities[id].is_macro);
    let mut gone: FxHashSet<_> = others.into_iter().collect();
    loop {
        let dangles = |id: &mut EntityId| uses[*id].iter().any(|(used, _)| gone.contains(used));
        let dangling: Vec<_> = macros.extract_if(.., dangles).collect();
        if dangling.is_empty() {
            return (0..goes.len()).filter(|id| gone.contains(id)).collect();
        }
        gone.extend(dangling);
    }
}

impl<T: Copy> Owners<T> {
    fn new(spans: impl Iterator<Item = (usize, Span, T)>) -> Self {
        let mut spans: Vec<_> = spans.collect();
        spans.sort_by_key(|(file, span, _)| (*file, span.start, std::cmp::Reverse(span.end)));
        spans.dedup_by(|inner, outer| inner.0 == outer.0 && inner.1.end <= outer.1.end);
        Owners(spans)
    }

    fn at(&self, spot: Spot) -> Option<T> {
        let after = self
            .0
            .partition_point(|(file, span, _)| (*file, span.start) <= (spot.file, spot.offset));
        let (file, span, owner) = &self.0[after.checked_sub(1)?];
        (*file == spot.file && span.contains(&spot.offset)).then_some(*owner)
    }
}
