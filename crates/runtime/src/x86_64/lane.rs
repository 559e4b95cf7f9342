//! The thread-local distance from the cells section to the thread's lane.

use core::arch::{asm, global_asm};

global_asm!(
    ".pushsection .tbss,\"awT\",@nobits",
    ".balign 8",
    ".globl __metabol_lane",
    ".hidden __metabol_lane",
    ".type __metabol_lane,@object",
    "__metabol_lane: .zero 8",
    ".size __metabol_lane, 8",
    ".popsection",
);

/// Returns the distance that the calling thread had.
pub fn replace(distance: isize) -> isize {
    let old;
    // SAFETY: it reads and writes this thread's variable, with the initial-exec sequence.
    unsafe {
        asm!(
            "mov {offset}, qword ptr [rip + __metabol_lane@GOTTPOFF]",
            "mov {old}, fs:[{offset}]",
            "mov fs:[{offset}], {distance}",
            offset = out(reg) _, old = out(reg) old, distance = in(reg) distance,
            options(nostack, preserves_flags),
        );
    }
    old
}
