//! What is particular to Linux and ELF.
//!
//! System calls are made directly: `errno` stays as it was, and nothing runs that the program or a
//! sanitizer may have put in place of the C library's functions.

#[macro_use]
pub mod loader;
pub mod file;
pub mod memory;
#[cfg(feature = "preinit")]
mod preinit;
pub mod process;
pub mod thread;

use crate::cpu;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(pub u32);

impl Errno {
    pub const NONE: Errno = Errno(0);
    pub const MISSING: Errno = Errno(2);
    pub const NO_PROCESS: Errno = Errno(3);
    pub const TOO_LARGE: Errno = Errno(27);
    pub const OVER_QUOTA: Errno = Errno(122);
}

/// # Safety
/// The arguments must suit the call.
#[inline(always)]
unsafe fn call<const N: usize>(number: usize, arguments: [usize; N]) -> Result<usize, Errno> {
    // SAFETY: passed on to the caller.
    let result = unsafe { cpu::syscall(number, arguments) };
    usize::try_from(result).map_err(|_| Errno(-result as u32))
}
