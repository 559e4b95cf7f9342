//! Changes to text, and the files that result.

use std::collections::BTreeMap;

use crate::index::{EntityId, Index};
use crate::text::{Span, Text};

/// What stands where code was cut. It needs no header and no library.
pub const STOP: &str = "__builtin_trap(); /* pruned: never ran */";

/// What a patch takes or leaves as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    /// An index into the request's cuts.
    Cut(usize),
    Entity(EntityId),
}

#[derive(Clone)]
pub struct Edit {
    pub file: usize,
    pub span: Span,
    pub text: String,
    /// `None` if it only tidies up after others.
    pub decision: Option<Decision>,
    /// Where a tripwire would go in its place.
    pub watch: Option<Watch>,
}

#[derive(Clone, Copy)]
pub enum Watch {
    Function(EntityId),
    /// The start of the edit. If the statement is all of a branch, it has no braces.
    Statement {
        is_sole: bool,
    },
}

impl Edit {
    pub fn new(file: usize, span: Span, text: impl Into<String>) -> Self {
        Edit { file, span, text: text.into(), decision: None, watch: None }
    }
}

/// The edits of one file, in order and apart.
pub struct Rewrite {
    pub edits: Vec<Edit>,
    pub bytes: Vec<u8>,
}

pub fn apply(index: &Index, edits: impl IntoIterator<Item = Edit>) -> BTreeMap<usize, Rewrite> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    edits.into_iter().for_each(|edit| by_file.entry(edit.file).or_default().push(edit));
    let rewrite = |(file, edits): (usize, _)| (file, Rewrite::new(&index.files[file].text, edits));
    by_file.into_iter().map(rewrite).collect()
}

impl Rewrite {
    /// An edit that lies within another is dropped.
    pub fn new(text: &Text, mut all: Vec<Edit>) -> Self {
        all.sort_by_key(|it| (it.span.start, !it.span.is_empty(), std::cmp::Reverse(it.span.end)));
        all.dedup_by(|next, last| (&next.span, &next.text) == (&last.span, &last.text));
        let (mut edits, mut bytes, mut done) = (Vec::new(), Vec::new(), 0);
        for mut edit in all {
            let is_inside = edit.span.start < done && edit.span.end <= done;
            if is_inside || edit.span.is_empty() && edit.text.is_empty() {
                continue;
            }
            edit.span.start = edit.span.start.max(done);
            edit.text = edit.text.replace('\n', text.line_break());
            bytes.extend(&text.bytes[done..edit.span.start]);
            bytes.extend(edit.text.as_bytes());
            done = edit.span.end;
            edits.push(edit);
        }
        bytes.extend(&text.bytes[done..]);
        Rewrite { edits, bytes }
    }

    /// Where a byte of the result was. New text maps to the start of its edit.
    pub fn original_offset(&self, offset: usize) -> usize {
        let (mut old, mut new) = (0, 0);
        for edit in &self.edits {
            let start = new + edit.span.start - old;
            if offset < start + edit.text.len() {
                return edit.span.start.min(old + offset - new);
            }
            (old, new) = (edit.span.end, start + edit.text.len());
        }
        old + offset - new
    }
}
