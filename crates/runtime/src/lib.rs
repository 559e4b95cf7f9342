//! The code that instrumented programs carry. On Linux, each feature becomes an object of its own.
//!
//! It is a guest: it never panics, allocates, changes `errno` or keeps a descriptor, and it needs
//! no load-time relocation but those of its constructors and of a few weak symbols.
#![no_std]
#![allow(unsafe_code)]
// An object that holds one feature leaves the helpers of the others unused.
#![cfg_attr(not(feature = "default"), allow(unused))]

// The build names the system and the processor, as rustc's own target may be only the host.
#[cfg_attr(not(any(darwin, aarch64)), path = "x86_64/mod.rs")]
#[cfg_attr(all(aarch64, not(darwin)), path = "aarch64/mod.rs")]
#[cfg_attr(darwin, path = "darwin/cpu.rs")]
mod cpu;
#[cfg_attr(not(darwin), path = "linux/mod.rs")]
#[cfg_attr(darwin, path = "darwin/mod.rs")]
#[macro_use]
mod os;

#[cfg(feature = "api")]
mod api;
#[cfg(feature = "count")]
mod count;
#[cfg(feature = "erase")]
mod erase;
mod failure;
mod folder;
mod image;
mod lock;
#[cfg(feature = "notify")]
mod notify;
#[cfg(feature = "order")]
mod order;
#[cfg(feature = "api")]
mod snapshot;
#[cfg(feature = "start")]
mod start;
mod store;
mod text;

#[cfg(not(test))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cpu::trap()
}
