//! Estimates how many bytes of a function's machine code depend on each of its marks.

use metabol_llvm::{Function, Instruction, Linkage, Opcode};
use metabol_map::{Code, Extent, Symbol, SymbolHash, SymbolId};
use rustc_hash::FxHashMap;

use crate::groups::Groups;

/// Also returns the extent of each stretch. Marks must not have moved since they were taken.
pub fn measure(groups: &Groups<'_>) -> (Vec<Extent>, Vec<usize>) {
    let mut extents = vec![Extent::default()];
    let mut extent_of = vec![0; groups.stretches.len()];
    for block in groups.layout.graph.reverse_postorder() {
        let mut current = groups
            .dominators
            .parent(block)
            .map_or(0, |above| extent_of[groups.last_stretch(above)]);
        let mut instructions = groups.layout.blocks[block as usize].instructions();
        let first = groups.first_stretch(block);
        for (at, stretch) in (first..).zip(&groups.stretches[first..=groups.last_stretch(block)]) {
            let sites: Vec<_> =
                stretch.marks.iter().filter(|mark| mark.proves).map(|mark| mark.site).collect();
            if !sites.is_empty() {
                extents.push(Extent { sites, parent: current as u32, bytes: 0 });
                current = extents.len() - 1;
            }
            let before_end = instructions.by_ref().take_while(|&each| each != stretch.end);
            extents[current].bytes += before_end.chain([stretch.end]).map(bytes).sum::<u32>();
            extent_of[at] = current;
        }
    }
    (extents, extent_of)
}

/// The optimiser names a clone or a part of a function by adding to its name after a dot.
pub fn by_symbol<'m>(
    functions: impl Iterator<Item = (Function<'m>, Vec<Extent>)>,
    symbols: &[Symbol],
) -> Vec<Code> {
    let named =
        symbols.iter().zip(0..).filter_map(|(symbol, id)| Some((symbol.hash?, SymbolId(id))));
    let ids: FxHashMap<SymbolHash, SymbolId> = named.collect();
    let describe = |(function, extents): (Function, _)| {
        let name = crate::mark::symbol_name(*function);
        let stem = name.split(|&byte| byte == b'.').next()?;
        let symbol = *[name, stem].iter().find_map(|name| ids.get(&SymbolHash::of(name)))?;
        Some(Code { symbol, hash: SymbolHash::of(name), extents })
    };
    functions
        .filter(|(function, _)| function.linkage() != Linkage::AvailableExternally)
        .filter_map(describe)
        .collect()
}

/// A typical size on x86-64. Reports scale the sum to the symbol's real size.
fn bytes(instruction: Instruction<'_>) -> u32 {
    match instruction.opcode() {
        Opcode::Call if instruction.callee().is_some_and(|callee| callee.is_intrinsic()) => 3,
        Opcode::Call | Opcode::Invoke => 1 + 4 * instruction.operand_count(),
        Opcode::Switch => 12 + 4 * instruction.block().successors().count() as u32,
        Opcode::Alloca | Opcode::GetElementPtr | Opcode::Unreachable | Opcode::Freeze => 0,
        opcode if opcode.is_cast() => 1,
        Opcode::Load | Opcode::Store | Opcode::Select | Opcode::Ret => 5,
        _ => 3,
    }
}
