//! Rules that put one folder in another's place at the start of a path.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use metabol_settings::paths::normalize;

/// `FROM=TO`. It matches whole components.
#[derive(Clone, Debug, PartialEq)]
pub struct Remap {
    from: PathBuf,
    to: PathBuf,
}

impl FromStr for Remap {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(from, _)| !from.is_empty());
        let (from, to) = parts.ok_or("expected FROM=TO, such as /build=.")?;
        Ok(Remap { from: normalize(from.as_ref()), to: to.into() })
    }
}

/// What the rule with the longest match makes of `path`.
pub(crate) fn apply(rules: &[Remap], path: &Path) -> Option<PathBuf> {
    let matches = rules.iter().filter_map(|rule| Some((rule, path.strip_prefix(&rule.from).ok()?)));
    let (rule, rest) = matches.max_by_key(|(rule, _)| rule.from.components().count())?;
    Some(normalize(&rule.to.join(rest)))
}

#[test]
fn the_longest_match_of_whole_components_wins() {
    let rules = ["/a/b/=/y=z", "/a=."].map(|rule| rule.parse().unwrap());
    let paths = ["/a/b/c", "/a/bc", "/ab"].map(|path| apply(&rules, path.as_ref()));
    assert_eq!(paths, [Some("/y=z/c".into()), Some("bc".into()), None]);
    assert!(["", "a", "=b"].iter().all(|rule| rule.parse::<Remap>().is_err()));
}
