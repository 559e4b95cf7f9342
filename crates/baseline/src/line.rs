//! One line of a baseline, written and parsed.

use std::io::{self, Write};

use bstr::ByteSlice;
use metabol_map::FunctionKey;

use crate::{Entry, HEADER, VERSION};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub key: FunctionKey,
    pub body: u64,
    pub entry: Entry,
    pub name: String,
}

/// Writes a whole baseline. The order of `rows` does not matter.
pub fn write(out: &mut impl Write, mut rows: Vec<Row>) -> io::Result<()> {
    rows.sort_unstable_by_key(|row| (row.key, row.body));
    writeln!(out, "{HEADER}{VERSION}")?;
    for Row { key, body, entry, name } in rows {
        let blocks: String = entry.live.iter().map(|&live| if live { 'x' } else { '.' }).collect();
        let name = name.replace(char::is_control, " ");
        writeln!(out, "{:016x} {body:016x} {} {blocks} {name}", key.0, entry.day)?;
    }
    Ok(())
}

/// What lines are sorted by.
pub(crate) fn identity(line: &[u8]) -> Option<(FunctionKey, u64)> {
    let mut fields = line.fields_with(|letter| letter == ' ');
    let mut hash = || {
        let digits = fields.next().filter(|digits| digits.len() == 16)?;
        u64::from_str_radix(digits.to_str().ok()?, 16).ok()
    };
    Some((FunctionKey(hash()?), hash()?))
}

pub(crate) fn entry(line: &[u8]) -> Option<Entry> {
    let mut fields = line.fields_with(|letter| letter == ' ').skip(2);
    let day = fields.next()?.to_str().ok()?.parse().ok()?;
    let block = |letter: &u8| matches!(letter, b'x' | b'.').then_some(*letter == b'x');
    let live = fields.next()?.iter().map(block).collect::<Option<_>>()?;
    // A line with no name was cut short, perhaps among its blocks.
    fields.next().map(|_| Entry { day, live })
}
