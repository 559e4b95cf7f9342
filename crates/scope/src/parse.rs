//! Reads the text of lists. A file is a special-case list if any line is a section or an entry.

use crate::names::Names;
use crate::rules::{Pattern, Rules, Syntax};

/// Entries apply if their section's pattern matches one of these.
const SECTIONS: [&str; 2] = ["coverage", "metabol"];

/// The lists of one kind, merged.
#[derive(Debug, Default)]
pub struct List {
    pub files: Rules,
    pub functions: Rules,
    pub names: Names,
    entries: usize,
}

impl List {
    pub fn is_empty(&self) -> bool {
        self.files.listed.is_empty() && self.functions.listed.is_empty() && self.names.is_empty()
    }

    /// An error is a line number and a reason.
    pub fn add(&mut self, text: &str) -> Result<(), (usize, String)> {
        let text = text.trim_start_matches('\u{feff}');
        let is_regex = text.lines().next().map(str::trim_end) == Some("#!special-case-list-v1");
        let syntax = if is_regex { Syntax::Regex } else { Syntax::Glob };
        let lines = (1..)
            .zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        if !lines.clone().any(|(_, line)| line.starts_with('[') || looks_like_entry(line)) {
            lines.for_each(|(_, name)| self.names.insert(name));
            return Ok(());
        }
        let mut applies = true;
        for (number, line) in lines {
            self.add_line(line, syntax, &mut applies).map_err(|reason| (number, reason))?;
        }
        Ok(())
    }

    fn add_line(&mut self, line: &str, syntax: Syntax, applies: &mut bool) -> Result<(), String> {
        if let Some(header) = line.strip_prefix('[') {
            let header = header.strip_suffix(']').ok_or("the section header lacks its `]`")?;
            let pattern = Pattern::new(header, syntax)?;
            *applies = SECTIONS.iter().any(|section| pattern.matches(section));
            return Ok(());
        }
        let Some((prefix, rest)) = line.split_once(':').filter(|(_, rest)| !rest.starts_with(':'))
        else {
            return Err(format!(
                "expected `src:PATTERN` or `fun:PATTERN`, found `{line}`; \
                 plain names need a file of their own"
            ));
        };
        let (text, category) = rest.split_once('=').unwrap_or((rest, ""));
        let text = text.trim();
        let pattern = Pattern::new(text, syntax)?;
        let rules = match prefix.trim_end() {
            "src" if *applies => &mut self.files,
            "fun" if *applies => &mut self.functions,
            _ => return Ok(()),
        };
        let patterns = match category {
            "" => &mut rules.listed,
            "sanitize" => &mut rules.excepted,
            _ => return Ok(()),
        };
        self.entries += 1;
        patterns.insert(text, pattern, self.entries);
        Ok(())
    }
}

/// `src:x` does, but not `ns::f`, `-[A b:]` or `f(label:)`.
fn looks_like_entry(line: &str) -> bool {
    line.split_once(':').is_some_and(|(prefix, rest)| {
        let is_word = prefix.trim_end().bytes().all(|b| b.is_ascii_alphabetic() || b == b'!');
        is_word && !rest.starts_with(':')
    })
}
