//! The options that take evidence from a collector, and say how much of it is enough.

use anyhow::Context;
use metabol_client::Client;
use metabol_history::{History, Minimum};
use metabol_map::Day;

use crate::output;

#[derive(clap::Args)]
pub struct Fleet {
    /// Take the evidence of every release from this collector, with the token in $METABOL_TOKEN
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Code is too new to be dead until watched on this many days [default: 35 with --server]
    #[arg(long, value_name = "N")]
    min_days: Option<u64>,
    /// Code is too new to be dead until watched in this many runs [default: 100 with --server]
    #[arg(long, value_name = "N")]
    min_runs: Option<u64>,
    /// Count only the evidence of this day and later
    #[arg(long, value_name = "YYYY-MM-DD", requires = "server")]
    since: Option<Day>,
    /// Count only the evidence of this day and earlier
    #[arg(long, value_name = "YYYY-MM-DD", requires = "server")]
    until: Option<Day>,
    /// Count only the evidence of this release; may be repeated
    #[arg(long, value_name = "NAME", requires = "server")]
    release: Vec<String>,
    /// Count only the evidence with this label; may be repeated
    #[arg(long, value_name = "LABEL", requires = "server")]
    label: Vec<String>,
}

impl Fleet {
    pub fn minimum(&self) -> Minimum {
        let default = if self.server.is_some() { Minimum::CAUTIOUS } else { Minimum::default() };
        Minimum {
            days: self.min_days.unwrap_or(default.days),
            runs: self.min_runs.unwrap_or(default.runs),
        }
    }

    /// `None` with no server. The labels to count and to leave out add to the filters.
    pub fn history(&self, only: &[String], except: &[String]) -> anyhow::Result<Option<History>> {
        let Some(server) = &self.server else { return Ok(None) };
        let client = Client::new(server)?;
        let mut query = self.filters();
        query.extend(only.iter().map(|label| ("label", label.clone())));
        query.extend(except.iter().map(|label| ("except-label", label.clone())));
        let query = query.iter().map(|(name, value)| (*name, value.as_str()));
        let bytes = output::with_progress("Asking the collector", || {
            client.get_with("/v1/history", query)
        })?;
        Ok(Some(History::from_bytes(&bytes).with_context(|| client.server().to_owned())?))
    }

    /// These options as a shell takes them, each after a space.
    pub fn options(&self) -> String {
        let given = [
            ("server", self.server.clone()),
            ("min-days", self.min_days.map(|days| days.to_string())),
            ("min-runs", self.min_runs.map(|runs| runs.to_string())),
        ];
        let given = given.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let option = |(name, value): (&str, String)| {
            format!(" --{name} {}", shlex::try_quote(&value).unwrap_or_default())
        };
        given.chain(self.filters()).map(option).collect()
    }

    /// An option and its query parameter have one name.
    fn filters(&self) -> Vec<(&'static str, String)> {
        let days = [("since", self.since), ("until", self.until)];
        let days = days.into_iter().filter_map(|(name, day)| Some((name, day?.to_string())));
        let releases = self.release.iter().map(|name| ("release", name.clone()));
        days.chain(releases).chain(self.label.iter().map(|it| ("label", it.clone()))).collect()
    }
}
