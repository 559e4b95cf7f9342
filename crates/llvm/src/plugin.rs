//! Makes Rust functions into passes that clang, `opt` and `rustc` can load.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use llvm_sys::prelude::LLVMModuleRef;

use crate::{Module, ffi, shim};

pub type PassError = Box<dyn std::error::Error + Send + Sync>;

pub struct Pass {
    /// What `opt -passes=` calls it.
    pub name: &'static str,
    pub stage: Stage,
    /// An error or a panic becomes an error of the compiler's.
    pub run: fn(&Module) -> Result<(), PassError>,
}

/// Where in the standard pipelines a pass runs without being named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Stage {
    OnRequest,
    PipelineStart,
    /// After inlining, before vectorisation.
    OptimizerEarly,
    OptimizerLast,
}

/// LLVM's `PassBuilder`, lent to the function that [`plugin!`](crate::plugin) defines.
#[repr(transparent)]
pub struct Registry(*mut c_void);

impl Registry {
    pub fn add(&self, pass: &'static Pass) {
        let data = std::ptr::from_ref(pass).cast();
        ffi!(shim::metabol_llvm_add_pass(
            self.0,
            pass.name.as_ptr(),
            pass.name.len(),
            pass.stage,
            run,
            data
        ));
    }
}

/// Makes this `cdylib` a plugin that holds the given slices of [`Pass`]es.
#[macro_export]
macro_rules! plugin {
    ($($passes:expr),+ $(,)?) => {
        #[unsafe(no_mangle)]
        extern "C" fn metabol_register_passes(registry: $crate::Registry) {
            $($passes.iter().for_each(|pass| registry.add(pass));)+
        }
    };
}

unsafe extern "C" fn run(pass: *const c_void, module: LLVMModuleRef) {
    // SAFETY: `Registry::add` made the pointer from a static reference.
    let pass = unsafe { &*pass.cast::<Pass>() };
    // SAFETY: The pass manager lends the module to this thread until this function returns.
    let module = unsafe { Module::borrow(module) };
    let message = match catch_unwind(AssertUnwindSafe(|| (pass.run)(&module))) {
        Ok(Ok(())) => return,
        Ok(Err(error)) => format!("{}: {error:#}", pass.name),
        Err(_) => format!("{}: the pass failed on an internal error", pass.name),
    };
    ffi!(shim::metabol_llvm_emit_error(module.raw, message.as_ptr(), message.len()));
}
