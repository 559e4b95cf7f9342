//! Access to the thread-local distance from the cells section to the thread's lane.

use core::arch::asm;

/// Returns the distance that the calling thread had.
pub fn replace(distance: isize) -> isize {
    let variable: *mut isize;
    // SAFETY: this is the ABI's descriptor sequence, which gives the calling thread's variable. The
    // initial-exec one would make `dlopen` fail for a library with large thread-local data.
    unsafe {
        asm!(
            "leaq __metabol_lane@TLSDESC(%rip), %rax",
            "call *__metabol_lane@TLSCALL(%rax)",
            "addq %fs:0, %rax",
            out("rax") variable,
            clobber_abi("C"),
            options(att_syntax),
        );
        variable.replace(distance)
    }
}
