//! Packs the live files of all images, while threads go on writing to them.

use core::slice;
use core::sync::atomic::Ordering::{Acquire, Relaxed};

use metabol_abi::live::{COUNT_MOVED, add_counts};
use metabol_abi::packed::{Output, Source, Writer};
use metabol_abi::unit::{CELL_COUNT, CELL_SEEN, UnitEntry};

use crate::image::{Image, Window};
use crate::os::loader::for_each_image;
use crate::os::process;

/// The most that a number can take.
const NUMBER_BYTES: usize = 10;

/// Returns the snapshot's size if it fits, and else a size that will do however many more hits come.
///
/// # Safety
/// `capacity` bytes must be writable at `start`.
pub unsafe fn write(start: *mut u8, capacity: usize) -> usize {
    let mut writer = Writer::new(Buffer { start, capacity, length: 0 });
    let mut growth = 0;
    for_each_image(|image| {
        if image.attached.load(Acquire) {
            growth += NUMBER_BYTES * pack(image, &mut writer);
        }
    });
    let length = writer.finish().length;
    if length <= capacity { length } else { length + growth }
}

/// Returns how many of the numbers written may grow.
fn pack(image: &Image, writer: &mut Writer<Buffer>) -> usize {
    let (header, shape, today) = (image.header(), image.shape.get(), process::today());
    let first_day = today.min(header.shape.day as u32);
    writer.build(&shape.build);
    writer.source(&Source {
        id: header.id.load(Relaxed),
        device: header.device.load(Relaxed),
        first_day,
        last_day: today,
        runs: header.runs.load(Relaxed),
    });
    let window = image.window().ok();
    let slots = window.as_ref().map_or(&[][..], Window::slots);
    let slots =
        slots.iter().rposition(|slot| slot.used.load(Acquire) != 0).map_or(0, |last| last + 1);
    let mut numbers = 1;
    for unit in image.units() {
        writer.unit(unit.id, unit.cell_kind, unit.probes, |probe| {
            let section = image.cells.get().start;
            match unit.cell_kind {
                CELL_SEEN => (word(image, unit, section, probe / 8) >> (probe % 8 * 8) & 0xff != 0)
                    .then_some(1),
                CELL_COUNT => {
                    let lanes = window.iter().flat_map(|window| used_lanes(window, slots));
                    let counts = lanes.map(|lane| word(image, unit, lane, probe));
                    let sum = counts.fold(word(image, unit, section, probe), add_counts);
                    (sum != 0).then_some(sum & !COUNT_MOVED)
                }
                _ => Some(word(image, unit, section, probe)).filter(|&cell| cell != 0),
            }
        });
        numbers += if unit.cell_kind == CELL_SEEN { 0 } else { unit.probes as usize };
    }
    numbers
}

fn used_lanes(window: &Window, limit: usize) -> impl Iterator<Item = usize> {
    let slots = window.slots().iter().take(limit).enumerate();
    slots
        .filter(|(_, slot)| slot.used.load(Acquire) != 0)
        .map(|(at, _)| window.cells(Some(at)).start)
}

fn word(image: &Image, unit: &UnitEntry, section: usize, index: usize) -> u64 {
    // SAFETY: callers pass the image's section or a lane of a window that they hold.
    unsafe { image.words(unit, section) }.get(index).map_or(0, |word| word.load(Relaxed))
}

/// Counts the bytes that do not fit.
struct Buffer {
    start: *mut u8,
    capacity: usize,
    length: usize,
}

impl Output for Buffer {
    fn push(&mut self, byte: u8) {
        if self.length < self.capacity {
            // SAFETY: it is within the buffer.
            unsafe { self.start.add(self.length).write(byte) };
        }
        self.length += 1;
    }

    fn written(&self) -> &[u8] {
        if self.length > self.capacity {
            return &[];
        }
        // SAFETY: that much has been written, and it is never nothing.
        unsafe { slice::from_raw_parts(self.start, self.length) }
    }
}
