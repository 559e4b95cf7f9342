//! Finds a table's row in the source, as line tables cover only code.

use std::collections::HashMap;
use std::sync::OnceLock;

use metabol_sources::{Source, State};
use metabol_verdict::Place;

pub(crate) struct RowFinder<'a> {
    sources: &'a [Source],
    /// For each file, the lines on which each name stands other than in a call or a prototype.
    mentions: Vec<OnceLock<HashMap<Vec<u8>, Vec<u32>>>>,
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
            mentions.get(last.as_bytes())
        };
        let (rows, start) = (lines(function)?, lines(table).map_or(0, |lines| lines[0]));
        let line = *rows.iter().find(|&&line| line >= start)?;
        Some(Place { file, line })
    }
}

fn mentions(text: &[u8]) -> HashMap<Vec<u8>, Vec<u32>> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut mentions: HashMap<Vec<u8>, Vec<u32>> = HashMap::new();
    for (line, number) in text.split(|&byte| byte == b'\n').zip(1..) {
        if [&b"**"[..], b"* ", b"//"]
            .iter()
            .any(|comment| line.trim_ascii_start().starts_with(comment))
        {
            continue;
        }
        let mut pieces = line.chunk_by(|left, right| is_word(left) == is_word(right)).peekable();
        while let Some(piece) = pieces.next() {
            let is_called =
                pieces.peek().is_some_and(|next| next.trim_ascii_start().starts_with(b"("));
            if is_word(&piece[0]) && !is_called {
                mentions.entry(piece.to_vec()).or_default().push(number);
            }
        }
    }
    mentions
}
