//! The code that instrumented programs carry. Each feature becomes an object of its own.
//!
//! It is a guest: it never panics, allocates, changes `errno` or keeps a descriptor, and it needs
//! no load-time relocation but those of its constructors and of a few weak symbols.
#![no_std]
#![allow(unsafe_code)]
// An object that holds one feature leaves the helpers of the others unused.
#![cfg_attr(not(feature = "default"), allow(unused))]

#[cfg_attr(target_arch = "x86_64", path = "x86_64/mod.rs")]
mod cpu;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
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
