//! What is particular to AArch64 Linux.
//!
//! The host's rustc may compile this for another processor, on the way to LLVM IR. So all assembly
//! is whole functions: `asm!` would check its operands against the host's registers.

#[cfg(feature = "count")]
pub mod lane;

/// The largest page that a system may use.
pub const PAGE: usize = 64 << 10;

/// Numbers and layouts in which Linux differs between processors.
pub mod linux {
    pub const GETCWD: usize = 17;
    pub const IOCTL: usize = 29;
    pub const FLOCK: usize = 32;
    pub const MKDIRAT: usize = 34;
    pub const UNLINKAT: usize = 35;
    pub const RENAMEAT: usize = 38;
    pub const FTRUNCATE: usize = 46;
    pub const FALLOCATE: usize = 47;
    pub const FCHMOD: usize = 52;
    pub const FCHMODAT: usize = 53;
    pub const OPENAT: usize = 56;
    pub const CLOSE: usize = 57;
    pub const WRITE: usize = 64;
    pub const READ_AT: usize = 67;
    pub const FSTATAT: usize = 79;
    pub const NANOSLEEP: usize = 101;
    pub const CLOCK_GETTIME: usize = 113;
    pub const KILL: usize = 129;
    pub const TGKILL: usize = 131;
    pub const SIGPROCMASK: usize = 135;
    pub const UNAME: usize = 160;
    pub const GETRLIMIT: usize = 163;
    pub const GETPID: usize = 172;
    pub const GETEUID: usize = 175;
    pub const GETTID: usize = 178;
    pub const MUNMAP: usize = 215;
    pub const MREMAP: usize = 216;
    pub const MMAP: usize = 222;
    pub const MPROTECT: usize = 226;
    pub const MADVISE: usize = 233;
    pub const GETRANDOM: usize = 278;

    pub const O_DIRECTORY: usize = 0o40_000;
    pub const O_NOFOLLOW: usize = 0o100_000;

    #[repr(C)]
    pub struct Status {
        _device_and_inode: [u64; 2],
        pub mode: u32,
        pub links: u32,
        pub owner: u32,
        _group: u32,
        _special_and_padding: [u64; 2],
        pub size: u64,
        _rest: [u64; 9],
    }
}

// A link keeps BTI, PAC and GCS only if every object claims them.
core::arch::global_asm!(
    ".pushsection .note.gnu.property,\"a\",%note",
    ".balign 8",
    ".long 4, 16, 5",
    ".asciz \"GNU\"",
    ".long 0xc0000000, 4, 7, 0",
    ".popsection",
);

/// Defines a local function, once however often it is asked for. A linker's veneer may reach it by
/// an indirect branch, so it starts with a landing pad.
macro_rules! routine {
    ($name:expr, $($line:expr),+ $(,)?) => {
        core::arch::global_asm!(
            concat!(".ifndef ", $name),
            concat!(".pushsection .text.", $name, ",\"ax\",%progbits"),
            ".balign 4",
            concat!(".type ", $name, ",%function"),
            concat!($name, ": bti c"),
            $($line,)+
            "ret",
            ".popsection",
            ".endif",
        );
    };
}

routine!("__metabol_syscall", "mov x8, x6", "svc 0");
routine!("__metabol_trap", "brk 1");

unsafe extern "C" {
    fn __metabol_syscall(_: Word, _: Word, _: Word, _: Word, _: Word, _: Word, _: usize) -> isize;
    safe fn __metabol_trap() -> !;
}

/// An argument that a call does not take costs no instruction.
type Word = core::mem::MaybeUninit<usize>;

/// # Safety
/// The arguments must suit the call.
#[inline(always)]
pub unsafe fn syscall<const N: usize>(number: usize, arguments: [usize; N]) -> isize {
    let at = |index: usize| if index < N { Word::new(arguments[index]) } else { Word::uninit() };
    // SAFETY: the kernel changes only the result's register, and the caller answers for memory.
    unsafe { __metabol_syscall(at(0), at(1), at(2), at(3), at(4), at(5), number) }
}

pub fn trap() -> ! {
    __metabol_trap()
}

/// What these instructions leave in `x0`.
macro_rules! address {
    ($symbol:literal, $($line:expr),+) => {{
        mod code {
            crate::cpu::routine!(concat!("__metabol_address_of_", $symbol), $($line),+);
        }
        unsafe extern "C" {
            #[link_name = concat!("__metabol_address_of_", $symbol)]
            safe fn address() -> usize;
        }
        address()
    }};
}

/// The address of a symbol of this image, as a `usize`. It needs no relocation at load.
macro_rules! local_address {
    ($symbol:literal) => {
        crate::cpu::address!(
            $symbol,
            concat!(".hidden ", $symbol),
            concat!("adrp x0, ", $symbol),
            concat!("add x0, x0, :lo12:", $symbol)
        )
    };
}

/// The address of a symbol as a `usize`, or 0 if nothing defines it.
macro_rules! weak_address {
    ($symbol:literal) => {
        crate::cpu::address!(
            $symbol,
            concat!(".weak ", $symbol),
            concat!("adrp x0, :got:", $symbol),
            concat!("ldr x0, [x0, :got_lo12:", $symbol, "]")
        )
    };
}

pub(crate) use {address, local_address, routine, weak_address};
