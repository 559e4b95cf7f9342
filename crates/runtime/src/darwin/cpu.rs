//! All that differs between Apple's processors, as libSystem makes the system calls.

/// The largest page that a system may use.
pub const PAGE: usize = if cfg!(aarch64) { 16 << 10 } else { 4 << 10 };

pub fn trap() -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
