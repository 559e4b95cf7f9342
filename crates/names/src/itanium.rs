//! C++ symbols, as the Itanium ABI mangles them.

use cpp_demangle::{DemangleOptions, Symbol};

use crate::{Language, Name};

pub(crate) fn demangle(symbol: &str) -> Option<Name> {
    let parsed = Symbol::new(symbol).ok()?;
    let bare = DemangleOptions::new().no_params().no_return_type();
    let mut qualified = parsed.demangle_with_options(&bare).ok()?;
    // Qualifiers belong with the parameters, but the library keeps them on a local function.
    qualified.truncate(qualified.trim_end_matches(" const").len());
    let language = if is_lambda(&qualified) { Language::Closure } else { Language::Cpp };
    Some(Name { full: parsed.demangle().ok()?, qualified, language })
}

pub(crate) fn only_full(symbol: &str) -> Option<Name> {
    let full = Symbol::new(symbol).ok()?.demangle().ok()?;
    Some(Name { full, qualified: String::new(), language: Language::Cpp })
}

/// Clang calls a lambda's class `$_N` where no other unit can see it.
fn is_lambda(qualified: &str) -> bool {
    qualified.rsplit_once("::operator()").is_some_and(|(class, rest)| {
        let unnumbered = class.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let is_last = rest.is_empty() || rest.starts_with('<') && rest.ends_with('>');
        is_last && (unnumbered.ends_with("$_") || class.ends_with('}'))
    })
}

/// For a constructor or destructor, a name that its variants (`C1`, `C2`; `D0`, `D1`, `D2`) share
/// with each other and with nothing else. Other symbols are turned away cheaply.
pub fn structor(symbol: &str) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return None;
    }
    let bytes = symbol.as_bytes();
    let mut variants = (1..bytes.len())
        .filter(|&at| {
            matches!(bytes[..=at], [.., b'C' | b'D', b'0'..=b'2'] | [.., b'C', b'I', b'1' | b'2'])
        })
        .peekable();
    variants.peek()?;
    // The letters may also be part of an identifier. A variant's digit is the one that does not
    // show in the readable name.
    let readable = |bytes: &[u8]| Symbol::new(bytes).ok()?.demangle().ok();
    let name = readable(bytes);
    let with_digit = |at: usize, digit: u8| [&bytes[..at], &[digit], &bytes[at + 1..]].concat();
    let at = variants.find(|&at| {
        readable(&with_digit(at, if bytes[at] == b'1' { b'2' } else { b'1' })) == name
    })?;
    String::from_utf8(with_digit(at, b'*')).ok()
}
