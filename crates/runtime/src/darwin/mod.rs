//! What is particular to iOS, macOS and Mach-O.
//!
//! Apple keeps system calls private, so all goes through public functions of libSystem. Each call
//! puts `errno` back.

#[macro_use]
pub mod loader;
pub mod file;
pub mod memory;
pub mod process;
pub mod thread;

unsafe extern "C" {
    safe fn __error() -> *mut u32;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(pub u32);

impl Errno {
    pub const NONE: Errno = Errno(0);
    pub const MISSING: Errno = Errno(2);
    pub const NO_MEMORY: Errno = Errno(12);
    pub const TOO_LARGE: Errno = Errno(27);
    pub const OVER_QUOTA: Errno = Errno(69);
}

/// Runs a function that fails by returning -1.
fn call<T: PartialEq + From<i8>>(function: impl FnOnce() -> T) -> Result<T, Errno> {
    thread::keeping_errno(|| match function() {
        // SAFETY: it is the address of this thread's variable.
        result if result == T::from(-1) => Err(Errno(unsafe { *__error() })),
        result => Ok(result),
    })
}
