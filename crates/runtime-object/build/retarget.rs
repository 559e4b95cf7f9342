//! Compiles the host's LLVM IR for another target, so that no other Rust target need be installed.
//!
//! Invariant: host and target are little endian with 64-bit pointers and lay data out alike, and
//! only integers and pointers cross the runtime's boundary. So the IR means the same on both.

use std::fs;
use std::path::Path;
use std::process::Command;

/// The first that runs is used. Its LLVM must be able to read the IR of rustc's.
const COMPILERS: [&str; 3] = ["clang-23", "clang-22", "clang"];

const HOST_LINES: [&str; 5] = [
    "target datalayout",
    "target triple",
    "module asm \".intel_syntax",
    "module asm \".att_syntax",
    // These ask for the host's hardening notes.
    "!llvm.module.flags",
];
/// Code that is optimised for size calls `memcpy`, which a program or a sanitizer may replace.
const DROPPED_ATTRIBUTES: [&str; 6] =
    ["\"target-cpu", "\"target-features", "\"frame-pointer", "nonlazybind", "minsize", "optsize"];

const APPLE_ATTRIBUTES: &str = r#""frame-pointer"="non-leaf""#;
const LINUX_ATTRIBUTES: &str = r#""branch-target-enforcement" "sign-return-address"="non-leaf""#;

/// Writes assembly for Apple's systems, and otherwise an object.
pub fn compile(ir: &Path, target: &str, is_apple: bool, output: &Path) -> Result<(), String> {
    let attributes = if is_apple { APPLE_ATTRIBUTES } else { LINUX_ATTRIBUTES };
    rewrite(ir, |line| match line.strip_suffix(" }") {
        _ if HOST_LINES.iter().any(|start| line.starts_with(start)) => None,
        Some(group) if line.starts_with("attributes #") => {
            let is_portable =
                |word: &&str| !DROPPED_ATTRIBUTES.iter().any(|it| word.starts_with(it));
            let kept: Vec<_> = group.split(' ').filter(is_portable).collect();
            Some(format!("{} {attributes} }}", kept.join(" ")))
        }
        _ => Some(line.into()),
    })?;

    let runs = |name: &&str| Command::new(name).arg("--version").output().is_ok();
    let mut clang = Command::new(COMPILERS.into_iter().find(runs).ok_or("clang-22 is missing")?);
    clang.args(["-target", target, "-O2", "-fPIC", "-w", "-Xclang", "-disable-llvm-passes"]);
    clang.args(if is_apple { &["-S"][..] } else { &["-c", "-ffunction-sections"] });
    // Outlined atomics would need the compiler's own library.
    clang.arg("-mno-outline-atomics");
    crate::run(clang.arg(ir).arg("-o").arg(output))?;
    if !is_apple {
        return Ok(());
    }
    // The assembler then takes the platform from the user's target.
    let names_platform = |line: &str| {
        let directives = [".build_version", ".ios_version_min", ".macosx_version_min"];
        directives.iter().any(|it| line.trim().starts_with(it))
    };
    rewrite(output, |line| (!names_platform(line)).then(|| line.into()))
}

fn rewrite(file: &Path, edit: impl Fn(&str) -> Option<String>) -> Result<(), String> {
    let edited = fs::read_to_string(file)
        .map(|text| text.lines().filter_map(edit).map(|line| line + "\n").collect::<String>());
    edited.and_then(|text| fs::write(file, text)).map_err(|it| format!("{}: {it}", file.display()))
}
