//! What the launcher tells the pass.
//!
//! Settings travel as JSON in one environment variable, which reaches the plugin alike in clang,
//! `opt`, `rustc` and `swiftc`. Without the variable, the pass runs with the defaults.

pub mod flags;
pub mod paths;

use std::path::PathBuf;

pub use metabol_map::Record;
use serde::{Deserialize, Serialize};

pub const VARIABLE: &str = "METABOL_PASS";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub granularity: Granularity,
    pub probe: ProbeStyle,
    pub record: Record,
    /// Call the program's `metabol_first_hit` on each site's first hit.
    pub callback: bool,
    pub allowlists: Vec<PathBuf>,
    pub ignorelists: Vec<PathBuf>,
    pub baseline: Option<PathBuf>,
    /// The folder that the map's paths start from. By default, the nearest one above the source
    /// file that holds `metabol.toml` or `.git`, or else the one where the compiler runs.
    pub root: Option<PathBuf>,
    /// The `metabol.toml` behind these settings, on which every object depends.
    #[serde(skip)]
    pub config: Option<PathBuf>,
    /// Folders of code that is not the project's, beside `/usr/include`, `/usr/local/include` and
    /// `/usr/lib`: the toolchain, the sysroot and each `-isystem`.
    pub system_folders: Vec<PathBuf>,
    /// A file that lists, with NUL between them, the real folders of packages that are not watched.
    pub dependencies: Option<PathBuf>,
    /// Each `-ffile-prefix-map` or `-fdebug-prefix-map`, as the real prefix and its replacement.
    pub prefix_maps: Vec<(PathBuf, PathBuf)>,
    /// The options that bear on parsing, for the map.
    pub parse_flags: Vec<String>,
    /// The compiler goes straight on to machine code: there is no LTO, and no bitcode is written.
    pub is_final: bool,
    /// The compiler tracks lines only for the pass, which can save it the work of carrying them on.
    pub drop_lines: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Granularity {
    #[default]
    Block,
    Function,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProbeStyle {
    #[default]
    Static,
    Erasing,
}

impl Settings {
    pub fn from_environment() -> serde_json::Result<Self> {
        std::env::var_os(VARIABLE)
            .map_or(Ok(Self::default()), |json| serde_json::from_slice(json.as_encoded_bytes()))
    }

    /// The value for [`VARIABLE`]. It fails if a path is not UTF-8.
    pub fn to_json(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }
}
