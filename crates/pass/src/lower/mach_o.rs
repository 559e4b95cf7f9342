//! A unit's cells, table entry and map, in the forms that Apple's linkers take.

use metabol_abi::mach_o::{CELLS_SECTION, MAP_SECTION, MAP_SYMBOL_PREFIX, UNITS_SECTION};
use metabol_abi::unit::UNIT_VERSION;
use metabol_llvm::Module;
use metabol_settings::Settings;

use super::assembly::{Symbols, cell_bytes, cell_kind, has_gates, section, zeros};

pub fn is_target(module: &Module) -> bool {
    module.target_triple().contains("-apple-")
}

pub fn write(module: &Module, symbols: &Symbols, probes: u32, settings: &Settings, map: &[u8]) {
    let Symbols { id, cells, gates, .. } = symbols;
    let (id, kind) = (id.0, cell_kind(settings));
    // The launcher leaves the map out of a link by overriding this weak symbol. Under LTO that
    // would drop only the label of a definition in assembly, so it is one in IR.
    let map_symbol = format!("{MAP_SYMBOL_PREFIX}{id:016x}");
    let place = format!("__TEXT,{MAP_SECTION},regular,no_dead_strip");
    module.hide(module.define_weak_bytes(&map_symbol, &place, map));

    // A difference of addresses needs a symbol at both ends.
    let entry = format!("l_metabol_unit_{id:016x}");
    let mut parts = vec![
        // A segment owns whole pages.
        definition(&format!("__METABOL,{CELLS_SECTION}"), cells, cell_bytes(probes, kind)),
        section(
            &format!("__TEXT,{UNITS_SECTION},regular,no_dead_strip"),
            &format!(
                ".p2align 3\n{entry}:\n.quad {id:#x}\n.quad _{cells} - {entry} - 8\n\
                 .long {probes}\n.short {kind}, {UNIT_VERSION}"
            ),
        ),
        // LTO keeps what assembly refers to.
        format!(".lazy_reference _{map_symbol}\n"),
    ];
    if has_gates(settings) {
        parts.push(definition("__DATA,__metabol_gates", gates, probes as usize));
    }
    module.append_assembly(&format!(".ifndef _{cells}\n{}.endif\n", parts.concat()));
}

/// The zeros are in the file, as compilers never ask Apple's linker for weak zero-fill symbols.
fn definition(place: &str, symbol: &str, size: usize) -> String {
    let traits = [".globl", ".weak_definition", ".private_extern"];
    let traits = traits.map(|directive| format!("{directive} _{symbol}\n")).concat();
    section(place, &format!(".p2align 3\n{traits}_{symbol}:\n{}", zeros(size)))
}
