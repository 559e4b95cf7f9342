//! A file's bytes, with the questions about tokens and lines that edits raise.

use std::ops::Range;

use bstr::ByteSlice;

use crate::lex::{BOM, Class, Lexed, Token, is_word_byte, lex};

/// Indices of tokens.
pub type Tokens = Range<usize>;
/// Offsets of bytes.
pub type Span = Range<usize>;

pub struct Text {
    pub bytes: Vec<u8>,
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    pub directives: Vec<Tokens>,
    line_starts: Vec<usize>,
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Self {
        let Lexed { tokens, comments, directives } = lex(&bytes);
        let first = if bytes.starts_with(BOM) { BOM.len() } else { 0 };
        let line_starts =
            [first].into_iter().chain(bytes.find_iter("\n").map(|at| at + 1)).collect();
        Text { bytes, tokens, comments, directives, line_starts }
    }

    /// Empty past either end, so that callers can look around freely.
    pub fn token(&self, index: usize) -> &[u8] {
        self.tokens.get(index).map_or(&[], |token| &self.bytes[token.start..token.end])
    }

    pub fn before(&self, index: usize) -> &[u8] {
        self.token(index.wrapping_sub(1))
    }

    pub fn is(&self, index: usize, class: Class) -> bool {
        self.tokens.get(index).is_some_and(|token| token.class == class)
    }

    /// The first token that starts at or after `offset`.
    pub fn token_at(&self, offset: usize) -> usize {
        self.tokens.partition_point(|token| token.start < offset)
    }

    /// The tokens of a node. If it ends in a macro's argument, libclang gives the macro's start.
    pub fn tokens_of(&self, extent: &Span) -> Option<Tokens> {
        let (first, mut end) = (self.token_at(extent.start), self.token_at(extent.end));
        let is_at_word = self.is(end, Class::Word) && self.tokens[end].start == extent.end;
        let follows_node = end > first
            && self.tokens[end - 1].end == extent.end
            && matches!(self.before(end), b"}" | b";" | b")");
        if is_at_word && !follows_node {
            end = if self.token(end + 1) == b"(" { self.partner(end + 1)? } else { end } + 1;
        }
        (first < end).then_some(first..end)
    }

    pub fn span(&self, tokens: &Tokens) -> Span {
        self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end
    }

    /// The bracket that matches the one at `index`.
    pub fn partner(&self, index: usize) -> Option<usize> {
        let mut depth = 0;
        let closes = |at: &usize| {
            depth += self.nesting(*at);
            depth == 0
        };
        match self.nesting(index) {
            1 => (index..self.tokens.len()).find(closes),
            _ => (0..=index).rev().find(closes),
        }
    }

    fn nesting(&self, index: usize) -> i32 {
        match self.token(index) {
            b"(" | b"[" | b"{" => 1,
            b")" | b"]" | b"}" => -1,
            _ => 0,
        }
    }

    /// Whether deleting these tokens leaves the preprocessor's work elsewhere as it was.
    pub fn is_self_contained(&self, tokens: &Tokens) -> bool {
        let from = self.directives.partition_point(|it| it.start < tokens.start);
        let mut depth = 0;
        for directive in self.directives[from..].iter().take_while(|it| it.start < tokens.end) {
            match self.token(directive.start + 1) {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"else" | b"elif" | b"elifdef" | b"elifndef" if depth > 0 => {}
                b"endif" if depth > 0 => depth -= 1,
                _ => return false,
            }
        }
        depth == 0
    }

    pub fn has_line_directive(&self) -> bool {
        let renumbers = |name| self.token(name) == b"line" || self.is(name, Class::Number);
        self.directives
            .iter()
            .any(|directive| directive.len() > 1 && renumbers(directive.start + 1))
    }

    pub fn mentions(&self, mut tokens: Tokens, word: &[u8]) -> bool {
        tokens.any(|at| self.token(at) == word)
    }

    /// From 1.
    pub fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset).max(1) as u32
    }

    /// The line around `offset`, with its line break.
    pub fn line_span(&self, offset: usize) -> Span {
        let line = self.line(offset) as usize;
        self.line_starts[line - 1]..self.line_starts.get(line).copied().unwrap_or(self.bytes.len())
    }

    pub fn is_blank(&self, span: Span) -> bool {
        self.bytes.get(span).is_none_or(|bytes| bytes.trim_ascii().is_empty())
    }

    pub fn starts_line(&self, offset: usize) -> bool {
        self.is_blank(self.line_span(offset).start..offset)
    }

    /// The whole lines of `span` if nothing else is on them, or else `span`.
    pub fn with_lines(&self, span: Span) -> Span {
        let lines = self.line_span(span.start).start..self.line_span(span.end - 1).end;
        let is_alone = self.starts_line(span.start) && self.is_blank(span.end..lines.end);
        if is_alone { lines } else { span }
    }

    /// Takes in a comment that ends the line where `span` ends.
    pub fn with_remark(&self, span: Span) -> Span {
        let next = self.comments.get(self.comments.partition_point(|it| it.start < span.end));
        let is_remark = |comment: &&Span| {
            comment.start < self.line_span(span.end - 1).end
                && self.is_blank(span.end..comment.start)
                && self.is_blank(comment.end..self.line_span(comment.end - 1).end)
        };
        span.start..next.filter(is_remark).map_or(span.end, |comment| comment.end)
    }

    pub fn word_at(&self, offset: usize) -> &[u8] {
        let rest = self.bytes.get(offset..).unwrap_or_default();
        &rest[..rest.iter().take_while(|&&byte| is_word_byte(byte)).count()]
    }

    pub fn line_break(&self) -> &'static str {
        if self.bytes[self.line_span(0)].ends_with(b"\r\n") { "\r\n" } else { "\n" }
    }
}
