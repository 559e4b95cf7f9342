//! What is particular to Linux and ELF.
//!
//! System calls are made directly: `errno` stays as it was, and nothing runs that the program or a
//! sanitizer may have put in place of the C library's functions.

#[macro_use]
pub mod elf;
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

    pub fn is_lack_of_space(self) -> bool {
        matches!(self.0, 12 | 27 | 28 | 122)
    }

    /// Words for the errors that a folder commonly has.
    pub fn meaning(self) -> &'static [u8] {
        match self.0 {
            1 | 13 | 30 => b", not writable",
            _ if self.is_lack_of_space() => b", no space",
            _ => b"",
        }
    }
}

/// # Safety
/// The arguments must suit the call.
#[inline(always)]
unsafe fn call<const N: usize>(number: usize, arguments: [usize; N]) -> Result<usize, Errno> {
    // SAFETY: passed on to the caller.
    let result = unsafe { cpu::syscall(number, arguments) };
    usize::try_from(result).map_err(|_| Errno(-result as u32))
}
