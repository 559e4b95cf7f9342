//! Threads, processes and signals.

use super::{__error, call};

unsafe extern "C" {
    safe fn getpid() -> u32;
    safe fn usleep(microseconds: u32) -> i32;
    safe fn pthread_sigmask(how: i32, mask: &u32, old: &mut u32) -> i32;
}

pub fn process_id() -> u32 {
    getpid()
}

/// Sleeps rather than yields, so that a thread of lower priority gets to run.
pub fn pause_briefly() {
    _ = call(|| usleep(20));
}

/// The calling thread takes no signal until this is dropped.
pub struct BlockedSignals(u32);

impl BlockedSignals {
    pub fn new() -> BlockedSignals {
        BlockedSignals(set_signal_mask(u32::MAX))
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        set_signal_mask(self.0);
    }
}

fn set_signal_mask(mask: u32) -> u32 {
    const SET_MASK: i32 = 3;
    let mut old = 0;
    pthread_sigmask(SET_MASK, &mask, &mut old);
    old
}

/// Runs other code than the runtime's, and puts `errno` back afterwards.
pub fn keeping_errno<T>(run: impl FnOnce() -> T) -> T {
    let errno = __error();
    // SAFETY: it is the address of this thread's variable.
    unsafe {
        let (saved, result) = (*errno, run());
        *errno = saved;
        result
    }
}
