//! Finds a table's row in the source, as line tables cover only code.

use std::sync::OnceLock;

use bstr::ByteSlice;
use metabol_map::SymbolHash;
use metabol_sources::{Source, State};
use metabol_verdict::Place;
use rustc_hash::FxHashMap;

type Mentions = FxHashMap<SymbolHash, Vec<u32>>;

pub(crate) struct RowFinder<'a> {
    sources: &'a [Source],
    /// For each file, the lines on which each name stands other than in a call or a prototype.
    mentions: Vec<OnceLock<Mentions>>,
}

impl<'a> RowFinder<'a> {
    pub fn new(sources: &'a [Source]) -> Self {
        RowFinder { sources, mentions: sources.iter().map(|_| OnceLock::new()).collect() }
    }

    /// The first mention of the function after one of the table. Both are symbols.
    pub fn find(&self, file: u32, table: &str, function: &str) -> Option<Place> {
        if self.sources[file as usize].state == State::Missing {
            return None;
        }
        let read = || {
            self.sources[file as usize]
                .read()
                .ok()
                .flatten()
                .map(|text| mentions(&text))
                .unwrap_or_default()
        };
        let mentions = self.mentions[file as usize].get_or_init(read);
        let lines = |symbol: &str| {
            let name = metabol_names::demangle(symbol).qualified;
            // A function's static variable is `function.variable` in C, with a number if there are two.
            let last = name
                .rsplit([':', '.'])
                .find(|part| !part.starts_with(|c: char| c.is_ascii_digit()))?;
            mentions.get(&SymbolHash::of(last.as_bytes()))
        };
        let (rows, start) = (lines(function)?, lines(table).map_or(0, |lines| lines[0]));
        let line = *rows.iter().find(|&&line| line >= start)?;
        Some(Place { file, line })
    }
}

fn mentions(text: &[u8]) -> Mentions {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut mentions = Mentions::default();
    for (line, number) in text.lines().zip(1..) {
        if [&b"**"[..], b"* ", b"//"]
            .iter()
            .any(|comment| line.trim_ascii_start().starts_with(comment))
        {
            continue;
        }
        let mut rest = line;
        while let Some(start) = rest.iter().position(is_word) {
            let length = rest[start..].iter().take_while(|byte| is_word(byte)).count();
            let word = &rest[start..start + length];
            rest = &rest[start + length..];
            if !rest.trim_ascii_start().starts_with(b"(") {
                mentions.entry(SymbolHash::of(word)).or_default().push(number);
            }
        }
    }
    mentions
}
