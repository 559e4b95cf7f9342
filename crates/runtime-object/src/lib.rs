//! The compiled runtime, ready for a link line.

/// A file's name and its bytes.
pub type LinkInput = (&'static str, &'static [u8]);

/// `metabol.h`.
pub const HEADER: &str = include_str!("../include/metabol.h");

macro_rules! built {
    ($name:literal) => {
        ($name, include_bytes!(concat!(env!("OUT_DIR"), "/", $name)))
    };
}

/// What every executable and shared library must link, or `None` if the target has no runtime.
///
/// Objects go first on the link line, in order. Files that end in `.a` go last: they hold what only
/// some programs need.
pub fn link_inputs(target_triple: &str) -> Option<&'static [LinkInput]> {
    static INPUTS: [LinkInput; 2] = [built!("metabol_start.o"), built!("libmetabol.a")];
    is_supported(target_triple).then_some(&INPUTS)
}

/// One more object for executables. It starts the runtime before the constructors of shared
/// libraries, which may call into the executable and exit. Linkers refuse it in a shared library.
pub fn executable_input(target_triple: &str) -> Option<LinkInput> {
    static INPUT: LinkInput = built!("metabol_preinit.o");
    is_supported(target_triple).then_some(INPUT)
}

fn is_supported(target_triple: &str) -> bool {
    target_triple.starts_with("x86_64-")
        && target_triple.contains("-linux")
        && !target_triple.ends_with("x32")
}
