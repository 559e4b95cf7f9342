//! Applies the keep-list of `metabol.toml` to a report's functions.

use std::path::Path;

use metabol_config::Config;
use metabol_groups::Keep;
use metabol_scope::Glob;
use metabol_verdict::Function;
use rayon::prelude::*;

use crate::Report;

struct Rule<'a> {
    function: Option<Pattern<'a>>,
    file: Option<Pattern<'a>>,
    reason: &'a String,
}

/// `operator[]` and `-[Door open]` are names, whatever they mean as globs.
struct Pattern<'a> {
    text: &'a str,
    glob: Option<Glob>,
}

impl Report {
    pub fn keep(&self, config: &Config) -> Keep {
        let Some(file) = &config.file else { return Keep::default() };
        let (mut keep, mut rules) = (Keep::default(), Vec::new());
        for metabol_config::Keep(fields) in &config.keep {
            match fields.group.as_ref().and_then(|id| id.parse().ok()) {
                Some(id) => _ = keep.groups.insert(id, fields.reason.clone()),
                None => rules.push(Rule {
                    function: fields.function.as_deref().map(Pattern::new),
                    file: fields.file.as_deref().map(Pattern::new),
                    reason: &fields.reason,
                }),
            }
        }
        let folder = file.parent().unwrap_or(file);
        let reason = |(index, function): (usize, &Function)| {
            let path = &self.sources[function.place.file as usize].path;
            let path = path.strip_prefix(folder).unwrap_or(path);
            let rule = rules.iter().find(|rule| rule.matches(&function.symbol, path))?;
            Some((index as u32, rule.reason.clone()))
        };
        keep.functions =
            self.verdicts.functions.par_iter().enumerate().filter_map(reason).collect();
        keep
    }
}

impl Rule<'_> {
    fn matches(&self, symbol: &str, path: &Path) -> bool {
        self.file
            .as_ref()
            .is_none_or(|pattern| pattern.matches(path.as_os_str().as_encoded_bytes()))
            && self.function.as_ref().is_none_or(|pattern| {
                let name = metabol_names::demangle(symbol);
                [symbol, &name.qualified, &name.full]
                    .iter()
                    .any(|name| pattern.matches(name.as_bytes()))
            })
    }
}

impl<'a> Pattern<'a> {
    fn new(text: &'a str) -> Self {
        Pattern { text, glob: Glob::new(text).ok() }
    }

    fn matches(&self, name: &[u8]) -> bool {
        name == self.text.as_bytes() || self.glob.as_ref().is_some_and(|glob| glob.matches(name))
    }
}
