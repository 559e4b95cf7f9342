//! Readable names for symbols, and the language that each comes from.
//!
//! Invariant: every symbol gets a name. One that cannot be demangled is its own.

mod itanium;
mod objc;
#[cfg(feature = "swift")]
mod swift;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub full: String,
    /// Without parameters or return type.
    pub qualified: String,
    pub language: Language,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Language {
    C,
    Cpp,
    ObjcMethod,
    /// A block, a C++ lambda or a Rust closure.
    Closure,
    Swift,
    Rust,
}

pub use itanium::structor;

const SWIFT_PREFIXES: [&str; 4] = ["$s", "$S", "$e", "_$s"];

pub fn demangle(symbol: &str) -> Name {
    read(symbol, itanium::demangle)
}

/// [`Name::full`] alone, which is quicker to get.
pub fn full_name(symbol: &str) -> String {
    read(symbol, itanium::only_full).full
}

fn read(symbol: &str, as_cpp: fn(&str) -> Option<Name>) -> Name {
    let symbol = symbol.strip_prefix('\x01').unwrap_or(symbol);
    if SWIFT_PREFIXES.iter().any(|prefix| symbol.starts_with(prefix)) {
        #[cfg(feature = "swift")]
        if let Some(name) = swift::demangle(symbol) {
            return name;
        }
        return Name::plain(symbol, Language::Swift);
    }
    objc::block(symbol)
        .or_else(|| objc::method(symbol))
        .or_else(|| rust(symbol))
        .or_else(|| {
            symbol
                .starts_with("_Z")
                .then(|| as_cpp(symbol).unwrap_or_else(|| Name::plain(symbol, Language::Cpp)))
        })
        .unwrap_or_else(|| Name::plain(symbol, Language::C))
}

impl Name {
    fn plain(name: &str, language: Language) -> Self {
        Name { full: name.to_owned(), qualified: name.to_owned(), language }
    }
}

impl Language {
    /// The word that stands for the language in reports.
    pub fn as_str(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Cpp => "c++",
            Language::ObjcMethod => "objective-c",
            Language::Closure => "closure",
            Language::Swift => "swift",
            Language::Rust => "rust",
        }
    }
}

/// What stays of a Rust symbol from build to build: its path, without hashes.
pub fn stable_rust_name(symbol: &str) -> Option<String> {
    rust(symbol).map(|name| name.full)
}

/// It is quick, as it does not demangle. The body of an `async fn` is a closure too.
pub fn is_rust_closure(symbol: &str) -> bool {
    symbol.starts_with("_RNC") || symbol.contains("closure$u7d$$u7d$17h")
}

fn rust(symbol: &str) -> Option<Name> {
    // Rust's legacy scheme is a part of C++'s. Only the hash at the end tells them apart.
    if !symbol.starts_with("_R") && !symbol.contains("17h") {
        return None;
    }
    let demangled = rustc_demangle::try_demangle(symbol).ok()?;
    let name = format!("{demangled:#}");
    // The `#` drops the hash, if it really is one.
    if !symbol.starts_with("_R") && demangled.to_string() == name {
        return None;
    }
    let last = name.rsplit("::").next().unwrap_or_default();
    let is_closure = last.trim_start_matches('{').starts_with("closure") && last.ends_with('}');
    Some(Name::plain(&name, if is_closure { Language::Closure } else { Language::Rust }))
}

#[cfg(test)]
mod tests;
