//! Access to the thread-local distance from the cells section to the thread's lane.

// The ABI's descriptor sequence keeps every register but `x0`, `x1` and the link register. The
// initial-exec one would make `dlopen` fail for a library with large thread-local data.
super::routine!(
    "__metabol_replace_lane",
    "mov x2, x0",
    "mov x3, x30",
    "adrp x0, :tlsdesc:__metabol_lane",
    "ldr x1, [x0, :tlsdesc_lo12:__metabol_lane]",
    "add x0, x0, :tlsdesc_lo12:__metabol_lane",
    ".tlsdesccall __metabol_lane",
    "blr x1",
    "mov x30, x3",
    "mrs x1, tpidr_el0",
    "add x1, x1, x0",
    "ldr x0, [x1]",
    "str x2, [x1]",
);

unsafe extern "C" {
    /// Returns the distance that the calling thread had.
    #[link_name = "__metabol_replace_lane"]
    pub safe fn replace(distance: isize) -> isize;
}
