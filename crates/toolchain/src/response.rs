//! Response files, read as clang and the GNU linkers read them on Unix.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Result, ensure};

/// Far above any real build, and the end of files that include each other.
const MAX_DEPTH: usize = 64;

#[derive(Debug, Default)]
pub struct Expansion {
    pub words: Vec<OsString>,
    /// A response file was a pipe, so the compiler cannot read it again.
    pub drained_pipe: bool,
}

/// Replaces each `@FILE` with its words. One that cannot be read stays, as it does for clang.
pub fn expand(words: &[OsString]) -> Result<Expansion> {
    let mut expansion = Expansion::default();
    expansion.add(words.to_vec(), 0)?;
    Ok(expansion)
}

/// Like [`expand`], for a look ahead that must leave pipes unread.
pub fn peek(words: &[OsString]) -> Vec<OsString> {
    let is_safe = |word: &&OsString| {
        let file = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        file.is_none_or(|file| fs::metadata(file).is_ok_and(|file| file.is_file()))
    };
    expand(&Vec::from_iter(words.iter().filter(is_safe).cloned())).unwrap_or_default().words
}

impl Expansion {
    fn add(&mut self, words: Vec<OsString>, depth: usize) -> Result<()> {
        for word in words {
            let file = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
            let Some((file, Ok(text))) = file.map(|file| (file, fs::read(file))) else {
                self.words.push(word);
                continue;
            };
            ensure!(
                depth < MAX_DEPTH,
                "the response file {} includes itself, or nests over {MAX_DEPTH} deep",
                file.display()
            );
            self.drained_pipe |= !fs::metadata(file)?.is_file();
            self.add(split(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text)), depth + 1)?;
        }
        Ok(())
    }
}

/// Splits at white space outside quotes. A backslash escapes the next byte, in quotes too.
pub fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (b'"' | b'\'', None) => quote = Some(byte),
            (_, Some(open)) if byte == open => quote = None,
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.into_iter().filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}

/// The text of a response file that holds these words.
pub fn join(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        for &byte in word.as_bytes() {
            if b"\\\"' \t\r\n".contains(&byte) {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.push(b'\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_escapes_group_words() {
        let words = split(b"-c 'a b.c'\r\n-DX=\"\\\"y z\\\"\"  c\\ d \"open");
        assert_eq!(words, ["-c", "a b.c", "-DX=\"y z\"", "c d", "open"]);
    }

    #[test]
    fn any_words_survive_joining_and_splitting() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut word = || {
            let bytes = (0..random.u8(1..8)).map(|_| random.choice(b"a\\\"' \t\r\n\xff#").unwrap());
            OsString::from_vec(bytes.copied().collect())
        };
        let words: Vec<_> = (0..2000).map(|_| word()).collect();
        assert_eq!(split(&join(&words)), words);
    }
}
