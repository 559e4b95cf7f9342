//! A unit's cells, table entry, stubs and map, as module assembly.
//!
//! No optimiser, sanitizer or LTO step rewrites assembly. The symbols are hidden, so that they cost
//! no relocation, and named by the unit's id, so that ThinLTO can import code that uses them.

use std::fmt::Write;

use metabol_abi::unit::*;
use metabol_map::UnitId;
use metabol_settings::{ProbeStyle, Record, Settings};

const CODE_SECTION: &str = ".text.metabol,\"ax\",%progbits";

/// A compact probe is a bare call, and names its cell by where it lands: each cell has a slot of
/// one no-op. A row of slots ends in a five-byte jump to the unit's stub.
const ROW_BYTES: u32 = 16;
const ROW_SLOTS: u32 = ROW_BYTES - 5;

#[derive(Clone, Copy)]
pub struct Layout {
    pub cells: u32,
    /// This many of the first cells have slots, or are lost to the jumps between rows.
    pub slots: u32,
    pub has_folded_probes: bool,
}

/// The first cell from `cell` on that can have a slot.
pub fn next_slot(cell: u32) -> u32 {
    if cell % ROW_BYTES < ROW_SLOTS { cell } else { cell.next_multiple_of(ROW_BYTES) }
}

pub struct Symbols {
    pub id: UnitId,
    pub cells: String,
    pub gates: String,
    stubs: String,
    setter: String,
}

impl Symbols {
    pub fn new(id: UnitId) -> Self {
        let named = |prefix| format!("{prefix}{:016x}", id.0);
        Symbols {
            id,
            cells: named(CELLS_SYMBOL_PREFIX),
            gates: named("__metabol_gates_"),
            stubs: named("__metabol_stubs_"),
            setter: named("__metabol_set_"),
        }
    }

    pub fn compact_probe(&self, cell: u32) -> String {
        format!("call {}+{cell}", self.stubs)
    }

    /// Seventeen bytes that take no branch once the cell is set. The bytes are a `je` over the first
    /// three of an eight-byte no-op, whose last five are the call.
    pub fn folded_probe(&self, cell: u32) -> String {
        let Symbols { cells, setter, .. } = self;
        format!("cmpb $0, {cells}+{cell}(%rip)\n.byte 0x74, 3, 0x0f, 0x1f, 0x84\ncall {setter}")
    }
}

pub fn unit(symbols: &Symbols, layout: Layout, settings: &Settings, map: &[u8]) -> String {
    let probes = layout.cells;
    let Symbols { id: UnitId(id), cells, gates, .. } = symbols;
    let kind = cell_kind(settings);
    let cell_bytes = cell_bytes(probes, kind);
    let mut parts = vec![
        definition(&format!("{CELLS_SECTION},\"aw\",%nobits"), 3, cells, &zeros(cell_bytes)),
        section(
            &format!("{UNITS_SECTION},\"aR\",%progbits"),
            &format!(
                ".p2align 3\n.quad {id:#x}\n.quad {cells} - .\n.long {probes}\n.short {kind}, {UNIT_VERSION}"
            ),
        ),
        section(&format!("{MAP_SECTION},\"\",%progbits"), &ascii(map)),
    ];
    if has_gates(settings) {
        parts.push(definition(".bss", 0, gates, &zeros(probes as usize)));
    }
    if layout.slots > 0 {
        parts.push(stubs(symbols, layout.slots, settings.probe));
    }
    if layout.has_folded_probes {
        parts.push(setter(symbols));
    }
    // Full LTO joins the assembly of all modules, and two of them may be the same.
    format!(".ifndef {cells}\n{}.endif\n", parts.concat())
}

pub fn cell_kind(settings: &Settings) -> u16 {
    match settings.record {
        Record::Seen => CELL_SEEN,
        Record::Count => CELL_COUNT,
        Record::Order => CELL_ORDER,
    }
}

pub fn cell_bytes(probes: u32, kind: u16) -> usize {
    probes as usize * cell_size(kind)
}

pub fn has_gates(settings: &Settings) -> bool {
    settings.callback || settings.record == Record::Order
}

pub fn zeros(size: usize) -> String {
    format!(".zero {}", size.max(1))
}

/// The slots and their stub, for x86-64. The stub reads from the probe's own call where it landed.
/// It saves its one register in the red zone, so the unwind information needs no rule.
fn stubs(symbols: &Symbols, slots: u32, style: ProbeStyle) -> String {
    let Symbols { cells, stubs, id: UnitId(id), .. } = symbols;
    let leave =
        if style == ProbeStyle::Erasing { format!("jmp {ERASE}") } else { "ret".to_owned() };
    let full_rows = (slots - 1) / ROW_BYTES;
    let label = format!(".Lmetabol_{id:x}");
    let body = format!(
        ".att_syntax
        .cfi_startproc
        {label}_slots:
        .rept {full_rows}
        .fill {ROW_SLOTS}, 1, 0x90
        .byte 0xe9
        .long {label}_stub - . - 4
        .endr
        .fill {last_row}, 1, 0x90
        {label}_stub:
        movq %rax, -8(%rsp)
        movq (%rsp), %rax
        movslq -4(%rax), %rax
        addq (%rsp), %rax
        cmpb $0, {cells} - {label}_slots(%rax)
        je {label}_set
        {label}_leave:
        movq -8(%rsp), %rax
        {leave}
        {label}_set:
        movb $1, {cells} - {label}_slots(%rax)
        jmp {label}_leave
        .cfi_endproc",
        last_row = slots - 1 - full_rows * ROW_BYTES,
    );
    definition(CODE_SECTION, 0, stubs, &body)
}

/// Sets the cell that a folded probe compared. The comparison ends ten bytes before the return
/// address, with its displacement and one more byte.
fn setter(symbols: &Symbols) -> String {
    let body = ".att_syntax
        .cfi_startproc
        movq %rax, -8(%rsp)
        movq (%rsp), %rax
        movslq -15(%rax), %rax
        addq (%rsp), %rax
        movb $1, -10(%rax)
        movq -8(%rsp), %rax
        ret
        .cfi_endproc";
    definition(CODE_SECTION, 0, &symbols.setter, body)
}

/// Weak, because the same object may be linked twice.
fn definition(place: &str, alignment: u32, symbol: &str, body: &str) -> String {
    section(
        place,
        &format!(".p2align {alignment}\n.weak {symbol}\n.hidden {symbol}\n{symbol}:\n{body}"),
    )
}

pub fn section(place: &str, body: &str) -> String {
    format!(".pushsection {place}\n{body}\n.popsection\n")
}

fn ascii(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(4 * bytes.len());
    text.push_str(".ascii \"");
    for &byte in bytes {
        if byte.is_ascii_alphanumeric() || byte == b'_' {
            text.push(byte.into());
        } else {
            write!(text, "\\{byte:03o}").expect("a string takes any text");
        }
    }
    text + "\""
}
