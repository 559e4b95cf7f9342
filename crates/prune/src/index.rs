//! The facts of all units, merged: each function, variable and macro, with its text and its uses.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use metabol_clang::{Clang, Kind};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::{self, Finding};
use crate::extent;
use crate::facts::{Declaration, Facts, Reference, Spot, Wanted};
use crate::hazard::Hazard;
use crate::mentions::{self, Mention, Origin};
use crate::project::Project;
use crate::text::{Span, Text};

/// Units whose facts are in memory at once.
const BATCH: usize = 64;

pub type EntityId = usize;

#[derive(Default)]
pub struct Index {
    /// The files of the units that parsed, without system headers.
    pub files: Vec<File>,
    pub file_ids: FxHashMap<PathBuf, usize>,
    pub system_files: FxHashSet<PathBuf>,
    pub entities: Vec<Entity>,
    pub references: Vec<Reference>,
    pub indexed_types: FxHashSet<String>,
    pub mentions: Vec<Mention>,
    pub resolved: FxHashSet<Spot>,
    /// `None` for each of the project's units that does not parse.
    pub units: Vec<Option<Parsed>>,
    pub warnings: Vec<String>,
}

pub struct Parsed {
    pub files: Vec<usize>,
    pub findings: Vec<Finding>,
}

pub struct File {
    pub path: PathBuf,
    pub text: Text,
    /// Why it may not be patched.
    pub frozen: Option<&'static str>,
    pub skipped: FxHashSet<Span>,
}

#[derive(Default)]
pub struct Entity {
    pub name: String,
    /// Templates of the standard library, or the Objective-C runtime, can find it by name.
    pub is_dynamic: bool,
    /// A macro has none.
    pub declarations: BTreeMap<Spot, Declaration>,
    pub is_macro: bool,
    /// What to delete, with the file of each.
    pub pieces: Vec<(usize, Span)>,
    /// Why its text cannot be deleted.
    pub obstacle: Option<&'static str>,
}

impl Entity {
    pub fn definitions(&self) -> impl Iterator<Item = &Declaration> {
        self.declarations.values().filter(|declaration| declaration.is_definition)
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.declarations.values().any(|declaration| declaration.kind == kind)
    }

    pub fn is_internal(&self) -> bool {
        !self.is_macro && self.declarations.values().all(|declaration| declaration.is_internal)
    }

    pub fn hazard(&self) -> Option<Hazard> {
        self.declarations.values().filter_map(|declaration| declaration.hazard).max()
    }
}

impl Index {
    /// `changed` are the files that are not as they were compiled.
    pub fn build(
        clang: &Clang,
        project: &Project,
        changed: &FxHashSet<&Path>,
        wanted: &Wanted,
    ) -> Result<Self> {
        let mut index = Index::default();
        let (mut ids, mut references) = (FxHashMap::default(), FxHashSet::default());
        for batch in project.units.chunks(BATCH) {
            let read = |unit| Ok(Facts::read(&check::parse(clang, unit, &[])?, wanted));
            for (facts, unit) in
                batch.par_iter().map(read).collect::<Vec<_>>().into_iter().zip(batch)
            {
                match facts.and_then(without_errors) {
                    Ok(mut facts) => {
                        index.indexed_types.extend(facts.indexed_types.drain(..));
                        index.add(facts, &mut ids, &mut references)?;
                    }
                    Err(cause) => {
                        let path = project.relative(&unit.source).display();
                        index
                            .warnings
                            .push(format!("{path} does not parse, so it stays as it is: {cause}"));
                        index.units.push(None);
                    }
                }
            }
        }
        index.references = references.into_iter().collect();
        index.references.sort();
        index.freeze(project, changed);
        index.find_pieces();
        index.add_macros();
        index.mentions = mentions::find(&index, project)?;
        index.mentions.sort_by_key(|mention| mention.entity);
        Ok(index)
    }

    pub fn mentions_of(&self, id: EntityId) -> impl Iterator<Item = &Origin> {
        let rest = &self.mentions[self.mentions.partition_point(|it| it.entity < id)..];
        rest.iter().take_while(move |it| it.entity == id).map(|it| &it.origin)
    }

    pub fn references_to(&self, id: EntityId) -> &[Reference] {
        let rest = &self.references[self.references.partition_point(|it| it.entity < id)..];
        &rest[..rest.partition_point(|it| it.entity == id)]
    }

    /// Such as `src/a.c:12`.
    pub fn place(&self, project: &Project, spot: Spot) -> String {
        let File { path, text, .. } = &self.files[spot.file];
        format!("{}:{}", project.relative(path).display(), text.line(spot.offset))
    }

    fn add(
        &mut self,
        facts: Facts,
        ids: &mut FxHashMap<String, EntityId>,
        references: &mut FxHashSet<Reference>,
    ) -> Result<()> {
        let files = facts.files.into_iter().map(|(path, is_system)| self.add_file(path, is_system));
        let files = files.collect::<Result<Vec<_>>>()?;
        let renumber = |spot: Spot| Some(Spot { file: files[spot.file]?, ..spot });
        let mut entity = |(usr, name): (String, String)| {
            *ids.entry(usr).or_insert_with_key(|usr| {
                let is_dynamic = usr.contains('#') || usr.starts_with("c:objc");
                self.entities.push(Entity { name, is_dynamic, ..Entity::default() });
                self.entities.len() - 1
            })
        };
        let entities: Vec<_> = facts.entities.into_iter().map(&mut entity).collect();
        for (entity, declaration) in facts.declarations {
            if let Some(name) = renumber(declaration.name) {
                let known = self.entities[entities[entity]].declarations.entry(name);
                known.or_insert(Declaration { name, ..declaration });
            }
        }
        references.extend(facts.references.into_iter().filter_map(|it| {
            Some(Reference { entity: entities[it.entity], spot: renumber(it.spot)?, ..it })
        }));
        self.resolved.extend(facts.resolved.into_iter().filter_map(renumber));
        for (file, span) in facts.skipped {
            files[file].map(|file| self.files[file].skipped.insert(span));
        }
        let files = files.into_iter().flatten().collect();
        self.units.push(Some(Parsed { files, findings: facts.findings }));
        Ok(())
    }

    fn add_file(&mut self, path: PathBuf, is_system: bool) -> Result<Option<usize>> {
        if is_system {
            self.system_files.insert(path);
            return Ok(None);
        }
        if !self.file_ids.contains_key(&path) {
            let bytes =
                fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            self.file_ids.insert(path.clone(), self.files.len());
            let (path, text) = (path.clone(), Text::new(bytes));
            self.files.push(File { path, text, frozen: None, skipped: FxHashSet::default() });
        }
        Ok(Some(self.file_ids[&path]))
    }

    fn freeze(&mut self, project: &Project, changed: &FxHashSet<&Path>) {
        let failed = project.units.iter().zip(&self.units).filter(|(_, parsed)| parsed.is_none());
        let failed: FxHashSet<_> = failed.map(|(unit, _)| &unit.source).collect();
        for file in &mut self.files {
            file.frozen = Some(match &file.path {
                path if changed.contains(&**path) => "its file has changed since the build",
                path if failed.contains(path) => "its file does not parse",
                path if !path.starts_with(&project.root) => "its file is outside the repository",
                path if !project.files.contains(path) => {
                    "its file is in a build folder, or git ignores it"
                }
                _ if file.text.has_line_directive() => "its file is generated, as #line shows",
                _ => continue,
            });
        }
    }

    fn find_pieces(&mut self) {
        let mut starts = FxHashMap::<_, u32>::default();
        for declaration in self.entities.iter().flat_map(|entity| entity.declarations.values()) {
            *starts.entry((declaration.name.file, declaration.extent.start)).or_default() += 1;
        }
        for entity in &mut self.entities {
            let piece = |declaration: &Declaration| {
                let (Spot { file, offset }, name) = (declaration.name, entity.name.as_bytes());
                let File { text, frozen, .. } = &self.files[file];
                match frozen {
                    Some(reason) => Err(*reason),
                    None if text.word_at(offset) != name => Err(Hazard::MadeByMacro.reason()),
                    None if starts[&(file, declaration.extent.start)] > 1 => {
                        Err("it shares a declaration with something else")
                    }
                    None => Ok((file, extent::of(text, declaration)?)),
                }
            };
            match entity.declarations.values().map(piece).collect() {
                Ok(pieces) => entity.pieces = pieces,
                Err(obstacle) => entity.obstacle = Some(obstacle),
            }
        }
    }

    fn add_macros(&mut self) {
        let mut macros = BTreeMap::<&[u8], Vec<_>>::new();
        for (id, File { text, .. }) in
            self.files.iter().enumerate().filter(|it| it.1.frozen.is_none())
        {
            let definitions = text.directives.iter().filter(|it| it.len() > 3);
            for tokens in definitions.filter(|it| text.token(it.start + 1) == b"define") {
                let piece = (id, extent::with_comments(text, tokens, false));
                macros.entry(text.token(tokens.start + 2)).or_default().push(piece);
            }
        }
        self.entities.extend(macros.into_iter().map(|(name, pieces)| Entity {
            name: String::from_utf8_lossy(name).into_owned(),
            is_macro: true,
            is_dynamic: true,
            pieces,
            ..Entity::default()
        }));
    }
}

fn without_errors(facts: Facts) -> Result<Facts> {
    match facts.findings.iter().find(|finding| finding.is_error) {
        Some(error) => anyhow::bail!("{}:{}: {}", error.path.display(), error.line, error.message),
        None => Ok(facts),
    }
}
