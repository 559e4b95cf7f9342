//! The build settings that make Xcode compile and link through the launcher.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};
use metabol_cache::Cache;
use metabol_settings::Settings;

use super::stand_ins::StandIns;
use crate::kit;

/// The text of an `.xcconfig` file. `options` and `settings` are as for a [`super::Build`].
pub fn xcconfig(options: &[OsString], settings: &Settings) -> Result<String> {
    let cache = Cache::open()?;
    crate::check_options(settings)?;
    let [c, cxx] = StandIns::prepare(&cache, options, settings.config.as_deref())?.drivers();
    let include = kit::include_folder(&cache)?;
    let (c, cxx, include) = (literal(&c)?, literal(&cxx)?, literal(&include)?);
    Ok(format!(
        "// Written by `metabol xcconfig`. Its paths are this machine's, so do not commit it.
CC = {c}
CXX = {cxx}
CPLUSPLUS = {cxx}
LD = {c}
LDPLUSPLUS = {cxx}

// For `import Metabol` in Swift.
SWIFT_INCLUDE_PATHS = $(inherited) \"{include}\"

// These need Apple's own clang.
COMPILER_INDEX_STORE_ENABLE = NO
CLANG_ENABLE_EXPLICIT_MODULES = NO
SDK_STAT_CACHE_ENABLE = NO
"
    ))
}

/// The format has no escapes.
fn literal(path: &Path) -> Result<&str> {
    let is_literal = |text: &&str| !text.contains(['$', '"', '\\', '\n']) && !text.contains("//");
    path.to_str().filter(is_literal).with_context(|| {
        format!("an xcconfig file cannot name {}; set $METABOL_CACHE", path.display())
    })
}
