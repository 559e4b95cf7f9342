//! A safe view of LLVM IR for passes written in Rust, on LLVM's C API.
//!
//! Invariant: every handle borrows the [`Module`] that a pass was given, and nothing that a handle
//! can name is freed while that borrow lasts. Only functions that LLVM 19 has are called.
#![allow(unsafe_code)]

mod attribute;
mod block;
mod builder;
mod debug;
mod function;
mod instruction;
mod module;
mod plugin;
mod shim;
mod types;
mod value;

pub use attribute::Attribute;
pub use block::Block;
pub use builder::Builder;
pub use debug::{File, Location, Subprogram};
pub use function::Function;
pub use instruction::{Instruction, Opcode};
pub use module::Module;
pub use plugin::{Pass, PassError, Registry, Stage};
pub use types::Type;
pub use value::{Global, Linkage, Value};

/// Declares a copyable handle on something that a module owns.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name<'m> {
            pub(crate) raw: $raw,
            module: std::marker::PhantomData<&'m crate::Module>,
        }

        impl $name<'_> {
            /// `raw` must be null, or of this kind and owned by the borrowed module.
            pub(crate) fn maybe(raw: $raw) -> Option<Self> {
                (!raw.is_null()).then_some(Self { raw, module: std::marker::PhantomData })
            }

            #[allow(dead_code, reason = "LLVM always gives some kinds of handle as optional")]
            pub(crate) fn new(raw: $raw) -> Self {
                Self::maybe(raw).expect(concat!("LLVM gave no ", stringify!($name)))
            }
        }
    };
}
pub(crate) use handle;

/// Calls LLVM on live handles.
macro_rules! ffi {
    ($call:expr) => {
        // SAFETY: Each pointer comes from a handle of the kind that the function takes, and the
        // crate's invariant keeps it alive. Callers check any index or other precondition first.
        unsafe { $call }
    };
}
pub(crate) use ffi;

/// Reads a string that LLVM owns, through a function that also reports its length.
pub(crate) fn borrowed_bytes<'m, Length: Default + TryInto<usize>>(
    get: impl FnOnce(&mut Length) -> *const std::ffi::c_char,
) -> &'m [u8] {
    let mut length = Length::default();
    let start = get(&mut length);
    match length.try_into() {
        // SAFETY: LLVM gave `length` bytes at `start`, which the module keeps. Nothing here renames a value.
        Ok(length) if !start.is_null() => unsafe {
            std::slice::from_raw_parts(start.cast(), length)
        },
        _ => &[],
    }
}
