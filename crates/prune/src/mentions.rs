//! Every way in which text may use a function, variable or macro.
//!
//! Invariant: a name that no parse explained counts as a use of all that bears it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use metabol_clang::Kind;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::Spot;
use crate::index::{EntityId, Index};
use crate::lex::{Class, words};
use crate::project::{Project, has_extension, is_compiled_alone};
use crate::text::Text;

const C_FAMILY: &str = "c C cc cp cpp CPP cxx c++ m M mm h H hh hpp hxx h++ inc inl ipp tcc tpp def \
    i ii cppm ixx cu cuh in y yy l ll rl re";
/// Assembly, export lists, interface files, and languages that bind to C.
const OTHER: &str = "s S asm map sym syms ver version exp exports ld lds xib storyboard swift rs go \
    py pyx pxd zig d cs java kt";
/// Strings that follow these words name symbols.
const SYMBOL_WORDS: &str = "asm __asm __asm__ alias __alias__ ifunc weakref _Pragma";

#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub entity: EntityId,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Parsed(Spot, Manner),
    /// A line of a file that no parse read.
    Unparsed(PathBuf, u32),
    SystemHeader,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manner {
    Reference,
    Unresolved,
    Directive,
    OtherBranch,
    String,
}

impl Origin {
    pub fn spot(&self) -> Option<Spot> {
        match self {
            Origin::Parsed(spot, _) => Some(*spot),
            _ => None,
        }
    }

    /// As the reason why something stays.
    pub fn describe(&self, index: &Index, project: &Project) -> String {
        match self {
            Origin::SystemHeader => "a system header has its name, and may call it".into(),
            Origin::Unparsed(path, line) => format!(
                "it is named in a file that is not part of these builds, at {}:{line}",
                project.relative(path).display()
            ),
            Origin::Parsed(spot, manner) => {
                let how = match manner {
                    Manner::Reference => "code that stays refers to it",
                    Manner::Unresolved => "it is named in a template, an attribute or a selector",
                    Manner::Directive => "it is named in a macro",
                    Manner::OtherBranch => "it is named in another preprocessor branch",
                    Manner::String => "it is named in a string",
                };
                format!("{how}, at {}", index.place(project, *spot))
            }
        }
    }
}

struct Names<'i> {
    index: &'i Index,
    entities: FxHashMap<&'i [u8], Vec<EntityId>>,
}

pub fn find(index: &Index, project: &Project) -> Result<Vec<Mention>> {
    let mut names = Names { index, entities: FxHashMap::default() };
    for (id, entity) in index.entities.iter().enumerate() {
        if entity.is_macro || entity.definitions().next().is_some() {
            names.entities.entry(entity.name.as_bytes()).or_default().push(id);
        }
    }
    let mut mentions = Vec::new();
    for reference in &index.references {
        let (target, origin) =
            (reference.entity, Origin::Parsed(reference.spot, Manner::Reference));
        let entity = &index.entities[target];
        // Units that see one function in two ways may give it two USRs.
        let is_defined = entity.definitions().next().is_some();
        let targets = if is_defined { &[target] } else { names.get(entity.name.as_bytes()) };
        mentions.extend(targets.iter().map(|&entity| Mention { entity, origin: origin.clone() }));
    }
    mentions
        .par_extend((0..index.files.len()).into_par_iter().flat_map(|file| names.in_parsed(file)));

    let is_code = |path: &&PathBuf| has_extension(path, C_FAMILY) || has_extension(path, OTHER);
    let mut unparsed: Vec<_> = project.files.iter().filter(is_code).collect();
    unparsed.extend(project.units.iter().map(|unit| &unit.source));
    unparsed.extend(index.system_files.intersection(&project.files));
    unparsed
        .retain(|path| path.is_file() && !path.is_symlink() && !index.file_ids.contains_key(*path));
    unparsed.sort();
    unparsed.dedup();
    let found: Result<Vec<_>> = unparsed.par_iter().map(|path| names.in_unparsed(path)).collect();
    mentions.extend(found?.into_iter().flatten());

    let found: Result<Vec<_>> =
        index.system_files.par_iter().map(|it| names.in_system(it)).collect();
    let found: FxHashSet<_> = found?.into_iter().flatten().collect();
    mentions
        .extend(found.into_iter().map(|entity| Mention { entity, origin: Origin::SystemHeader }));
    Ok(mentions)
}

impl Names<'_> {
    fn get(&self, name: &[u8]) -> &[EntityId] {
        self.entities.get(name).map_or(&[], Vec::as_slice)
    }

    fn in_parsed(&self, file: usize) -> Vec<Mention> {
        let crate::index::File { path, text, skipped, .. } = &self.index.files[file];
        let mut is_skipped = vec![false; text.tokens.len()];
        for span in skipped {
            is_skipped[text.token_at(span.start)..text.token_at(span.end.max(span.start))]
                .fill(true);
        }
        let explain = |(entity, at): (EntityId, usize)| {
            let token = text.tokens[at];
            let spot = Spot { file, offset: token.start };
            let is_resolved = self.index.resolved.contains(&spot);
            let manner = match token.class {
                _ if is_resolved && !self.index.entities[entity].is_macro => return None,
                _ if is_skipped[at] => Manner::OtherBranch,
                Class::String => Manner::String,
                _ if token.in_directive => Manner::Directive,
                _ => Manner::Unresolved,
            };
            Some(Mention { entity, origin: Origin::Parsed(spot, manner) })
        };
        self.in_text(path, text).into_iter().filter_map(explain).collect()
    }

    fn in_unparsed(&self, path: &Path) -> Result<Vec<Mention>> {
        let mention =
            |entity, line| Mention { entity, origin: Origin::Unparsed(path.into(), line) };
        let bytes = read(path)?;
        if has_extension(path, OTHER) {
            let is_public = |id: &&EntityId| !self.index.entities[**id].is_internal();
            let lines = bytes.lines().zip(1..).flat_map(|(text, line)| {
                // Mach-O puts an underscore before each symbol.
                let spellings =
                    words(text).flat_map(|it| [it, it.strip_prefix(b"_").unwrap_or(b"")]);
                spellings
                    .flat_map(|word| self.get(word))
                    .filter(is_public)
                    .map(move |&id| (id, line))
            });
            return Ok(lines.map(|(entity, line)| mention(entity, line)).collect());
        }
        let text = Text::new(bytes);
        let found = self.in_text(path, &text).into_iter();
        Ok(found.map(|(entity, at)| mention(entity, text.line(text.tokens[at].start))).collect())
    }

    fn in_system(&self, path: &Path) -> Result<Vec<EntityId>> {
        let text = Text::new(read(path)?);
        let named = (0..text.tokens.len()).flat_map(|at| self.get(text.token(at)));
        Ok(named.copied().filter(|&id| self.index.entities[id].is_dynamic).collect())
    }

    /// Each entity that a token may name, with the token.
    fn in_text(&self, path: &Path, text: &Text) -> Vec<(EntityId, usize)> {
        let mut found = Vec::new();
        let mut names_symbols = false;
        for (at, token) in text.tokens.iter().enumerate() {
            let spelling = text.token(at);
            match token.class {
                // The name of a directive, such as `error`.
                Class::Word
                    if text.directives.binary_search_by_key(&at, |it| it.start + 1).is_ok() => {}
                Class::Word => {
                    names_symbols |= SYMBOL_WORDS.split(' ').any(|it| it.as_bytes() == spelling);
                    found.extend(self.get(spelling).iter().map(|&id| (id, at)));
                }
                Class::String => {
                    for word in words(spelling) {
                        // A whole string may be for `dlsym`, and any part for a selector or key path.
                        let is_whole = word.len() + 2 == spelling.len();
                        let may_name = |id: &&EntityId| {
                            let entity = &self.index.entities[**id];
                            let is_symbol =
                                is_whole && !entity.is_internal() && !entity.is(Kind::Method);
                            names_symbols || is_symbol || entity.is(Kind::ObjcMethod)
                        };
                        found.extend(self.get(word).iter().filter(may_name).map(|&id| (id, at)));
                    }
                }
                _ => names_symbols &= spelling != b";",
            }
        }
        let mut sees = FxHashMap::default();
        found.retain(|&(id, _)| {
            let entity = &self.index.entities[id];
            let mut homes = entity.declarations.keys().map(|name| name.file);
            !entity.is_internal()
                || homes
                    .any(|home| *sees.entry(home).or_insert_with(|| self.sees(path, text, home)))
        });
        found
    }

    /// Whether a file may share a unit with the file `home`, and so see its internal names.
    fn sees(&self, path: &Path, text: &Text, home: usize) -> bool {
        let file = &self.index.files[home];
        let together = |id: &usize| {
            let mut units = self.index.units.iter().flatten();
            units.any(|unit| unit.files.contains(id) && unit.files.contains(&home))
        };
        !(is_compiled_alone(path) && is_compiled_alone(&file.path))
            || self.index.file_ids.get(path).is_some_and(together)
            || includes(text, &file.path)
            || includes(&file.text, path)
    }
}

fn includes(text: &Text, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    text.directives.iter().any(|directive| text.bytes[text.span(directive)].contains_str(name))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
