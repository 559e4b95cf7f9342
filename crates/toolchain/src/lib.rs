//! Runs a compiler with the pass, and a linker with the runtime.
//!
//! Invariant: the user's arguments reach the compiler whole and in order, and its diagnostics and
//! exit status reach the user. Ours are only added around them.

mod bitcode;
mod ccache;
mod compile;
mod compiler;
mod driver_options;
mod guest;
mod invocation;
mod kit;
mod launch;
mod link;
mod parse_flags;
mod process;
mod response;
mod rust;
mod shim;
mod swift;
mod wrap;

pub use bitcode::{Encoding, Instrumented, Instrumenter};
pub use compile::check_options;
pub use launch::{DirectUse, direct_use, launch, sources};
pub use metabol_runtime_object::{HEADER, MODULE_MAP};
pub use wrap::{Build, chosen_compiler, xcconfig};
