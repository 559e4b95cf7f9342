//! What the pass, the runtime and the readers of evidence agree on.
//!
//! The runtime links this crate into itself, so it is `no_std` and has no dependency.
#![no_std]

mod hash;
pub mod live;
pub mod mach_o;
pub mod packed;
pub mod unit;

pub use hash::{build_id, hash};

/// Each kind of file that holds evidence ends in this, unless the user named it.
pub const EXTENSION: &str = ".metabol";
/// Names the evidence folder.
pub const FOLDER_VARIABLE: &str = "METABOL_DIR";
/// Followed by the effective user id in decimal, this is the folder when nothing names another.
pub const DEFAULT_FOLDER_PREFIX: &str = "/var/tmp/metabol-";
/// `metabol.h` refers weakly to symbols that start with this, so that plain builds link. A weak
/// reference pulls nothing from the runtime's archive, so where the pass meets one it adds a
/// strong reference to this very name.
pub const API_PREFIX: &str = "__metabol_api_";
