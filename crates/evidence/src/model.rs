//! Evidence in memory.

use std::collections::BTreeMap;
use std::fmt;

use metabol_map::{Day, UnitId};

/// Names one linked binary: the first eight bytes of its GNU build id (zeros if it has none), then
/// eight of a hash of its unit table. Stripping does not change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BuildId(pub [u8; 16]);

impl fmt::Display for BuildId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// All that is known of one build's runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    pub exposure: Exposure,
    pub units: BTreeMap<UnitId, Cells>,
}

/// How much use the evidence stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Exposure {
    pub runs: u64,
    pub hosts: u64,
    /// Days on which the program is known to have been running.
    pub days: u64,
    pub first_day: Option<Day>,
    pub last_day: Option<Day>,
    /// The last day whose evidence has a hit that no earlier day's has. A file that spans days
    /// counts for its last, so this may be late, but never early.
    pub last_new_day: Option<Day>,
}

/// One value for each probe of a unit: 0 if it was never hit, else as `metabol_abi::unit`
/// describes for the unit's kind of cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cells(pub Vec<u64>);
