//! Why nothing is recorded.

use core::ffi::CStr;

use crate::os::Errno;
use crate::os::file::print_error;
use crate::os::process::Environment;
use crate::text::Text;

/// Two words, so that it travels in registers.
#[derive(Clone, Copy)]
pub struct Failure {
    cause: &'static u8,
    errno: Errno,
}

/// Numbers below 35 are the same on every system.
impl Errno {
    pub fn is_lack_of_space(self) -> bool {
        matches!(self.0, 12 | 27 | 28) || self == Errno::OVER_QUOTA
    }

    /// Words for the errors that a folder commonly has.
    fn meaning(self) -> &'static [u8] {
        match self.0 {
            1 | 13 | 30 => b", not writable",
            _ if self.is_lack_of_space() => b", no space",
            _ => b"",
        }
    }
}

impl Failure {
    pub fn new(cause: &'static CStr) -> Failure {
        Failure::of(cause)(Errno::NONE)
    }

    pub fn foreign() -> Failure {
        Failure::new(c"its files are damaged or foreign")
    }

    /// For a system call that failed.
    pub fn of(cause: &'static CStr) -> impl Fn(Errno) -> Failure {
        move |errno| Failure { cause: &cause.to_bytes_with_nul()[0], errno }
    }

    pub fn rules_out_other_names(self) -> bool {
        self.errno.is_lack_of_space()
    }

    /// Prints the failure if `METABOL_DEBUG` is set. No file of ours may be open, as it could have
    /// taken the number of a closed standard error.
    pub fn explain(self, folder: &Text, environment: Environment) {
        // SAFETY: the value is a C string, and not empty.
        if environment.value(b"METABOL_DEBUG=").is_none_or(|value| unsafe { *value } == b'0') {
            return;
        }
        let mut message = Text::new();
        message.bytes(b"metabol: nothing is recorded in ").bytes(folder.as_bytes()).bytes(b": ");
        // SAFETY: the cause is the start of a C string.
        unsafe { message.c_string(self.cause) };
        if self.errno != Errno::NONE {
            message.bytes(b" (errno ").decimal(self.errno.0).bytes(self.errno.meaning()).byte(b')');
        }
        print_error(message.byte(b'\n').as_bytes());
    }
}
