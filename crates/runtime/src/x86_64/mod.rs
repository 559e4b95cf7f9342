//! What is particular to x86-64.

#[cfg(feature = "erase")]
pub mod erase;
#[cfg(feature = "count")]
pub mod lane;

use core::arch::asm;

/// The largest page that a system may use.
pub const PAGE: usize = 4096;

/// Numbers and layouts in which Linux differs between processors.
pub mod linux {
    pub const READ_AT: usize = 17;
    pub const WRITE: usize = 1;
    pub const CLOSE: usize = 3;
    pub const MMAP: usize = 9;
    pub const MPROTECT: usize = 10;
    pub const MUNMAP: usize = 11;
    pub const SIGPROCMASK: usize = 14;
    pub const IOCTL: usize = 16;
    pub const MREMAP: usize = 25;
    pub const MADVISE: usize = 28;
    pub const NANOSLEEP: usize = 35;
    pub const GETPID: usize = 39;
    pub const KILL: usize = 62;
    pub const UNAME: usize = 63;
    pub const FLOCK: usize = 73;
    pub const FTRUNCATE: usize = 77;
    pub const GETCWD: usize = 79;
    pub const FCHMOD: usize = 91;
    pub const GETRLIMIT: usize = 97;
    pub const GETEUID: usize = 107;
    pub const GETTID: usize = 186;
    pub const CLOCK_GETTIME: usize = 228;
    pub const TGKILL: usize = 234;
    pub const OPENAT: usize = 257;
    pub const MKDIRAT: usize = 258;
    pub const FSTATAT: usize = 262;
    pub const UNLINKAT: usize = 263;
    pub const RENAMEAT: usize = 264;
    pub const FCHMODAT: usize = 268;
    pub const FALLOCATE: usize = 285;
    pub const GETRANDOM: usize = 318;

    pub const O_DIRECTORY: usize = 0o200_000;
    pub const O_NOFOLLOW: usize = 0o400_000;

    #[repr(C)]
    pub struct Status {
        _device_and_inode: [u64; 2],
        pub links: u64,
        pub mode: u32,
        pub owner: u32,
        _group_and_special: [u64; 2],
        pub size: u64,
        _rest: [u64; 11],
    }
}

/// # Safety
/// The arguments must suit the call.
#[inline(always)]
pub unsafe fn syscall<const N: usize>(number: usize, arguments: [usize; N]) -> isize {
    macro_rules! call {
        ($($register:tt $index:literal)*) => {{
            let result;
            asm!(
                "syscall", inlateout("rax") number => result, $(in($register) arguments[$index],)*
                lateout("rcx") _, lateout("r11") _, options(nostack),
            );
            result
        }};
    }
    // SAFETY: the kernel changes only the registers named, and the caller answers for memory.
    unsafe {
        match N {
            0 => call!(),
            1 => call!("rdi" 0),
            2 => call!("rdi" 0 "rsi" 1),
            3 => call!("rdi" 0 "rsi" 1 "rdx" 2),
            4 => call!("rdi" 0 "rsi" 1 "rdx" 2 "r10" 3),
            5 => call!("rdi" 0 "rsi" 1 "rdx" 2 "r10" 3 "r8" 4),
            _ => call!("rdi" 0 "rsi" 1 "rdx" 2 "r10" 3 "r8" 4 "r9" 5),
        }
    }
}

pub fn trap() -> ! {
    // SAFETY: it only stops the program.
    unsafe { asm!("ud2", options(noreturn)) }
}

/// The address of a symbol of this image, as a `usize`. It needs no relocation at load.
macro_rules! local_address {
    ($symbol:literal) => {{
        let address: usize;
        // SAFETY: it touches no memory.
        unsafe {
            core::arch::asm!(
                concat!(".hidden ", $symbol), concat!("lea {}, [rip + ", $symbol, "]"),
                out(reg) address, options(pure, nomem, nostack, preserves_flags),
            )
        };
        address
    }};
}

/// The address of a symbol as a `usize`, or 0 if nothing defines it.
macro_rules! weak_address {
    ($symbol:literal) => {{
        let address: usize;
        // SAFETY: it reads the symbol's entry in the global offset table.
        unsafe {
            core::arch::asm!(
                concat!(".weak ", $symbol), concat!("mov {}, [rip + ", $symbol, "@GOTPCREL]"),
                out(reg) address, options(pure, readonly, nostack, preserves_flags),
            )
        };
        address
    }};
}

pub(crate) use {local_address, weak_address};
