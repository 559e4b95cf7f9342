//! What the pass leaves in each object for the runtime.
//!
//! A unit is one compiled module. It owns one cell per probe in [`CELLS_SECTION`] and one
//! [`UnitEntry`] in [`UNITS_SECTION`]. Every runtime symbol named here has hidden visibility: each
//! executable and shared library carries a runtime of its own.

/// Zero-filled and absent from the file. Each unit's cells are aligned to eight bytes.
pub const CELLS_SECTION: &str = "metabol_cells";
/// Read-only, kept through section collection, and free of load-time relocations.
pub const UNITS_SECTION: &str = "metabol_units";
/// Not loaded. `strip` removes it.
pub const MAP_SECTION: &str = ".debug_metabol";
/// Followed by the unit's id in hexadecimal, this names the unit's cells. Every object that went
/// through the pass defines one such symbol, even if it has no probe.
pub const CELLS_SYMBOL_PREFIX: &str = "__metabol_cells_";
/// The runtime's entry point, which every binary that can record defines.
pub const RUNTIME_SYMBOL: &str = "__metabol_start";

pub const UNIT_VERSION: u16 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct UnitEntry {
    /// The hash of the unit's map.
    pub id: u64,
    /// The address of the unit's cells, less the address of this field.
    pub cells_offset: i64,
    pub probes: u32,
    /// One of the `CELL_` kinds.
    pub cell_kind: u16,
    pub version: u16,
}

/// One byte, set to 1 by the first hit.
pub const CELL_SEEN: u16 = 0;
/// A `u64` that counts hits. Each thread adds to its own copy of the section: see [`LANE`].
pub const CELL_COUNT: u16 = 1;
/// A `u64`. The low half is the least rank, from 1, at which any launch first hit the probe. Bit
/// `n % 32` of the high half is set if launch `n` hit it.
pub const CELL_ORDER: u16 = 2;

pub const fn cell_size(cell_kind: u16) -> usize {
    if cell_kind == CELL_SEEN { 1 } else { 8 }
}

/// `extern "C" fn(cell: *mut u64)`, called on a process's first hit of a [`CELL_ORDER`] probe.
/// Racing threads may both call it, and it may be called before the runtime starts.
pub const RECORD_ORDER: &str = "__metabol_record_order";

/// `extern "C" fn(gate: *mut u8, id: u64)`, called while the probe's private `gate` byte is 0. It
/// sets the gate and calls [`USER_CALLBACK`] once. It may be called before the runtime starts.
pub const NOTIFY: &str = "__metabol_notify";
/// `void metabol_first_hit(uint64_t id)`, defined by the program. The id is the unit's id plus the
/// probe's index, wrapping.
pub const USER_CALLBACK: &str = "metabol_first_hit";

/// A byte that is 0 until thread-local storage is known to work. While it is 0, counting code adds
/// to the section itself.
pub const STARTED: &str = "__metabol_started";
/// A thread-local `isize`: the distance from the section to this thread's copy of
/// it, or 0 if it has none yet. A function reads it once, on entry.
pub const LANE: &str = "__metabol_lane";
/// `extern "C" fn() -> isize`: gives the calling thread a lane, stores it in [`LANE`], returns it.
pub const CLAIM_LANE: &str = "__metabol_claim_lane";

/// Where an erasing probe's stub jumps once it has set the cell. The top of the stack holds the
/// probe's return address, which follows a five-byte `call`. The routine returns there with every
/// register but the flags unchanged, on a stack of any alignment.
pub const ERASE: &str = "__metabol_erase";
