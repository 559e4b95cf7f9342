//! A plain list of function names. Spaces do not count, as demanglers place them differently.

use metabol_names::Name;
use rustc_hash::FxHashSet;

#[derive(Debug, Default)]
pub struct Names(FxHashSet<String>);

impl Names {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn insert(&mut self, name: &str) {
        self.0.insert(without_spaces(name));
    }

    /// A name without parameters stands for every overload, and one without template arguments for
    /// every instantiation.
    pub fn contains<'a>(&self, symbol: &str, name: impl Fn() -> &'a Name) -> bool {
        let listed = |name: &str| self.0.contains(&without_spaces(name));
        if self.is_empty() {
            return false;
        }
        let Name { full, qualified, .. } = name();
        let without_return_type = &full[full.find(qualified.as_str()).unwrap_or(0)..];
        [symbol, full, without_return_type, qualified, &without_arguments(qualified)]
            .into_iter()
            .any(listed)
    }
}

fn without_spaces(name: &str) -> String {
    name.split_whitespace().collect()
}

/// Drops template arguments and ABI tags. The brackets in `operator<<` are neither.
fn without_arguments(name: &str) -> String {
    let (path, operator) = name.split_at(name.rfind("::operator").unwrap_or(name.len()));
    if path.starts_with(['-', '+']) || path.starts_with("operator") {
        return name.into();
    }
    let mut depth = 0_usize;
    let outside = path.chars().filter(|&c| {
        let before = depth;
        match c {
            '<' | '[' => depth += 1,
            '>' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        before == 0 && depth == 0
    });
    outside.chain(operator.chars()).collect()
}
