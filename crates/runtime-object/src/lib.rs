//! The compiled runtime, ready for a link line.

/// A file's name and its bytes.
pub type LinkInput = (&'static str, &'static [u8]);

/// `metabol.h`.
pub const HEADER: &str = include_str!("../include/metabol.h");
/// `module.modulemap`, through which Swift imports the header.
pub const MODULE_MAP: &str = include_str!("../include/module.modulemap");

macro_rules! built {
    ($target:literal: $($name:literal),+) => {
        [$(($name, include_bytes!(concat!(env!("OUT_DIR"), "/", $target, "/", $name)))),+]
    };
}

static X86_64_LINUX: [LinkInput; 3] =
    built!("x86_64-unknown-linux-gnu": "metabol_preinit.o", "metabol_start.o", "libmetabol.a");
static AARCH64_LINUX: [LinkInput; 3] =
    built!("aarch64-unknown-linux-gnu": "metabol_preinit.o", "metabol_start.o", "libmetabol.a");
static ARM64_APPLE: [LinkInput; 1] = built!("arm64-apple-ios11": "metabol.s");
static X86_64_APPLE: [LinkInput; 1] = built!("x86_64-apple-macos10.13": "metabol.s");

/// What every executable and shared library for Linux must link, or `None` if the target has no
/// such runtime.
///
/// Objects go first on the link line, in order. Files that end in `.a` go last: they hold what only
/// some programs need.
pub fn link_inputs(target_triple: &str) -> Option<&'static [LinkInput]> {
    linux(target_triple).map(|files| &files[1..])
}

/// One more object for executables. It starts the runtime before the constructors of shared
/// libraries, which may call into the executable and exit. Linkers refuse it in a shared library.
pub fn executable_input(target_triple: &str) -> Option<LinkInput> {
    linux(target_triple).map(|files| files[0])
}

/// The whole runtime for one of Apple's systems, to be assembled for that very target.
pub fn apple_assembly(target_triple: &str) -> Option<&'static [u8]> {
    let [(_, text)] = match target_triple.split_once("-apple-")?.0 {
        "arm64" | "aarch64" => ARM64_APPLE,
        "x86_64" | "x86_64h" => X86_64_APPLE,
        _ => return None,
    };
    (!text.is_empty()).then_some(text)
}

fn linux(target_triple: &str) -> Option<&'static [LinkInput; 3]> {
    let files = match target_triple.split_once('-')? {
        // The x32 and ILP32 ABIs have narrow pointers.
        (_, system) if !system.contains("linux") || system.ends_with("32") => return None,
        ("x86_64", _) => &X86_64_LINUX,
        ("aarch64" | "arm64", _) => &AARCH64_LINUX,
        _ => return None,
    };
    (!files[0].1.is_empty()).then_some(files)
}
