//! What the runtime knows of one executable or shared library.

use core::cell::{Cell, UnsafeCell};
use core::slice;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use metabol_abi::live::{COUNT_MOVED, Header, Shape, Slot, join_order};
use metabol_abi::unit::{CELL_COUNT, CELL_SEEN, UnitEntry, cell_size};

use crate::cpu::PAGE;
use crate::os::Errno;
use crate::os::memory::{Mapping, Pages};
use crate::text::Text;

/// It starts as zeros. Only atomic fields change after the start, except under the loader's lock.
/// Runtimes of other images use it too, so a change of layout needs a new [`Image::VERSION`].
#[repr(C, align(4096))]
pub struct Image {
    /// The live file's first page is mapped here. Being part of the image, it goes at `dlclose`.
    header: UnsafeCell<[u8; PAGE]>,
    pub started: AtomicBool,
    /// The header and the cells are shared memory, with or without a file.
    pub attached: AtomicBool,
    pub has_file: AtomicBool,
    /// The program has named the folder, which images loaded later must use too.
    pub folder_chosen: AtomicBool,
    /// How many runs the live file had before this one.
    pub launch: AtomicU32,
    pub cells: Cell<Pages>,
    /// `None` if there is nothing that can be recorded.
    pub units: Cell<Option<&'static [UnitEntry]>>,
    /// The live file's, kept here because anybody may overwrite the file. The day, the host and
    /// the check are those of the latest attempt to open one.
    pub shape: Cell<Shape>,
    /// Moves the lanes of counting threads to the present live file.
    pub move_lanes: Cell<Option<extern "C" fn()>>,
    pub folder: UnsafeCell<Text>,
    /// That of the first image stands in for the loader's lock, which dyld does not lend.
    #[cfg(darwin)]
    pub lock: crate::lock::Lock,
}

impl Image {
    pub const VERSION: u32 = 1;

    pub fn this() -> &'static Image {
        let image = crate::os::loader::image_address() as *const Image;
        // SAFETY: the start object defines it, and zeros are a valid image.
        unsafe { &*image }
    }

    pub fn header_page(&self) -> Pages {
        Pages { start: self.header.get() as usize, size: PAGE }
    }

    pub fn header(&self) -> &Header {
        // SAFETY: the page is always mapped, and any bytes are a valid header.
        unsafe { &*self.header.get().cast() }
    }

    /// Maps the whole live file.
    pub fn window(&self) -> Result<Window, Errno> {
        let shape = self.shape.get();
        Ok(Window { mapping: Mapping::of_live_file(self, &shape)?, shape })
    }

    pub fn units(&self) -> &[UnitEntry] {
        self.units.get().unwrap_or(&[])
    }

    /// A unit's cells, in the copy of the section that starts at `section`.
    ///
    /// # Safety
    /// The copy must stay mapped while the result is in use.
    pub unsafe fn words<'a>(&self, unit: &UnitEntry, section: usize) -> &'a [AtomicU64] {
        let start = section + (cells_address(unit) - self.cells.get().start);
        // SAFETY: each unit was found to lie within the section, at a multiple of eight.
        unsafe { slice::from_raw_parts(start as *const AtomicU64, word_count(unit)) }
    }

    /// Adds the hits of one copy of the section to another. Threads may be writing to either, and
    /// doing it twice adds nothing more.
    ///
    /// # Safety
    /// Both copies must be mapped.
    #[inline(never)]
    pub unsafe fn carry(&self, from: Section, to: Section) {
        for unit in self.units() {
            // SAFETY: passed on to the caller.
            let (old, new) = unsafe { (self.words(unit, from.start), self.words(unit, to.start)) };
            for (old, new) in old.iter().zip(new) {
                let mut value = old.load(Relaxed);
                if value == 0 {
                    continue;
                }
                if unit.cell_kind == CELL_COUNT {
                    new.fetch_add(old.swap(COUNT_MOVED, Relaxed) & !COUNT_MOVED, Relaxed);
                    value = COUNT_MOVED;
                }
                if matches!(unit.cell_kind, CELL_SEEN | CELL_COUNT) {
                    new.fetch_or(value, Relaxed);
                } else if value & launch_bit(from.launch) != 0 {
                    record_order(new, value as u32, to.launch);
                }
            }
        }
    }
}

/// A passing view of a live file.
pub struct Window {
    mapping: Mapping,
    shape: Shape,
}

impl Window {
    pub fn header(&self) -> &Header {
        // SAFETY: the file starts with its header.
        unsafe { &*(self.mapping.0.start as *const Header) }
    }

    pub fn slots(&self) -> &[Slot] {
        let start = self.mapping.0.start + self.shape.slots_at() as usize;
        // SAFETY: the shape was checked against the image, and says that the slots are there.
        unsafe { slice::from_raw_parts(start as *const Slot, self.shape.slots as usize) }
    }

    /// A slot's copy of the cells section, or else the section itself.
    pub fn cells(&self, slot: Option<usize>) -> Pages {
        let offset = slot.map_or(self.shape.cells_at, |slot| self.shape.lane_at(slot as u64));
        Pages {
            start: self.mapping.0.start + offset as usize,
            size: self.shape.cells_size as usize,
        }
    }
}

/// A copy of the cells section, and this run's number in the file that holds it.
#[derive(Clone, Copy)]
pub struct Section {
    pub start: usize,
    pub launch: u32,
}

pub fn cells_address(unit: &UnitEntry) -> usize {
    (&raw const unit.cells_offset as usize).wrapping_add(unit.cells_offset as usize)
}

pub fn word_count(unit: &UnitEntry) -> usize {
    (unit.probes as usize * cell_size(unit.cell_kind)).div_ceil(8)
}

pub fn record_order(cell: &AtomicU64, rank: u32, launch: u32) {
    let hit = launch_bit(launch) | u64::from(rank);
    _ = cell.fetch_update(Relaxed, Relaxed, |known| Some(join_order(known, hit)));
}

fn launch_bit(launch: u32) -> u64 {
    1 << (32 + launch % 32)
}
