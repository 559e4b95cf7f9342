//! Threads, processes and signals.

use core::mem::transmute;

use super::{Errno, call};
use crate::cpu::linux::*;
use crate::cpu::weak_address;

#[cfg(feature = "count")]
core::arch::global_asm!(
    ".pushsection .tbss,\"awT\",%nobits",
    ".balign 8",
    ".globl __metabol_lane",
    ".hidden __metabol_lane",
    ".type __metabol_lane,%object",
    "__metabol_lane: .zero 8",
    ".size __metabol_lane, 8",
    ".popsection",
);

pub fn process_id() -> u32 {
    // SAFETY: it touches no memory.
    unsafe { call(GETPID, []) }.unwrap_or(0) as u32
}

pub fn thread_id() -> u32 {
    // SAFETY: it touches no memory.
    unsafe { call(GETTID, []) }.unwrap_or(0) as u32
}

pub fn is_process_gone(process: u32) -> bool {
    // SAFETY: signal 0 is never sent.
    (unsafe { call(KILL, [process as usize, 0]) }) == Err(Errno::NO_PROCESS)
}

pub fn is_thread_gone(process: u32, thread: u32) -> bool {
    // SAFETY: signal 0 is never sent.
    (unsafe { call(TGKILL, [process as usize, thread as usize, 0]) }) == Err(Errno::NO_PROCESS)
}

/// Sleeps rather than yields, so that a thread of lower priority gets to run.
pub fn pause_briefly() {
    static TIME: [u64; 2] = [0, 20_000];
    // SAFETY: the kernel only reads the time.
    _ = unsafe { call(NANOSLEEP, [TIME.as_ptr() as usize, 0]) };
}

/// The calling thread takes no signal until this is dropped.
pub struct BlockedSignals(Option<u64>);

impl BlockedSignals {
    pub fn new() -> BlockedSignals {
        BlockedSignals(set_signal_mask(u64::MAX))
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        self.0.map(set_signal_mask);
    }
}

fn set_signal_mask(mask: u64) -> Option<u64> {
    const SET_MASK: usize = 2;
    let mut old = 0;
    // SAFETY: the kernel reads one mask and writes the other.
    unsafe { call(SIGPROCMASK, [SET_MASK, &raw const mask as usize, &raw mut old as usize, 8]) }
        .ok()
        .map(|_| old)
}

/// Runs `handler` in the child of each `fork`, until this image is unloaded.
pub fn after_fork(handler: extern "C" fn()) {
    type Register = extern "C" fn(usize, usize, extern "C" fn(), usize) -> i32;
    // `pthread_atfork` is a wrapper that only a strong reference would pull into the link.
    let (register, image) = (weak_address!("__register_atfork"), weak_address!("__dso_handle"));
    // SAFETY: that is the function's type.
    if let Some(register) = unsafe { transmute::<usize, Option<Register>>(register) } {
        register(0, 0, handler, image);
    }
}

/// Runs the program's own code, and puts `errno` back afterwards.
pub fn keeping_errno(run: impl FnOnce()) {
    let locate = weak_address!("__errno_location");
    // SAFETY: that is the function's type, and it gives the address of this thread's variable.
    unsafe {
        let errno = transmute::<usize, Option<extern "C" fn() -> *mut i32>>(locate).map(|it| it());
        let saved = errno.map(|errno| (errno, *errno));
        run();
        if let Some((errno, value)) = saved {
            *errno = value;
        }
    }
}
