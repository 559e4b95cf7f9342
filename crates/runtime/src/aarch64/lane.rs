//! Access to the thread-local distance from the cells section to the thread's lane.

super::routine!(
    "__metabol_replace_lane",
    "adrp x1, :gottprel:__metabol_lane",
    "ldr x1, [x1, :gottprel_lo12:__metabol_lane]",
    "mrs x2, tpidr_el0",
    "ldr x3, [x2, x1]",
    "str x0, [x2, x1]",
    "mov x0, x3",
);

unsafe extern "C" {
    /// Returns the distance that the calling thread had.
    #[link_name = "__metabol_replace_lane"]
    pub safe fn replace(distance: isize) -> isize;
}
