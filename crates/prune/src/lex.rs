//! Splits C-family text into tokens, with no preprocessing, so that every branch is seen.
//!
//! Invariant: any bytes give tokens that are in order, apart and not empty.

use std::ops::Range;

use bstr::ByteSlice;

pub const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    String,
    /// One byte of punctuation, or a character constant.
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub class: Class,
    pub start: usize,
    pub end: usize,
    pub in_directive: bool,
}

#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub comments: Vec<Range<usize>>,
    /// The tokens of each directive, from its `#`.
    pub directives: Vec<Range<usize>>,
}

pub fn lex(text: &[u8]) -> Lexed {
    let mut lexed = Lexed::default();
    let mut at = if text.starts_with(BOM) { BOM.len() } else { 0 };
    let (mut is_line_start, mut in_directive) = (true, false);
    while let rest @ [first, ..] = &text[at..] {
        let start = at;
        let splice = splice_length(rest);
        if splice > 0 || first.is_ascii_whitespace() {
            if matches!(first, b'\n' | b'\r') {
                (is_line_start, in_directive) = (true, false);
            }
            at += splice.max(1);
        } else if let Some(length) = comment_length(rest) {
            at += length;
            lexed.comments.push(start..at);
        } else {
            let (class, length) = token(rest);
            at += length;
            let index = lexed.tokens.len();
            if is_line_start && *first == b'#' {
                in_directive = true;
                lexed.directives.push(index..index);
            }
            if let Some(directive) = lexed.directives.last_mut().filter(|_| in_directive) {
                directive.end = index + 1;
            }
            lexed.tokens.push(Token { class, start, end: at, in_directive });
            is_line_start = false;
        }
    }
    lexed
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The runs of letters and digits in any text.
pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty())
}

fn splice_length(text: &[u8]) -> usize {
    match text {
        [b'\\', b'\r', b'\n', ..] => 3,
        [b'\\', b'\n' | b'\r', ..] => 2,
        _ => 0,
    }
}

fn comment_length(text: &[u8]) -> Option<usize> {
    match text {
        [b'/', b'*', rest @ ..] => Some(rest.find("*/").map_or(text.len(), |end| end + 4)),
        [b'/', b'/', ..] => {
            let mut at = 2;
            while text.get(at).is_some_and(|byte| !matches!(byte, b'\n' | b'\r')) {
                at += splice_length(&text[at..]).max(1);
            }
            Some(at)
        }
        _ => None,
    }
}

fn token(text: &[u8]) -> (Class, usize) {
    let run = |accepts: fn(u8) -> bool| text.iter().take_while(|&&byte| accepts(byte)).count();
    match text[0] {
        b'"' => quoted_length(text).map_or((Class::Mark, 1), |length| (Class::String, length)),
        b'\'' => (Class::Mark, quoted_length(text).unwrap_or(1)),
        b'0'..=b'9' => (Class::Number, run(|byte| is_word_byte(byte) || b".'".contains(&byte))),
        first if is_word_byte(first) => {
            let (word, rest) = text.split_at(run(is_word_byte));
            let is_raw = matches!(word, b"R" | b"LR" | b"uR" | b"UR" | b"u8R");
            match is_raw.then(|| raw_length(rest)).flatten() {
                Some(length) => (Class::String, word.len() + length),
                None => (Class::Word, word.len()),
            }
        }
        _ => (Class::Mark, 1),
    }
}

/// `None` if the line ends first, as after an apostrophe in `#error`.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match *text.get(at)? {
            b'\n' | b'\r' => return None,
            b'\\' => splice_length(&text[at..]).max(2),
            byte if byte == text[0] => return Some(at + 1),
            _ => 1,
        };
    }
}

fn raw_length(text: &[u8]) -> Option<usize> {
    const MAX_DELIMITER: usize = 16;
    let open =
        text.strip_prefix(b"\"")?.iter().take(MAX_DELIMITER + 1).position(|&it| it == b'(')?;
    let close = [b")", &text[1..=open], b"\""].concat();
    Some(text.find(&close)? + close.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_yields_words() {
        let text =
            b"a /* b */ \"c\\\"\" // d\\\r\ne\n#error it's \\\n f\n1'0 g R\"x(h)\")x\" '\"' i";
        let lexed = lex(text);
        let words = lexed.tokens.iter().filter(|token| token.class == Class::Word);
        let words: Vec<_> = words.map(|it| text[it.start..it.end].to_str_lossy()).collect();
        assert_eq!(words, ["a", "error", "it", "s", "f", "g", "i"]);
        assert_eq!(lexed.directives.iter().map(Range::len).collect::<Vec<_>>(), [6]);
    }

    #[test]
    fn any_bytes_give_ordered_tokens() {
        let mut random = fastrand::Rng::with_seed(3);
        for length in (0..60).cycle().take(5000) {
            let byte = |_| *random.choice(b"/*\"'\\\r\n#R()1 \xff").unwrap();
            let text: Vec<u8> = (0..length).map(byte).collect();
            let tokens = lex(&text).tokens;
            assert!(tokens.iter().all(|token| token.start < token.end && token.end <= length));
            assert!(tokens.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
    }
}
