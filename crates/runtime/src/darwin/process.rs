//! Facts about this process and its host.

use super::call;
use super::thread::keeping_errno;
use crate::text::Text;

unsafe extern "C" {
    fn getenv(name: usize) -> *const u8;
    safe fn issetugid() -> i32;
    safe fn geteuid() -> u32;
    fn access(path: *const u8, mode: i32) -> i32;
    fn confstr(name: i32, buffer: *mut u8, size: usize) -> usize;
    fn gethostname(buffer: *mut u8, size: usize) -> i32;
    safe fn time(also: Option<&mut i64>) -> i64;
    safe fn arc4random() -> u32;
}

/// libSystem has the environment ready before any other library starts.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Environment(u8);

impl Environment {
    pub fn current() -> Environment {
        Environment(0)
    }

    /// The value that follows `prefix`, which is `NAME=`, as a C string. An empty one counts as
    /// none, and a privileged program has none.
    pub fn value(self, prefix: &[u8]) -> Option<*const u8> {
        let mut name = Text::new();
        name.bytes(prefix.split_last()?.1);
        // SAFETY: a text ends in a zero byte, and the result is a C string or null.
        unsafe {
            let value = getenv(name.address());
            (*value.as_ref()? != 0 && issetugid() == 0).then_some(value)
        }
    }
}

/// Gives a sandboxed process a folder in its container, and returns false for any other.
pub fn push_sandbox_folder(folder: &mut Text) -> bool {
    const WRITABLE: i32 = 2;
    const USER_CACHE_FOLDER: i32 = 65538;
    // The system sets this for every app on iOS, and for sandboxed ones on macOS.
    if let Some(home) = Environment::current().value(b"CFFIXED_USER_HOME=") {
        // SAFETY: the value is a C string.
        unsafe { folder.c_string(home) }.bytes(b"/Library/Application Support/metabol");
        return true;
    }
    let mut path = [0; 1024];
    // SAFETY: the first call takes a C string, and the second writes one that fits.
    unsafe {
        let is_found = call(|| access(c"/var/tmp".as_ptr().cast(), WRITABLE)).is_err()
            && keeping_errno(|| confstr(USER_CACHE_FOLDER, path.as_mut_ptr(), path.len())) > 1;
        if is_found {
            folder.c_string(path.as_ptr()).bytes(b"/metabol");
        }
        is_found
    }
}

pub fn user() -> u32 {
    geteuid()
}

pub fn host_hash() -> u64 {
    let mut name = [0; 256];
    // SAFETY: it writes no more than that size.
    _ = call(|| unsafe { gethostname(name.as_mut_ptr(), name.len()) });
    metabol_abi::hash(&name)
}

/// Days since 1970-01-01, in UTC.
pub fn today() -> u32 {
    (time(None) / 86_400) as u32
}

/// Never 0.
pub fn random() -> u64 {
    keeping_errno(|| u64::from(arc4random()) << 32 | u64::from(arc4random()) | 1)
}
