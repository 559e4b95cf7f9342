//! Plans, rewrites and checks, until the patched text is sound.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use metabol_clang::{Clang, Kind};
use metabol_groups::Group;
use rustc_hash::FxHashSet;

use crate::check::{Checker, Remedy};
use crate::cuts::Cutter;
use crate::edit::{self, Decision, Edit, Rewrite};
use crate::index::{EntityId, Index};
use crate::plan::{Plan, Role, Vetoes};
use crate::standing::{Standing, Standings, is_symbol_of};
use crate::tripwire;

const MAX_ROUNDS: usize = 50;

pub struct Pruner<'a> {
    pub index: &'a Index,
    pub vetoes: Vetoes,
    standings: &'a Standings,
    checker: Checker<'a>,
    roles: Vec<Role>,
    cuts: Vec<Edit>,
    /// Stops for members that cannot be removed. They are sound only if every cut is made.
    stops: Vec<Edit>,
    is_tripwire: bool,
}

pub struct Draft {
    pub plan: Plan,
    pub rewrites: BTreeMap<usize, Rewrite>,
}

impl<'a> Pruner<'a> {
    /// With no group, every dead function is a candidate.
    pub fn new(
        clang: &'a Clang,
        cutter: &Cutter<'a>,
        group: Option<&Group>,
        is_tripwire: bool,
    ) -> Self {
        let Cutter { index, project, standings, .. } = *cutter;
        let (mut cuts, mut vetoes) = (Vec::new(), Vetoes::new());
        for (at, made) in
            cutter.make(group.map_or(&[], |group| &group.cuts)).into_iter().enumerate()
        {
            match made {
                Ok(edits) => cuts.extend(edits),
                Err(reason) => drop(vetoes.insert(Decision::Cut(at), reason)),
            }
        }
        let roles = roles(index, standings, group);
        let needs_stop = |id: &EntityId| {
            group.is_some()
                && roles[*id] == Role::Candidate
                && index.entities[*id].hazard().is_some()
        };
        let stop = |id| {
            let edits = cutter.stop(id).unwrap_or_default().into_iter();
            edits.map(move |edit| Edit { decision: Some(Decision::Entity(id)), ..edit })
        };
        let stops = (0..roles.len()).filter(needs_stop).flat_map(stop).collect();
        let checker = Checker { clang, project, index, passed: FxHashSet::default() };
        Pruner { index, vetoes, standings, checker, roles, cuts, stops, is_tripwire }
    }

    /// A patch that parses cleanly. `left_out` holds for this draft only.
    pub fn draft(&mut self, left_out: &Vetoes) -> Result<Draft> {
        let (index, project) = (self.index, self.checker.project);
        let mut vetoes = self.vetoes.clone();
        vetoes.extend(left_out.clone());
        let mut tidying = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let is_whole = !vetoes.keys().any(|decision| matches!(decision, Decision::Cut(_)));
            let cuts = self.cuts.iter().chain(self.stops.iter().filter(|_| is_whole));
            let cuts = cuts.filter(|edit| edit.decision.is_none_or(|it| !vetoes.contains_key(&it)));
            let plan = Plan::new(index, project, &self.roles, cuts.cloned().collect(), &vetoes);
            let edits = match self.is_tripwire {
                true => tripwire::instead_of(&plan.edits, index, project, self.standings),
                false => plan.edits.clone(),
            };
            let rewrites = edit::apply(index, edits.into_iter().chain(tidying.iter().cloned()));
            let remedies = self.checker.remedies(&rewrites)?;
            if remedies.is_empty() {
                if left_out.is_empty() {
                    self.vetoes = vetoes;
                }
                return Ok(Draft { plan, rewrites });
            }
            let known = vetoes.len();
            for remedy in remedies {
                match remedy {
                    Remedy::Tidy(edit) => tidying.push(edit),
                    Remedy::Veto(all, reason) => {
                        vetoes.extend(all.into_iter().map(|it| (it, reason.clone())))
                    }
                }
            }
            if vetoes.len() > known {
                tidying.clear();
            }
        }
        bail!(
            "found no patch that parses cleanly in {MAX_ROUNDS} rounds; try one --group at a time"
        )
    }
}

fn roles(index: &Index, standings: &Standings, group: Option<&Group>) -> Vec<Role> {
    let functions = group.iter().flat_map(|group| &group.functions);
    let chosen: FxHashSet<_> = functions.filter_map(|it| standings.entity_of.get(it)).collect();
    let role = |id: EntityId| {
        let entity = &index.entities[id];
        let mut data = group.iter().flat_map(|group| &group.data);
        let is_private = entity.is_internal()
            || entity.is(Kind::Variable) && data.any(|it| is_symbol_of(&it.symbol, &entity.name));
        match standings.of_entity[id] {
            Standing::Dead | Standing::Exported if chosen.contains(&id) => Role::Candidate,
            Standing::Dead if group.is_none() => Role::Candidate,
            Standing::Dead if is_private => Role::Follower,
            Standing::Unjudged if entity.is_macro => Role::Follower,
            Standing::Unjudged if is_private && entity.definitions().next().is_some() => {
                Role::Follower
            }
            _ => Role::Stays,
        }
    };
    (0..index.entities.len()).map(role).collect()
}
