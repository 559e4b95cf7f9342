//! Safe handles on libclang, which is loaded only when it is needed.
//!
//! Invariant: a handle borrows the [`Unit`] that owns its memory, and stays on the thread that
//! parsed it, where the library is loaded.

#![allow(unsafe_code, non_upper_case_globals)]

mod cursor;
mod unit;

use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::Arc;

use clang_sys::{CXString, SharedLibrary};
pub use cursor::{Cursor, Kind};
pub use unit::{Diagnostic, File, Location, ParseError, Position, Unit};

/// The loaded library. Any thread may parse with it.
#[derive(Clone)]
pub struct Clang(Arc<SharedLibrary>);

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot load libclang 19 or later. On Debian or Ubuntu, run `apt install libclang1-22`; \
     elsewhere, set LIBCLANG_PATH to its folder\n  {0}"
)]
pub struct LoadError(String);

impl Clang {
    pub fn load() -> Result<Self, LoadError> {
        // clang-sys panics on a path that ends in no name, such as `.`.
        let given = std::env::var_os("LIBCLANG_PATH").map(PathBuf::from);
        if given.is_some_and(|path| path.file_name().is_none()) {
            return Err(LoadError("LIBCLANG_PATH must end in the name of a folder or file".into()));
        }
        let library = clang_sys::load_manually().map_err(LoadError)?;
        if library.functions.clang_Cursor_getBinaryOpcode.is_none() {
            return Err(LoadError(format!("{} is too old", library.path().display())));
        }
        Ok(Clang(Arc::new(library)))
    }
}

/// Takes over a string that libclang returned.
fn bytes(string: CXString) -> Vec<u8> {
    // SAFETY: callers pass a string fresh from libclang, which is copied before it is freed.
    unsafe {
        let text = clang_sys::clang_getCString(string);
        let bytes =
            if text.is_null() { Vec::new() } else { CStr::from_ptr(text).to_bytes().into() };
        clang_sys::clang_disposeString(string);
        bytes
    }
}

fn text(string: CXString) -> String {
    String::from_utf8_lossy(&bytes(string)).into_owned()
}
