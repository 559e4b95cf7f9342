//! Writes edits as a patch for `git apply`. Bytes pass through as they are.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;

use crate::edit::Rewrite;

const CONTEXT: usize = 3;

/// Whole lines of the old text, and what replaces them.
struct Change {
    lines: Range<usize>,
    text: Vec<u8>,
}

pub fn write(out: &mut dyn Write, path: &Path, old: &[u8], rewrite: &Rewrite) -> io::Result<()> {
    let [from, to] = ["a/", "b/"].map(|side| quoted(side, path));
    writeln!(out, "diff --git {from} {to}\n--- {from}\n+++ {to}")?;
    let lines: Vec<_> = old.lines_with_terminator().collect();
    let changes = changes(old, rewrite);
    let mut growth = 0;
    for hunk in changes.chunk_by(|left, right| right.lines.start - left.lines.end <= 2 * CONTEXT) {
        let start = hunk[0].lines.start.saturating_sub(CONTEXT);
        let end = (hunk[hunk.len() - 1].lines.end + CONTEXT).min(lines.len());
        let (mut rows, mut done) = (Vec::new(), start);
        for Change { lines: gone, text } in hunk {
            rows.extend(lines[done..gone.start].iter().map(|line| (b' ', *line)));
            rows.extend(lines[gone.clone()].iter().map(|line| (b'-', *line)));
            rows.extend(text.lines_with_terminator().map(|line| (b'+', line)));
            done = gone.end;
        }
        rows.extend(lines[done..end].iter().map(|line| (b' ', *line)));
        let length = rows.iter().filter(|(sign, _)| *sign != b'-').count();
        let new_start = start.saturating_add_signed(growth) + usize::from(length > 0);
        writeln!(out, "@@ -{},{} +{new_start},{length} @@", start + 1, end - start)?;
        growth += length as isize - (end - start) as isize;
        for (sign, line) in rows {
            out.write_all(&[sign])?;
            out.write_all(line)?;
            if !line.ends_with(b"\n") {
                out.write_all(b"\n\\ No newline at end of file\n")?;
            }
        }
    }
    Ok(())
}

fn changes(old: &[u8], rewrite: &Rewrite) -> Vec<Change> {
    let breaks = old.find_iter("\n").map(|at| at + 1).filter(|&start| start < old.len());
    let starts: Vec<_> = [0].into_iter().chain(breaks).chain([old.len()]).collect();
    let line_of =
        |offset| (starts.partition_point(|&start| start <= offset) - 1).min(starts.len() - 2);
    let mut changes = Vec::new();
    let mut edits = rewrite.edits.iter().peekable();
    while let Some(first) = edits.peek() {
        let start = line_of(first.span.start);
        let (mut text, mut done, mut end) = (Vec::new(), starts[start], start + 1);
        while let Some(edit) = edits.next_if(|edit| line_of(edit.span.start) < end) {
            text.extend(&old[done..edit.span.start]);
            text.extend(edit.text.as_bytes());
            done = edit.span.end;
            let ends_cleanly =
                starts[line_of(done)] == done && text.last().is_none_or(|&it| it == b'\n');
            end = line_of(done) + usize::from(!ends_cleanly);
        }
        text.extend(&old[done..starts[end]]);
        changes.push(Change { lines: start..end, text });
    }
    changes
}

/// As git quotes names, in the manner of C.
fn quoted(side: &str, path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"\\".contains(byte);
    let escape = |byte: &u8| match is_plain(byte) || *byte == b' ' {
        true => char::from(*byte).to_string(),
        false => format!("\\{byte:03o}"),
    };
    let quote = if bytes.iter().all(is_plain) { "" } else { "\"" };
    format!("{quote}{side}{}{quote}", bytes.iter().map(escape).collect::<String>())
}

#[test]
fn git_turns_random_edits_into_the_same_text() {
    use crate::edit::Edit;
    let folder = tempfile::tempdir().unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let (mut patch, mut expected) = (Vec::new(), Vec::new());
    for round in 0..300 {
        let pieces: [&[u8]; 5] = [b"a", b"b\xe9", b"\n", b"\r\n", b"c\n"];
        let old: Vec<u8> = (0..60).flat_map(|_| random.choice(pieces).unwrap()).copied().collect();
        let edit = |_| {
            let start = random.usize(..=old.len());
            let span = start..(start + random.usize(..9)).min(old.len());
            Edit::new(0, span, random.choice(["", "", "x", "y\n"]).unwrap())
        };
        let edits = (0..1 + round % 5).map(edit).collect();
        let rewrite = Rewrite::new(&crate::text::Text::new(old.clone()), edits);
        if rewrite.edits.is_empty() {
            continue;
        }
        let name = format!("é \"{round}\t.c");
        std::fs::write(folder.path().join(&name), &old).unwrap();
        write(&mut patch, Path::new(&name), &old, &rewrite).unwrap();
        expected.push((name, rewrite.bytes));
    }
    std::fs::write(folder.path().join("patch"), patch).unwrap();
    let git =
        std::process::Command::new("git").args(["apply", "patch"]).current_dir(&folder).output();
    assert!(git.as_ref().unwrap().status.success(), "{git:?}");
    for (name, bytes) in expected {
        assert_eq!(std::fs::read(folder.path().join(name)).unwrap(), bytes);
    }
}
