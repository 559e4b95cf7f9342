//! What one parse says about declarations and references, as plain data that outlives it.

use std::path::PathBuf;

use metabol_clang::{Cursor, File, Kind, Location, Unit};
use metabol_settings::paths::resolve;
use rustc_hash::FxHashMap;

use crate::check::{Finding, findings};
use crate::hazard::{self, Hazard};
use crate::text::Span;

/// Statements that nest deeper are left whole.
const MAX_OUTLINE_DEPTH: usize = 300;

/// For each file, the lines of the branches to cut, in order.
pub type Wanted = FxHashMap<PathBuf, Vec<u32>>;

/// A byte of a file. Files are numbered within the [`Facts`], until the index renumbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Spot {
    pub file: usize,
    pub offset: usize,
}

#[derive(Default)]
pub struct Facts {
    /// Real paths, each with whether it is a system header.
    pub files: Vec<(PathBuf, bool)>,
    /// The USR and the name of each function and variable that is declared or referred to.
    pub entities: Vec<(String, String)>,
    pub declarations: Vec<(usize, Declaration)>,
    pub references: Vec<Reference>,
    /// The USRs of the types that code reaches by position through a pointer, as in `rows[code]`.
    pub indexed_types: Vec<String>,
    /// Names whose meaning the parser settled.
    pub resolved: Vec<Spot>,
    pub skipped: Vec<(usize, Span)>,
    pub findings: Vec<Finding>,
}

pub struct Declaration {
    pub kind: Kind,
    pub name: Spot,
    pub line: u32,
    pub extent: Span,
    pub is_definition: bool,
    pub is_internal: bool,
    pub hazard: Option<Hazard>,
    pub body: Option<Span>,
    /// The body's statements, if a branch in it is to be cut.
    pub outline: Option<Node>,
    /// The elements of a variable's initialiser.
    pub rows: Vec<Span>,
    /// The USR of their type.
    pub row_type: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    pub entity: usize,
    pub spot: Spot,
    pub usage: Usage,
}

/// What an expression does with a name, as far as the order of a table's rows goes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Usage {
    #[default]
    Whole,
    /// Anywhere within `sizeof`.
    Measured,
    Subscripted,
    /// In pointer arithmetic.
    Offset,
}

pub struct Node {
    pub kind: Kind,
    pub extent: Span,
    /// Of a declaration.
    pub name: String,
    pub children: Vec<Node>,
}

struct Reader<'u, 'w> {
    facts: Facts,
    files: FxHashMap<File<'u>, usize>,
    entities: FxHashMap<Cursor<'u>, usize>,
    wanted: &'w Wanted,
}

#[derive(Clone, Copy, Default)]
struct Context {
    in_function: bool,
    usage: Usage,
}

impl Facts {
    pub fn read(unit: &Unit, wanted: &Wanted) -> Self {
        let files = unit.files();
        let facts = Facts {
            files: files.iter().map(|(file, system)| (resolve(&file.path()), *system)).collect(),
            findings: findings(unit),
            ..Facts::default()
        };
        let files = files.iter().map(|(file, _)| *file).zip(0..).collect();
        let mut reader = Reader { facts, files, entities: FxHashMap::default(), wanted };
        for [start, end] in unit.skipped() {
            if let Some((start, end)) = reader.spot(start).zip(reader.spot(end)) {
                reader.facts.skipped.push((start.file, start.offset..end.offset));
            }
        }
        let mut pending = vec![(unit.cursor(), Context::default())];
        while let Some((cursor, context)) = pending.pop() {
            let kind = cursor.kind();
            let is_foreign = cursor.is_declaration() && cursor.location().is_in_system_header();
            if is_foreign || kind == Kind::Preprocessing {
                continue;
            }
            let children = cursor.children();
            reader.visit(cursor, &children, context);
            let inner = Context {
                in_function: context.in_function || is_function(kind) || kind == Kind::Lambda,
                usage: match kind {
                    _ if context.usage == Usage::Measured => Usage::Measured,
                    Kind::Implicit | Kind::Parentheses => context.usage,
                    Kind::Measure => Usage::Measured,
                    Kind::Subscript => Usage::Subscripted,
                    _ if cursor.is_sum_or_difference() => Usage::Offset,
                    _ => Usage::Whole,
                },
            };
            pending.extend(children.into_iter().map(|child| (child, inner)));
        }
        reader.facts
    }
}

pub fn is_function(kind: Kind) -> bool {
    use Kind::*;
    [Function, FunctionTemplate, Method, Constructor, Destructor, Conversion, ObjcMethod]
        .contains(&kind)
}

fn is_entity(cursor: Cursor<'_>) -> bool {
    is_function(cursor.kind()) || cursor.kind() == Kind::Variable && cursor.has_static_storage()
}

/// Whether an expression may stand for a table that it does not name.
fn may_be_alias(cursor: Cursor<'_>) -> bool {
    match cursor.kind() {
        Kind::Implicit | Kind::Parentheses => false,
        Kind::Name => {
            let initialiser = cursor.referenced().and_then(|it| it.initialiser());
            initialiser.is_none_or(|it| it.kind() != Kind::InitList || it.children().len() < 2)
        }
        _ => true,
    }
}

impl<'u> Reader<'u, '_> {
    fn visit(&mut self, cursor: Cursor<'u>, children: &[Cursor<'u>], context: Context) {
        let kind = cursor.kind();
        if matches!(context.usage, Usage::Subscripted | Usage::Offset) && may_be_alias(cursor) {
            self.facts.indexed_types.extend(cursor.element_type().map(|it| it.usr()));
        }
        if cursor.is_declaration() && kind != Kind::Using {
            self.resolve(cursor);
            if is_entity(cursor) {
                self.declare(cursor, children, context);
            }
        } else if matches!(kind, Kind::Name | Kind::Member) || cursor.is_reference() {
            // In a template, a name may still stand for a set of overloads.
            let Some(target) = cursor.referenced().filter(|it| it.is_declaration()) else { return };
            if target.kind() != Kind::Using {
                self.resolve(cursor);
            }
            if let Some(spot) = self.spot(cursor.location()).filter(|_| is_entity(target)) {
                let (entity, usage) = (self.entity(target), context.usage);
                self.facts.references.push(Reference { entity, spot, usage });
            }
        }
    }

    fn resolve(&mut self, cursor: Cursor<'u>) {
        let written = cursor.location().written();
        let spot = written.and_then(|it| Some((*self.files.get(&it.file)?, it.offset as usize)));
        self.facts.resolved.extend(spot.map(|(file, offset)| Spot { file, offset }));
    }

    fn entity(&mut self, cursor: Cursor<'u>) -> usize {
        *self.entities.entry(cursor).or_insert_with(|| {
            let origins =
                std::iter::successors(Some(cursor), |it| it.pattern().filter(|to| to != it));
            let origin = origins.last().unwrap_or(cursor).first_declaration();
            let name = origin.name();
            let first_piece = name.split(':').next().unwrap_or_default().to_owned();
            self.facts.entities.push((origin.usr(), first_piece));
            self.facts.entities.len() - 1
        })
    }

    fn declare(&mut self, cursor: Cursor<'u>, children: &[Cursor<'u>], context: Context) {
        let entity = self.entity(cursor);
        let (location, kind) = (cursor.location(), cursor.kind());
        let Some((name, position)) = self.spot(location).zip(location.expansion()) else { return };
        let extent = self.span(cursor, name.file);
        let body = children.iter().rfind(|it| it.kind() == Kind::Compound && is_function(kind));
        let rows = cursor.initialiser().filter(|list| list.kind() == Kind::InitList);
        let rows = rows.iter().flat_map(|list| list.children());
        let is_written = extent.is_some() && location.written() == Some(position);
        let declaration = Declaration {
            kind,
            name,
            line: position.line,
            extent: extent.unwrap_or_default(),
            is_definition: cursor.is_definition(),
            is_internal: kind != Kind::ObjcMethod && cursor.is_internal(),
            hazard: (!is_written)
                .then_some(Hazard::MadeByMacro)
                .or_else(|| hazard::of(cursor, children, context.in_function)),
            body: body.and_then(|body| self.span(*body, name.file)),
            outline: body
                .filter(|body| self.is_wanted(**body, name.file))
                .map(|body| self.outline(*body, name.file, 0)),
            rows: rows
                .map(|row| self.span(row, name.file))
                .collect::<Option<_>>()
                .unwrap_or_default(),
            row_type: cursor.element_type().map(|it| it.usr()),
        };
        self.facts.declarations.push((entity, declaration));
    }

    fn is_wanted(&self, body: Cursor<'u>, file: usize) -> bool {
        self.wanted.get(&self.facts.files[file].0).is_some_and(|lines| {
            let [first, last] = body.extent().map(|end| end.expansion().map_or(0, |it| it.line));
            lines.get(lines.partition_point(|&line| line < first)).is_some_and(|&line| line <= last)
        })
    }

    fn outline(&self, cursor: Cursor<'u>, file: usize, depth: usize) -> Node {
        let children = if depth < MAX_OUTLINE_DEPTH { cursor.children() } else { Vec::new() };
        Node {
            kind: cursor.kind(),
            extent: self.span(cursor, file).unwrap_or_default(),
            name: if cursor.is_declaration() { cursor.name() } else { String::new() },
            children: children.into_iter().map(|it| self.outline(it, file, depth + 1)).collect(),
        }
    }

    fn spot(&self, location: Location<'u>) -> Option<Spot> {
        let position = location.expansion()?;
        Some(Spot { file: *self.files.get(&position.file)?, offset: position.offset as usize })
    }

    fn span(&self, cursor: Cursor<'u>, file: usize) -> Option<Span> {
        let [start, end] = cursor.extent().map(|end| self.spot(end).filter(|it| it.file == file));
        Some(start?.offset..end?.offset)
    }
}
