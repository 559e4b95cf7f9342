//! Records which symbols each block and each variable refers to.

use bstr::ByteSlice;
use metabol_llvm::{Function, Global, Linkage, Module, Value};
use metabol_map::{
    Line, References, SiteId, Symbol, SymbolHash, SymbolId, SymbolKind, Use, Variable,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::failures;
use super::sources::Sources;

/// What a pointer in data costs in a position-independent binary.
const RELOCATION_BYTES: u64 = 24;

/// `functions` are the unit's, in order, each with its place.
pub fn collect<'m>(
    module: &'m Module,
    functions: &[(Function<'m>, Line)],
    sources: &mut Sources<'m>,
) -> References {
    let mut table = Table::default();
    let mut references = References::default();
    let mut sites = (0..).map(SiteId);
    for &(function, place) in functions {
        table.id(*function);
        for (block, site) in function.blocks().zip(&mut sites) {
            let first = references.uses.len();
            for instruction in block.instructions() {
                for symbol in
                    instruction.operands().flat_map(globals_in).map(|global| table.id(global))
                {
                    let line = sources.line_of(instruction).unwrap_or(place);
                    if !references.uses[first..]
                        .iter()
                        .rev()
                        .take(8)
                        .any(|known| known.symbol == symbol)
                    {
                        references.uses.push(Use { site, line, symbol });
                    }
                }
            }
            references.failures.extend(failures::of(block, sources).map(|failure| (site, failure)));
        }
    }
    let others = module.variables().filter(|variable| {
        variable.initializer().is_some() && variable.name() != b"llvm.global.annotations"
    });
    for global in others.chain(module.aliases()) {
        table.id(global);
    }

    let indices: FxHashMap<Global, u32> =
        functions.iter().map(|(function, _)| **function).zip(0..).collect();
    while let Some(&global) = table.globals.get(references.symbols.len()) {
        let name = super::symbol_name(global);
        let is_literal = global.is_variable() && global.linkage() == Linkage::Private;
        let kind = match (indices.get(&global), global.as_function(), global.initializer()) {
            (Some(&index), ..) => SymbolKind::Function(index),
            (_, _, Some(contents)) => SymbolKind::Variable(table.variable(
                module,
                global,
                contents,
                if is_literal { b"" } else { name },
            )),
            _ if global.is_declaration() => SymbolKind::Declared,
            (_, Some(function), _) => {
                table.library(function.instructions().flat_map(|each| each.operands()))
            }
            _ => table.library(global.operands()),
        };
        let hash = (!is_literal).then(|| SymbolHash::of(name));
        references.symbols.push(Symbol { hash, is_local: global.is_local(), kind });
    }
    references
}

#[derive(Default)]
struct Table<'m> {
    globals: Vec<Global<'m>>,
    ids: FxHashMap<Global<'m>, SymbolId>,
}

impl<'m> Table<'m> {
    fn id(&mut self, global: Global<'m>) -> SymbolId {
        *self.ids.entry(global).or_insert_with(|| {
            self.globals.push(global);
            SymbolId(self.globals.len() as u32 - 1)
        })
    }

    fn library(&mut self, operands: impl Iterator<Item = Value<'m>>) -> SymbolKind {
        let mut targets: Vec<SymbolId> =
            operands.flat_map(globals_in).map(|global| self.id(global)).collect();
        targets.sort_unstable();
        targets.dedup();
        SymbolKind::Library(targets)
    }

    fn variable(
        &mut self,
        module: &Module,
        global: Global<'m>,
        contents: Value<'m>,
        name: &[u8],
    ) -> Variable {
        let rows: Vec<Value> = if contents.as_global().is_some() {
            vec![contents]
        } else {
            contents.operands().collect()
        };
        let targets = (0..)
            .zip(&rows)
            .flat_map(|(row, &value)| globals_in(value).map(move |global| (row, global)));
        let pointers: Vec<_> = targets.map(|(row, global)| (row, self.id(global))).collect();
        let stored = if contents.is_null() { 0 } else { module.size_of(contents.ty()) };
        Variable {
            symbol: name.to_str_lossy().into_owned(),
            bytes: (stored + RELOCATION_BYTES * pointers.len() as u64)
                .try_into()
                .unwrap_or(u32::MAX),
            rows: rows.len() as u32,
            pointers,
            is_root: name.starts_with(b"llvm.") || global.has_section(),
        }
    }
}

/// The functions and variables that an operand names, at any depth of a constant.
fn globals_in(operand: Value<'_>) -> impl Iterator<Item = Global<'_>> {
    let mut next = operand.is_constant().then_some(operand);
    let (mut pending, mut seen) = (Vec::new(), FxHashSet::default());
    std::iter::from_fn(move || {
        while let Some(value) = next.take().or_else(|| pending.pop()) {
            match value.as_global() {
                Some(global) if global.name().starts_with(b"llvm.") => {}
                Some(global) => return Some(global),
                None => pending.extend(
                    value.operands().filter(|part| part.is_constant() && seen.insert(*part)),
                ),
            }
        }
        None
    })
}
