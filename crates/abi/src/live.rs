//! The live file, which running processes map and share.
//!
//! In order: the [`Header`], a copy of the unit table, one [`Slot`] for each lane, padding to a
//! page, the cells section, and one more copy of that section for each slot. Words are little
//! endian. The file gets its size first and its magic last, so a file with no magic holds no hit.

use core::sync::atomic::AtomicU64;

pub const MAGIC: [u8; 8] = *b"MTBLlive";
pub const VERSION: u64 = 1;

/// Starts the name of the file that holds a folder's random device id.
pub const DEVICE_PREFIX: &str = ".device-";
/// Starts a forwarding file. The build id follows, then the path of the folder that a run moved to.
pub const FORWARD_MAGIC: [u8; 8] = *b"MTBLfwd1";

/// Set in a count cell that was hit, though the count itself may have moved to another file.
pub const COUNT_MOVED: u64 = 1 << 63;

#[repr(C)]
pub struct Header {
    pub magic: AtomicU64,
    pub shape: Shape,
    /// Random. Copies and snapshots of the file carry it, so that they count once.
    pub id: AtomicU64,
    /// Random, and shared by the files that one user writes to one folder on one host.
    pub device: AtomicU64,
    pub runs: AtomicU64,
}

/// The part of the header on which all who share the file agree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Shape {
    pub version: u64,
    pub build: [u8; 16],
    /// Days since 1970-01-01, in UTC.
    pub day: u64,
    /// A hash of the host's name. It is left out of snapshots and merged files.
    pub host: u64,
    pub table_size: u64,
    /// The address of the unit table less that of the cells section, wrapping.
    pub table_offset: u64,
    /// Where the cells section starts in the file.
    pub cells_at: u64,
    /// The size of the section, in whole pages.
    pub cells_size: u64,
    pub slots: u64,
    /// The hash of the fields above.
    pub check: u64,
}

/// Who counts in one copy of the cells section.
#[repr(C)]
pub struct Slot {
    /// A process id, or 0.
    pub owner: AtomicU64,
    /// Not 0 once the copy has disk space. Until then it is a hole that nobody touches.
    pub used: AtomicU64,
}

pub const MAX_SLOTS: usize = 256;

impl Shape {
    #[inline]
    pub fn slots_at(&self) -> u64 {
        size_of::<Header>() as u64 + self.table_size
    }

    /// Where the copy of the section for `slot` starts.
    #[inline]
    pub fn lane_at(&self, slot: u64) -> u64 {
        self.cells_at + self.cells_size * (slot + 1)
    }

    #[inline]
    pub fn file_size(&self) -> u64 {
        self.lane_at(self.slots)
    }
}

/// Joins two order cells: the earlier rank, and the launches of both.
#[inline]
pub fn join_order(left: u64, right: u64) -> u64 {
    // Rank 0 stands for no hit, so it must lose.
    let rank = (left as u32).wrapping_sub(1).min((right as u32).wrapping_sub(1)).wrapping_add(1);
    (left | right) >> 32 << 32 | u64::from(rank)
}

/// Adds two count cells, keeping [`COUNT_MOVED`] apart from the sum.
#[inline]
pub fn add_counts(left: u64, right: u64) -> u64 {
    ((left & !COUNT_MOVED) + (right & !COUNT_MOVED)) | (left | right) & COUNT_MOVED
}
