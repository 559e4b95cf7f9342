//! The text that goes with a declaration: specifiers that libclang leaves out, and its comments.

use bstr::ByteSlice;

use crate::facts::Declaration;
use crate::lex::Class;
use crate::text::{Span, Text, Tokens};

/// Parts of the names of macros that stand for specifiers, and may expand to nothing.
const SPECIFIERS: &str = "API EXPORT EXTERN INLINE ATTR STATIC PRIVATE PUBLIC HIDDEN DEPRECATED \
    UNUSED NODISCARD NORETURN NOINLINE VISIB DECLSPEC __attribute__ __extension__";

/// What to delete, or why that cannot be told.
pub fn of(text: &Text, declaration: &Declaration) -> Result<Span, &'static str> {
    const UNCLEAR: &str = "its text cannot be told from its neighbours'";
    let tokens = text.tokens_of(&declaration.extent).ok_or(UNCLEAR)?;
    let has_body = declaration.body.is_some();
    let start = start(text, tokens.start).ok_or(UNCLEAR)?;
    let tokens = start..end(text, tokens.end, has_body).ok_or(UNCLEAR)?;
    if !text.is_self_contained(&tokens) {
        return Err("it holds a preprocessor directive that reaches beyond it");
    }
    Ok(with_comments(text, &tokens, has_body))
}

fn start(text: &Text, mut first: usize) -> Option<usize> {
    loop {
        let is_boundary = matches!(text.before(first), b"" | b";" | b"{" | b"}" | b":");
        if is_boundary || text.tokens[first - 1].in_directive {
            return Some(first);
        }
        let last = first - 1;
        let head = match text.token(last) {
            b"]" => text.partner(last)?,
            b")" => text.partner(last)?.checked_sub(1)?,
            _ if text.is(last, Class::String) => last.checked_sub(1)?,
            _ => last,
        };
        let name = text.token(head);
        let gap = text.line(text.tokens[first].start) - text.line(text.tokens[last].start);
        let is_specifier = matches!(name, b"[" | b"extern" | b"friend")
            || SPECIFIERS.split(' ').any(|part| name.contains_str(part))
                && !["BEGIN", "END"].iter().any(|part| name.contains_str(part));
        match gap {
            0 if text.is(head, Class::Word) && !name.contains_str("BEGIN") => first = head,
            0 | 1 if is_specifier => first = head,
            0 => return None,
            _ => return Some(first),
        }
    }
}

fn end(text: &Text, mut end: usize, has_body: bool) -> Option<usize> {
    if has_body {
        return (text.before(end) == b"}").then_some(end + usize::from(text.token(end) == b";"));
    }
    while text.before(end) != b";" {
        end = match text.token(end) {
            b"(" | b"[" => text.partner(end)?,
            b";" => end,
            _ if text.is(end, Class::Word) => end,
            _ => return None,
        } + 1;
    }
    Some(end)
}

pub fn with_comments(text: &Text, tokens: &Tokens, has_body: bool) -> Span {
    let span = text.with_remark(text.span(tokens));
    let mut lines = text.with_lines(span.clone());
    if !text.starts_line(span.start) || lines.end != text.line_span(span.end - 1).end {
        return span;
    }
    let next_line = text.line_span(lines.end);
    let next_text = text.bytes[next_line.clone()].trim_ascii_start();
    let top = comment_start(text, lines.start);
    let is_doc = matches!(
        text.bytes[top..].trim_ascii_start(),
        [b'/', b'/', b'/' | b'!', b' ', ..] | [b'/', b'*', b'*' | b'!', b' ' | b'\r' | b'\n', ..]
    );
    // A plain comment above a run of prototypes is about them all.
    if has_body || is_doc || matches!(next_text, [] | [b'/' | b'}' | b'#', ..]) {
        lines.start = top;
    }
    let follows_gap = lines.start > 0 && text.is_blank(text.line_span(lines.start - 1));
    while follows_gap && lines.end < text.bytes.len() && text.is_blank(text.line_span(lines.end)) {
        lines.end = text.line_span(lines.end).end;
    }
    lines
}

/// Where the block comment, or the run of line comments, just above the line at `start` begins.
fn comment_start(text: &Text, start: usize) -> usize {
    let mut top = start;
    for comment in text.comments[..text.comments.partition_point(|it| it.end <= start)].iter().rev()
    {
        let lines = text.with_lines(comment.clone());
        let is_block = text.bytes[comment.start + 1] == b'*';
        if lines.end != top || is_block && top != start {
            break;
        }
        top = lines.start;
        if is_block {
            break;
        }
    }
    // One that opens the file is about the file, and may be its licence.
    if text.line(top) == 1 { start } else { top }
}
