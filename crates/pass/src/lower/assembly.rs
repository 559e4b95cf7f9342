//! A unit's cells, table entry, stubs and map, as module assembly.
//!
//! No optimiser, sanitizer or LTO step rewrites assembly. The symbols are hidden, so that they cost
//! no relocation, and named by the unit's id, so that ThinLTO can import code that uses them.

use std::fmt::Write;

use metabol_abi::unit::*;
use metabol_map::UnitId;
use metabol_settings::{ProbeStyle, Record, Settings};

/// A compact probe names its cell in one byte, so each stub serves this many.
const CELLS_PER_STUB: u32 = 256;
const STUB_BYTES: u32 = 64;

pub struct Symbols {
    pub id: UnitId,
    pub cells: String,
    pub gates: String,
    stubs: String,
}

impl Symbols {
    pub fn new(id: UnitId) -> Self {
        let named = |prefix| format!("{prefix}{:016x}", id.0);
        Symbols {
            id,
            cells: named(CELLS_SYMBOL_PREFIX),
            gates: named("__metabol_gates_"),
            stubs: named("__metabol_stubs_"),
        }
    }

    /// Seven bytes of x86-64. The stub reads the cell's number from the instruction after the call.
    pub fn compact_probe(&self, cell: u32) -> String {
        let stub = cell / CELLS_PER_STUB * STUB_BYTES;
        format!("call {}+{stub}\ntestb ${}, %al", self.stubs, cell % CELLS_PER_STUB)
    }

    pub fn guarded_probe(&self, cell: u32) -> String {
        format!("cmpb $0, {0}+{cell}(%rip)\n.byte 0x75, 7\nmovb $1, {0}+{cell}(%rip)", self.cells)
    }
}

pub fn unit(
    symbols: &Symbols,
    probes: u32,
    settings: &Settings,
    with_stubs: bool,
    map: &[u8],
) -> String {
    let Symbols { id: UnitId(id), cells, gates, .. } = symbols;
    let kind = match settings.record {
        Record::Seen => CELL_SEEN,
        Record::Count => CELL_COUNT,
        Record::Order => CELL_ORDER,
    };
    let zeros = |size: usize| format!(".zero {}", size.max(1));
    let cell_bytes = probes as usize * cell_size(kind);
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
    if settings.callback || settings.record == Record::Order {
        parts.push(definition(".bss", 0, gates, &zeros(probes as usize)));
    }
    if with_stubs {
        parts.push(stubs(symbols, probes, settings.probe));
    }
    // Full LTO joins the assembly of all modules, and two of them may be the same.
    format!(".ifndef {cells}\n{}.endif\n", parts.concat())
}

/// Each saves what it uses in the red zone, so the stack pointer never moves and one line of
/// unwind information is right for them all.
fn stubs(symbols: &Symbols, probes: u32, style: ProbeStyle) -> String {
    let Symbols { cells, stubs, .. } = symbols;
    let leave =
        if style == ProbeStyle::Erasing { format!("jmp {ERASE}") } else { "ret".to_owned() };
    let stub = |index: u32| {
        format!(
            ".org {stubs} + {start}, 0xcc
            movq %rax, -8(%rsp)
            movq %rcx, -16(%rsp)
            movq (%rsp), %rax
            movzbl 1(%rax), %eax
            leaq {cells}+{first}(%rip), %rcx
            1: cmpb $0, (%rcx,%rax)
            je 2f
            movq -8(%rsp), %rax
            movq -16(%rsp), %rcx
            {leave}
            2: movb $1, (%rcx,%rax)
            jmp 1b\n",
            start = index * STUB_BYTES,
            first = index * CELLS_PER_STUB,
        )
    };
    let code: String = (0..probes.div_ceil(CELLS_PER_STUB)).map(stub).collect();
    let body = format!(".att_syntax\n.cfi_startproc\n{code}.cfi_endproc");
    definition(".text.metabol,\"ax\",%progbits", 4, stubs, &body)
}

/// Weak, because the same object may be linked twice.
fn definition(place: &str, alignment: u32, symbol: &str, body: &str) -> String {
    section(
        place,
        &format!(".p2align {alignment}\n.weak {symbol}\n.hidden {symbol}\n{symbol}:\n{body}"),
    )
}

fn section(place: &str, body: &str) -> String {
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
