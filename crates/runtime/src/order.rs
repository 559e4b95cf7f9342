//! Ranks probes by their first hit.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};

use crate::image::{Image, record_order};

static HITS: AtomicU32 = AtomicU32::new(0);

hide!("__metabol_record_order");

/// Before the start the launch is 0, and the start carries such hits over to the real one.
#[unsafe(export_name = "__metabol_record_order")]
extern "C" fn record(cell: &AtomicU64) {
    record_order(cell, HITS.fetch_add(1, Relaxed) + 1, Image::this().launch.load(Relaxed));
}
