//! Tells the program of each probe's first hit.
//!
//! Before constructors the C library may not work yet, so hits from that time wait in a queue.

use core::mem::transmute;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};

use crate::os::thread::keeping_errno;

static DELIVERING: AtomicBool = AtomicBool::new(false);
static QUEUED: AtomicUsize = AtomicUsize::new(0);
/// Ids, or 0 for one that is delivered or not yet written.
static QUEUE: [AtomicU64; 16_384] = [const { AtomicU64::new(0) }; _];

hide!("__metabol_notify");
run_in!("init_array", ".00001", start_delivering);

#[unsafe(export_name = "__metabol_notify")]
extern "C" fn notify(gate: &AtomicU8, id: u64) {
    if gate.swap(1, Relaxed) != 0 {
        return;
    }
    if DELIVERING.load(SeqCst) {
        return deliver(id);
    }
    match QUEUE.get(QUEUED.fetch_add(1, SeqCst)) {
        Some(place) => {
            place.store(id, SeqCst);
            // Another thread may have emptied the queue meanwhile.
            if DELIVERING.load(SeqCst) {
                deliver_queued(place);
            }
        }
        // The probe's next hit tries again.
        None => gate.store(0, Relaxed),
    }
}

extern "C" fn start_delivering() {
    DELIVERING.store(true, SeqCst);
    QUEUE.iter().take(QUEUED.load(SeqCst)).for_each(deliver_queued);
}

fn deliver_queued(place: &AtomicU64) {
    match place.swap(0, SeqCst) {
        0 => {}
        id => deliver(id),
    }
}

fn deliver(id: u64) {
    let callback = crate::os::loader::callback_address();
    // SAFETY: that is the type which `metabol.h` gives the function.
    if let Some(callback) = unsafe { transmute::<usize, Option<extern "C" fn(u64)>>(callback) } {
        keeping_errno(|| callback(id));
    }
}
