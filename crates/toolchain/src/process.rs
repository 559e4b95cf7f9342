//! Makes the launcher's process stand for the compiler's.
#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};

/// Runs the command to its end. If the launcher is killed first, the command is told to stop.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call, which is allowed between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
            Ok(())
        });
    }
    command.status()
}

/// Ends as the compiler did: with its status, or by its signal.
pub fn mirror(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        let no_core = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the one pointer is to a live value, and the process is about to end.
        unsafe {
            // Our core file would replace the compiler's.
            libc::setrlimit(libc::RLIMIT_CORE, &no_core);
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}
