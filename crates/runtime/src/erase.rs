//! Erases hot probes from the code, in batches.
//!
//! A probe gets here only after its cell is set, so the evidence is right whether or not it goes.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};

use crate::cpu::PAGE;
use crate::cpu::erase::{CALL_SIZE, disarm};
use crate::lock::Lock;
use crate::os::loader::Loaded;
use crate::os::memory::Pages;

/// A change of protection costs about as much as the hits that fill a batch.
const BATCH: usize = 32;
/// Protection changes for aligned stretches of this size, as its cost grows with the pages.
const STRETCH: usize = 256 << 10;

/// The system forbids patching, so probes return at once and write nothing.
pub static REFUSED: AtomicBool = AtomicBool::new(false);

static NOTED: AtomicUsize = AtomicUsize::new(0);
/// The addresses of hot calls, or 0. One that is overwritten in a race soon gets hot again.
static PENDING: [AtomicUsize; BATCH] = [const { AtomicUsize::new(0) }; _];
static PATCHING: Lock = Lock::new();

pub extern "C" fn note_hot(return_address: usize) {
    let place = NOTED.fetch_add(1, Relaxed) % BATCH;
    PENDING[place].store(return_address - CALL_SIZE, Relaxed);
    if place == BATCH - 1
        && let Some(_held) = PATCHING.try_hold()
    {
        for call in &PENDING {
            let call = call.load(Relaxed);
            if call != 0 && erase_around(call).is_none() {
                REFUSED.store(true, Relaxed);
                return;
            }
        }
    }
}

/// Erases each pending call in the stretch of code that holds `call`.
fn erase_around(call: usize) -> Option<()> {
    // Code in a writable segment is the program's own business.
    let Some(code) = Loaded::this().code_around(call) else { return Some(()) };
    let stretch = call / STRETCH * STRETCH;
    let start = stretch.max(code.start / PAGE * PAGE);
    let pages = Pages { start, size: (stretch + STRETCH).min(code.start + code.size) - start };
    // SAFETY: the pages are part of a read-only code segment.
    unsafe { pages.set_code_writable(true) }.ok()?;
    for pending in &PENDING {
        let call = pending.load(Relaxed);
        if call.wrapping_sub(pages.start) < pages.size {
            // SAFETY: it is the first byte of a probe, and writable now.
            disarm(unsafe { &*(call as *const AtomicU8) });
            pending.store(0, Relaxed);
        }
    }
    // SAFETY: as above.
    unsafe { pages.set_code_writable(false) }.ok()
}
