//! Stands in for a system that lets no process change its own code.
//!
//! There are two ways to patch. `PR_SET_MDWE` closes the one through `mprotect`, but not a write to
//! `/proc/self/mem`. seccomp cannot see paths, so the filter refuses what such a patch looks like:
//! a `pwrite` of one byte.
#![expect(unsafe_code, reason = "the restrictions are set between fork and exec")]

use std::io;
use std::mem::offset_of;
use std::os::unix::process::CommandExt;
use std::process::Command;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_ulong, seccomp_data, sock_filter};

const FILTER: [sock_filter; 6] = [
    load(offset_of!(seccomp_data, nr)),
    skip_unless(libc::SYS_pwrite64 as u32, 3),
    // The low half of the third argument, the length.
    load(offset_of!(seccomp_data, args) + 2 * size_of::<u64>()),
    skip_unless(1, 1),
    answer(libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
    answer(libc::SECCOMP_RET_ALLOW),
];

pub fn forbid_patching(command: &mut Command) {
    // SAFETY: `restrict` only makes system calls, which is allowed between fork and exec.
    unsafe { command.pre_exec(restrict) };
}

fn restrict() -> io::Result<()> {
    let mut filter = FILTER;
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    let requests = [
        (libc::PR_SET_MDWE, libc::PR_MDWE_REFUSE_EXEC_GAIN.into(), 0),
        (libc::PR_SET_NO_NEW_PRIVS, 1, 0),
        (
            libc::PR_SET_SECCOMP,
            c_ulong::from(libc::SECCOMP_MODE_FILTER),
            &raw const program as c_ulong,
        ),
    ];
    for (option, first, second) in requests {
        // SAFETY: the only pointer among the arguments is to `program`, which outlives the call.
        if unsafe { libc::prctl(option, first, second, 0_u64, 0_u64) } != 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

const fn load(offset: usize) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 }
}

const fn skip_unless(value: u32, instructions: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | BPF_JEQ) as u16, jt: 0, jf: instructions, k: value }
}

const fn answer(action: u32) -> sock_filter {
    sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: action }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_to_patch_are_refused() {
        for patch in [
            "b = ctypes.create_string_buffer(1); \
             os.pwrite(os.open('/proc/self/mem', os.O_WRONLY), b'x', ctypes.addressof(b))",
            "mmap.mmap(-1, 1, prot=mmap.PROT_WRITE | mmap.PROT_EXEC)",
        ] {
            let mut python = Command::new("python3");
            python.args(["-c", &format!("import ctypes, mmap, os; {patch}")]);
            assert!(python.output().unwrap().status.success());
            forbid_patching(&mut python);
            let complaint = python.output().unwrap().stderr;
            assert!(String::from_utf8_lossy(&complaint).contains("PermissionError"));
        }
    }
}
