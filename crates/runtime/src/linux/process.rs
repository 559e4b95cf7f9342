//! Facts about this process and its host.

use core::mem::{MaybeUninit, transmute};

use super::call;
use crate::cpu::linux::*;
use crate::cpu::weak_address;

/// A list of `NAME=value` strings that ends in a null pointer, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Environment(*const *const u8);

impl Environment {
    pub fn current() -> Environment {
        let variable = weak_address!("__environ") as *const Environment;
        // SAFETY: that is the variable's type in the C library.
        unsafe { variable.as_ref() }.copied().unwrap_or(Environment(core::ptr::null()))
    }

    /// The value that follows `prefix`, as a C string. An empty one counts as none, and a
    /// privileged program has none.
    pub fn value(self, prefix: &[u8]) -> Option<*const u8> {
        let mut entry = self.0;
        let mut found = None;
        // SAFETY: the walk stops at the list's end, and each comparison at the string's.
        unsafe {
            while !entry.as_ref()?.is_null() {
                let text = *entry;
                if found.is_none()
                    && prefix.iter().enumerate().all(|(at, &byte)| *text.add(at) == byte)
                {
                    found = Some(text.add(prefix.len()));
                }
                entry = entry.add(1);
            }
            found.filter(|&value| *value != 0 && !is_privileged(entry.cast()))
        }
    }
}

/// Whether the program is set-uid or has gained rights in another way.
unsafe fn is_privileged(environment_end: *const usize) -> bool {
    const AT_SECURE: usize = 23;
    let lookup = weak_address!("__getauxval");
    // SAFETY: that is the function's type. Only a static program lacks it, and there the runtime
    // starts while the auxiliary vector still follows the environment, after a gap of zeros.
    unsafe {
        let lookup: Option<extern "C" fn(usize) -> usize> = transmute(lookup);
        if let Some(lookup) = lookup {
            return lookup(AT_SECURE) != 0;
        }
        let mut entry = environment_end;
        while *entry == 0 {
            entry = entry.add(1);
        }
        while *entry != 0 && *entry != AT_SECURE {
            entry = entry.add(2);
        }
        *entry == 0 || *entry.add(1) != 0
    }
}

pub fn user() -> u32 {
    // SAFETY: it touches no memory.
    unsafe { call(GETEUID, []) }.unwrap_or(0) as u32
}

pub fn host_hash() -> u64 {
    let mut names = MaybeUninit::<[[u8; 65]; 6]>::uninit();
    // SAFETY: the kernel fills every name, padded with zeros, when it succeeds.
    unsafe {
        call(UNAME, [names.as_mut_ptr() as usize])
            .map_or(0, |_| metabol_abi::hash(&names.assume_init_ref()[1]))
    }
}

/// Days since 1970-01-01, in UTC.
pub fn today() -> u32 {
    (clock()[0] / 86_400) as u32
}

/// Never 0. The clock and the stack's address serve where the kernel gives no random bytes.
pub fn random() -> u64 {
    const WITHOUT_WAIT: usize = 1;
    let [seconds, nanoseconds] = clock();
    let mut word = seconds << 32 ^ nanoseconds;
    word ^= (&raw const word as u64) << 16;
    // SAFETY: the kernel writes at most the eight bytes.
    _ = unsafe { call(GETRANDOM, [&raw mut word as usize, 8, WITHOUT_WAIT]) };
    word | 1
}

fn clock() -> [u64; 2] {
    let mut time = [0; 2];
    // SAFETY: the kernel writes the two words.
    _ = unsafe { call(CLOCK_GETTIME, [0, &raw mut time as usize]) };
    time
}
