//! What the evidence, the exports and the keep-list say of each function in the source.

use metabol_groups::{FunctionIndex, Groups};
use metabol_report::Report;
use metabol_verdict::{Function, Place, Status};
use rustc_hash::FxHashMap;

use crate::facts::{Declaration, is_function};
use crate::index::{EntityId, Index};

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// Data, a macro, or a function for which the compiler made no code.
    Unjudged,
    Dead,
    Exported,
    Listed,
    /// It is dead, but it has another definition for which the compiler made no code.
    Partial,
    /// Live or unobserved.
    NotDead,
}

pub struct Standings {
    pub of_entity: Vec<Standing>,
    pub entity_of: FxHashMap<FunctionIndex, EntityId>,
}

impl Standings {
    pub fn new(index: &Index, report: &Report, groups: &Groups<'_>) -> Self {
        let functions = &report.verdicts.functions;
        let mut versions = FxHashMap::<_, Vec<u32>>::default();
        for (source, file) in report.sources.iter().zip(0..) {
            versions.entry(&source.path).or_default().push(file);
        }
        let at_place = |definition: &Declaration| {
            let files = versions.get(&index.files[definition.name.file].path).into_iter().flatten();
            let on_line = |&file: &u32| {
                let place = Place { file, line: definition.line };
                functions.partition_point(|it| it.place < place)
                    ..functions.partition_point(|it| it.place <= place)
            };
            files.flat_map(on_line).map(|at| at as FunctionIndex).collect::<Vec<_>>()
        };
        let mut this = Standings { of_entity: Vec::new(), entity_of: FxHashMap::default() };
        for (id, entity) in index.entities.iter().enumerate() {
            let definitions = entity.definitions().filter(|it| is_function(it.kind));
            let mut copies: Vec<_> = definitions.map(at_place).collect();
            // Several functions may share a line. Operators and constructors have no name to go by.
            let is_named = |it: &FunctionIndex| bears(&functions[*it as usize], &entity.name);
            for copies in copies.iter_mut().filter(|copies| copies.iter().any(is_named)) {
                copies.retain(is_named);
            }
            let all = || copies.iter().flatten().copied();
            this.entity_of.extend(all().map(|function| (function, id)));
            this.of_entity.push(match () {
                _ if all().next().is_none() => Standing::Unjudged,
                _ if all().any(|it| functions[it as usize].status != Status::Dead) => {
                    Standing::NotDead
                }
                _ if all().any(|it| groups.is_kept(it)) => Standing::Listed,
                _ if all().any(|it| groups.is_exported(it)) => Standing::Exported,
                _ if copies.iter().any(Vec::is_empty) => Standing::Partial,
                _ => Standing::Dead,
            });
        }
        this
    }
}

fn bears(function: &Function, name: &str) -> bool {
    function.symbol.contains(name)
}

/// Whether a variable's symbol, in C or C++, is for this name.
pub fn is_symbol_of(symbol: &str, name: &str) -> bool {
    symbol.split('.').any(|part| part == name) || symbol.contains(&format!("{}{name}", name.len()))
}
