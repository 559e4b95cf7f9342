//! The Mach-O names of what [`crate::unit`] describes. Symbols get one more leading underscore.

/// Alone in the segment `__METABOL`.
pub const CELLS_SECTION: &str = "__metabol_cells";
pub const UNITS_SECTION: &str = "__metabol_units";
/// Mach-O has no section that survives a link and goes with `strip`, so the launcher keeps this one
/// out of the binary.
pub const MAP_SECTION: &str = "__metabol_map";
/// Followed by the unit's id in hexadecimal, this is the weak symbol of the unit's map.
pub const MAP_SYMBOL_PREFIX: &str = "__metabol_map_";
