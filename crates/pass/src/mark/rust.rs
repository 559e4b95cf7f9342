//! What is particular to modules from rustc.

use std::iter::successors;
use std::path::Path;

use bstr::ByteSlice;
use metabol_flow::{Dominators, Graph};
use metabol_llvm::{Module, Value};
use metabol_map::Line;

use super::sources::Sources;

/// Where toolchains say that the standard library's sources are.
const LIBRARY_PREFIXES: [&str; 3] = ["/rustc/", "/rust/deps/", "/usr/src/rustc-"];
/// A `core::panic::Location` is a pointer to its file, then a length, a line and a column.
const LOCATION_NUMBERS_BYTES: usize = 16;

pub fn made(module: &Module) -> bool {
    module.note(c"llvm.ident").is_some_and(|compiler| compiler.starts_with(b"rustc "))
}

pub fn is_standard_library(file: &Path) -> bool {
    let path = file.as_os_str().as_encoded_bytes();
    LIBRARY_PREFIXES.iter().any(|prefix| path.starts_with_str(prefix))
        || path.contains_str("/lib/rustlib/")
}

/// A shim adapts a function to a vtable or a pointer. It has the function's line, but direct calls
/// pass it by.
pub fn is_shim(symbol: &[u8]) -> bool {
    symbol.starts_with(b"_RNS") || symbol.contains_str(".shim$u7d$")
}

/// Whether a function that starts on this line can only run by a call. One whose line does not
/// spell it out is a `const fn` for all we know, or a tuple's constructor, which rustc builds in
/// place.
pub fn runs_only_when_called(symbol: &str, line: &[u8]) -> bool {
    let words: Vec<_> = line.fields_with(|c| !c.is_alphanumeric() && c != '_').collect();
    match words.iter().rposition(|&word| word == b"fn") {
        _ if metabol_names::is_rust_closure(symbol) => true,
        Some(at) => {
            !words[..at].iter().any(|&word| word == b"const" || word.starts_with(b"const_"))
        }
        None => line.trim_ascii_start().starts_with(b"#[derive("),
    }
}

/// An expression's own code has its first line, but follows that of its parts: all that stands at
/// `assert!(` is the panic. So a line also goes to the first block that ran a later one on the way.
pub fn share_opening_lines(lines: &mut [Vec<Line>], graph: &Graph, sources: &Sources<'_>) {
    let dominators = Dominators::new(graph);
    // For each block, the furthest line on every path to its end.
    let mut furthest: Vec<Option<Line>> = vec![None; lines.len()];
    for block in graph.reverse_postorder() {
        let is_code =
            |&line: &Line| sources.line_text(line).is_none_or(|text| text.trim_ascii() != b"}");
        let own = lines[block as usize].clone();
        for &line in &own {
            let has_passed = |&above: &u32| {
                furthest[above as usize].is_some_and(|last| last.file == line.file && last > line)
            };
            let above = successors(dominators.parent(block), |&above| dominators.parent(above));
            if let Some(first) = above.take_while(has_passed).last()
                && !lines[first as usize].contains(&line)
            {
                lines[first as usize].push(line);
            }
        }
        let inherited = dominators.parent(block).and_then(|parent| furthest[parent as usize]);
        furthest[block as usize] = own.into_iter().filter(is_code).max().max(inherited);
    }
}

/// Whether the constant is the place that a panic would report.
pub fn is_location(constant: Value<'_>) -> bool {
    let file = || constant.operand(0)?.as_global()?.initializer()?.as_bytes();
    let numbers = || constant.operand(1)?.as_bytes();
    constant.operand_count() == 2
        && numbers().is_some_and(|bytes| bytes.len() == LOCATION_NUMBERS_BYTES)
        && file().is_some_and(|name| name.strip_suffix(b"\0").unwrap_or(name).ends_with(b".rs"))
}
