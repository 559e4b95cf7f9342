//! A lock that is safe in signal handlers and across `fork`.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::os::thread::{self, BlockedSignals};

/// Holds the id of the holder's process. Any other id came through `fork`, from a thread that does
/// not exist here, and so counts as free.
pub struct Lock(AtomicU32);

/// No signal handler can run in the holder, to wait for the lock or to jump out with it.
pub struct Held {
    lock: &'static Lock,
    pub process: u32,
    _signals: BlockedSignals,
}

impl Lock {
    pub const fn new() -> Lock {
        Lock(AtomicU32::new(0))
    }

    #[inline(always)]
    pub fn try_hold(&'static self) -> Option<Held> {
        let (process, signals) = (thread::process_id(), BlockedSignals::new());
        let taken =
            self.0.fetch_update(Acquire, Relaxed, |old| (old != process).then_some(process));
        taken.ok().map(|_| Held { lock: self, process, _signals: signals })
    }

    pub fn hold(&'static self) -> Held {
        loop {
            match self.try_hold() {
                Some(held) => return held,
                None => thread::pause_briefly(),
            }
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.lock.0.store(0, Release);
    }
}
