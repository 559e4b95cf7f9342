//! The entry through which erasing probes are counted, and the patch that erases one.

use core::arch::global_asm;
use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

use crate::erase::{REFUSED, note_hot};

/// The size of the call that a probe's return address follows.
pub const CALL_SIZE: usize = 5;

/// Hits by return address, modulo 256. Probes that share a counter only get hot sooner.
static HITS: [AtomicU8; 1 << 14] = [const { AtomicU8::new(0) }; _];

// The usual path keeps two registers in the red zone. The rare one saves all that a function may
// change, but for the vector registers: this object is checked to use none.
global_asm!(
    ".pushsection .text.__metabol_erase,\"ax\",@progbits",
    ".balign 64",
    ".globl __metabol_erase",
    ".hidden __metabol_erase",
    ".type __metabol_erase,@function",
    "__metabol_erase:",
    ".cfi_startproc",
    "cmpb $0, {refused}(%rip)",
    "jne 1f",
    "mov %rax, -8(%rsp)",
    "mov %rcx, -16(%rsp)",
    "movzwl (%rsp), %eax",
    "shr $2, %eax",
    "lea {hits}(%rip), %rcx",
    "incb (%rcx,%rax)",
    "mov -8(%rsp), %rax",
    "mov -16(%rsp), %rcx",
    "jz 2f",
    "1: ret",
    "2: push %rbp",
    ".cfi_def_cfa_offset 16",
    ".cfi_offset %rbp, -16",
    "mov %rsp, %rbp",
    ".cfi_def_cfa_register %rbp",
    ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
    "push %\\register",
    ".endr",
    "and $-16, %rsp",
    "mov 8(%rbp), %rdi",
    "call {note_hot}",
    "lea -72(%rbp), %rsp",
    ".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp",
    "pop %\\register",
    ".endr",
    ".cfi_def_cfa %rsp, 8",
    ".cfi_restore %rbp",
    "ret",
    ".cfi_endproc",
    ".size __metabol_erase, . - __metabol_erase",
    ".popsection",
    refused = sym REFUSED,
    hits = sym HITS,
    note_hot = sym note_hot,
    options(att_syntax),
);

/// Turns a call into a comparison of the same length. Only one byte changes, so a thread that is
/// running the instruction sees one or the other, and either is right.
pub fn disarm(opcode: &AtomicU8) {
    const CALL: u8 = 0xe8;
    const TEST_EAX: u8 = 0xa9;
    if opcode.load(Relaxed) == CALL {
        opcode.store(TEST_EAX, Relaxed);
    }
}
