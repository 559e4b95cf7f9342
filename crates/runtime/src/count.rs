//! Gives each counting thread a lane: a copy of the cells section that no other thread writes.
//!
//! A slot of the live file backs each lane, so counts survive `SIGKILL`. Functions keep their lane's
//! address in a register, so a lane never moves: `fork` and a change of folder put other pages
//! behind it. With no slot to be had, threads share the section's own cells, and lose some counts.

use core::mem::ManuallyDrop;
use core::slice;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU64};

use metabol_abi::live::{COUNT_MOVED, MAX_SLOTS};

use crate::cpu;
use crate::image::{Image, Window};
use crate::lock::{Held, Lock};
use crate::os::memory::{Mapping, Pages};
use crate::os::thread;

#[derive(Clone, Copy)]
struct Lane {
    /// 0 if it is not mapped yet.
    start: usize,
    /// 0 if no thread has it.
    thread: u32,
    /// The id of the live file whose slot backs it, or 0 if it has no slot.
    file: u64,
    slot: usize,
}

struct Lanes {
    own: [Lane; MAX_SLOTS],
    /// An alias of the section, since a lane's distance cannot be 0.
    shared: usize,
    is_shared_in_use: bool,
}

const UNUSED: Lane = Lane { start: 0, thread: 0, file: 0, slot: 0 };

static LOCK: Lock = Lock::new();
static mut LANES: Lanes = Lanes { own: [UNUSED; _], shared: 0, is_shared_in_use: false };

#[unsafe(export_name = "__metabol_started")]
static STARTED: AtomicBool = AtomicBool::new(false);

hide!("__metabol_started", "__metabol_claim_lane");
run_in!("init_array", ".00001", at_load);
run_in!("fini_array", ".00000", at_unload);

extern "C" fn at_load() {
    let image = Image::this();
    // Where aliases do not work, as under some emulators, all threads count in the section.
    if image.attached.load(Acquire) && locked(|lanes, _| lanes.shared()).is_some() {
        image.move_lanes.set(Some(move_lanes));
        thread::after_fork(in_child);
        STARTED.store(true, Release);
    }
}

#[unsafe(export_name = "__metabol_claim_lane")]
extern "C" fn claim() -> isize {
    loop {
        let start = locked(|lanes, held| {
            lanes.claim_own(held.process).or_else(|| {
                lanes.is_shared_in_use = true;
                lanes.shared()
            })
        });
        // The shared lane is missing only while the process exits.
        match start {
            Some(start) => {
                let distance = start.wrapping_sub(Image::this().cells.get().start) as isize;
                cpu::lane::replace(distance);
                return distance;
            }
            None => thread::pause_briefly(),
        }
    }
}

/// The parent goes on using the slots that the child has inherited.
extern "C" fn in_child() {
    locked(|lanes, held| {
        let distance = cpu::lane::replace(0);
        cpu::lane::replace(distance);
        let own = Image::this().cells.get().start.wrapping_add_signed(distance);
        for lane in lanes.own.iter_mut().filter(|lane| lane.start != 0) {
            (lane.thread, lane.file) = (0, 0);
        }
        if let Some(index) = lanes.own.iter().position(|lane| lane.start == own) {
            lanes.set_thread(index);
            if let Ok(window) = Image::this().window() {
                let slot = lanes.take_slot(&window, held.process);
                lanes.back(index, &window, slot);
            }
        }
    });
}

/// A thread may be between the load and the store of an increment. So the counts are copied before
/// the lane is switched, which can lose a few but never doubles any.
extern "C" fn move_lanes() {
    let image = Image::this();
    let Ok(window) = image.window() else { return };
    let file = window.header().id.load(Relaxed);
    locked(|lanes, held| {
        for index in 0..MAX_SLOTS {
            let lane = lanes.own[index];
            if lane.start == 0 || lane.file == file {
                continue;
            }
            let old = if lane.file == 0 { None } else { pages(lane.start).alias().ok() };
            let old = old.as_ref().map_or(&[][..], |old| words(&old.0));
            let slot = lanes.take_slot(&window, held.process);
            for (old, new) in old.iter().zip(words(&window.cells(slot))) {
                new.fetch_add(old.load(Relaxed) & !COUNT_MOVED, Relaxed);
            }
            lanes.back(index, &window, slot);
            for (old, section) in old.iter().zip(words(&window.cells(None))) {
                if old.load(Relaxed) != 0 {
                    section.fetch_or(COUNT_MOVED, Relaxed);
                    old.store(COUNT_MOVED, Relaxed);
                }
            }
        }
        if lanes.shared != 0 {
            // SAFETY: the lane is ours, and the caller carries its old cells over.
            _ = unsafe { pages(lanes.shared).become_alias_of(image.cells.get().start) };
        }
    });
}

/// This runs at `exit` as well as at `dlclose`, and there other threads may still be counting. So
/// lanes are unmapped only if no other thread has one.
extern "C" fn at_unload() {
    locked(|lanes, held| {
        let is_vacant = |lane: &Lane| lane.is_vacant(held.process, thread::thread_id());
        if lanes.is_shared_in_use || !lanes.own.iter().all(is_vacant) {
            return;
        }
        STARTED.store(false, Release);
        cpu::lane::replace(0);
        let starts = lanes.own.iter_mut().map(|lane| &mut lane.start).chain([&mut lanes.shared]);
        for start in starts.filter(|start| **start != 0) {
            drop(Mapping(pages(core::mem::take(start))));
        }
    });
}

impl Lane {
    fn is_vacant(&self, process: u32, caller: u32) -> bool {
        self.thread == 0 || self.thread == caller || thread::is_thread_gone(process, self.thread)
    }
}

impl Lanes {
    fn shared(&mut self) -> Option<usize> {
        if self.shared == 0 {
            self.shared = ManuallyDrop::new(Image::this().cells.get().alias().ok()?).0.start;
        }
        Some(self.shared)
    }

    fn claim_own(&mut self, process: u32) -> Option<usize> {
        let caller = thread::thread_id();
        let index = self.own.iter().position(|lane| lane.is_vacant(process, caller))?;
        let lane = self.own.get(index)?;
        if lane.start == 0 || lane.file == 0 {
            let window = Image::this().window().ok()?;
            let slot = self.take_slot(&window, process)?;
            self.back(index, &window, Some(slot))?;
        }
        self.set_thread(index)
    }

    /// Gives a lane to the calling thread, and returns its start.
    fn set_thread(&mut self, index: usize) -> Option<usize> {
        let lane = self.own.get_mut(index)?;
        lane.thread = thread::thread_id();
        Some(lane.start)
    }

    /// A slot keeps the counts of its earlier owners. One that bears our process id but backs no
    /// lane is from before an `exec` or a `dlclose`, or from an earlier process.
    fn take_slot(&self, window: &Window, process: u32) -> Option<usize> {
        let file = window.header().id.load(Relaxed);
        let backs_lane =
            |slot| self.own.iter().any(|it| it.start != 0 && (it.file, it.slot) == (file, slot));
        let (index, slot) = window.slots().iter().enumerate().find(|&(index, slot)| {
            let owner = slot.owner.load(Relaxed);
            let is_free = match owner as u32 {
                0 => true,
                owner if owner == process => !backs_lane(index),
                owner => thread::is_process_gone(owner),
            };
            is_free && slot.owner.compare_exchange(owner, process.into(), Acquire, Relaxed).is_ok()
        })?;
        if slot.used.load(Acquire) == 0 {
            window.cells(Some(index)).prepare_writes().ok()?;
            slot.used.store(1, Release);
        }
        Some(index)
    }

    /// Puts a slot behind a lane, or else the section's own cells.
    fn back(&mut self, index: usize, window: &Window, slot: Option<usize>) -> Option<()> {
        let (lane, source) = (self.own.get_mut(index)?, window.cells(slot));
        if lane.start == 0 {
            lane.start = ManuallyDrop::new(source.alias().ok()?).0.start;
        } else {
            // SAFETY: the lane is ours, and its counts so far are in the file that backed it.
            unsafe { pages(lane.start).become_alias_of(source.start) }.ok()?;
        }
        lane.file = slot.map_or(0, |_| window.header().id.load(Relaxed));
        lane.slot = slot.unwrap_or(0);
        Some(())
    }
}

fn locked<T>(run: impl FnOnce(&mut Lanes, &Held) -> T) -> T {
    let held = LOCK.hold();
    let lanes = &raw mut LANES;
    // SAFETY: the lock is held.
    run(unsafe { &mut *lanes }, &held)
}

fn pages(start: usize) -> Pages {
    Pages { start, ..Image::this().cells.get() }
}

fn words(pages: &Pages) -> &[AtomicU64] {
    // SAFETY: callers pass pages of a mapping that they hold.
    unsafe { slice::from_raw_parts(pages.start as *const AtomicU64, pages.size / 8) }
}
