//! The patterns of a special-case list, each with its place in the list: the last match wins.

use std::path::Path;

use metabol_names::Name;
use regex_lite::Regex;
use rustc_hash::FxHashMap;

use crate::glob::Glob;

#[derive(Clone, Copy)]
pub enum Syntax {
    Glob,
    /// Version 1 of the format: regular expressions in which `*` stands for `.*`.
    Regex,
}

#[derive(Debug)]
pub enum Pattern {
    Exact(String),
    Glob(Glob),
    Regex(Regex),
}

/// The entries of one prefix.
#[derive(Debug, Default)]
pub struct Rules {
    pub listed: Patterns,
    /// Entries marked `=sanitize`, which take back earlier ones.
    pub excepted: Patterns,
}

#[derive(Debug, Default)]
pub struct Patterns {
    exact: FxHashMap<String, usize>,
    inexact: Vec<(Pattern, usize)>,
    /// No symbol holds `::`, so patterns that do are tried on demangled names as well.
    scoped: Vec<(Pattern, usize)>,
}

impl Pattern {
    pub fn new(text: &str, syntax: Syntax) -> Result<Self, String> {
        match syntax {
            _ if text.is_empty() => Err("the pattern is empty".into()),
            Syntax::Glob if !text.contains(['*', '?', '[', '{', '\\']) => {
                Ok(Self::Exact(text.into()))
            }
            Syntax::Regex if text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_') => {
                Ok(Self::Exact(text.into()))
            }
            Syntax::Glob => {
                Glob::new(text).map(Self::Glob).map_err(|why| format!("bad glob `{text}`: {why}"))
            }
            Syntax::Regex => Regex::new(&format!("^({})$", text.replace('*', ".*")))
                .map(Self::Regex)
                .map_err(|why| format!("bad regular expression `{text}`: {why}")),
        }
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact(exact) => exact == text,
            Self::Glob(glob) => glob.matches(text.as_bytes()),
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

impl Rules {
    /// Whether a match, which `last` finds, is listed and not taken back later.
    pub fn holds(&self, last: impl Fn(&Patterns) -> Option<usize>) -> bool {
        last(&self.listed).is_some_and(|listed| Some(listed) > last(&self.excepted))
    }
}

impl Patterns {
    pub fn insert(&mut self, text: &str, pattern: Pattern, place: usize) {
        match pattern {
            _ if text.contains("::") => self.scoped.push((pattern, place)),
            Pattern::Exact(exact) => drop(self.exact.insert(exact, place)),
            _ => self.inexact.push((pattern, place)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.exact.is_empty() && self.inexact.is_empty() && self.scoped.is_empty()
    }

    pub fn last_for_file(&self, spellings: &[&Path]) -> Option<usize> {
        let last = |path: &&Path| {
            let path = path.to_string_lossy();
            self.last(&path).max(path.strip_prefix("./").and_then(|path| self.last(path)))
        };
        spellings.iter().filter_map(last).max()
    }

    pub fn last_for_function<'a>(
        &self,
        symbol: &str,
        name: impl Fn() -> &'a Name,
    ) -> Option<usize> {
        let by_symbol = self.last(symbol.trim_start_matches('\x01'));
        if self.scoped.is_empty() {
            return by_symbol;
        }
        by_symbol.max(last(&self.scoped, &name().qualified)).max(last(&self.scoped, &name().full))
    }

    fn last(&self, text: &str) -> Option<usize> {
        self.exact.get(text).copied().max(last(&self.inexact, text)).max(last(&self.scoped, text))
    }
}

fn last(patterns: &[(Pattern, usize)], text: &str) -> Option<usize> {
    patterns.iter().rfind(|(pattern, _)| pattern.matches(text)).map(|&(_, place)| place)
}
