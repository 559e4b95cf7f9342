//! Calendar days, the unit of time in evidence and baselines.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, date};
use jiff::{Span, Unit};
use serde::{Deserialize, Serialize};

const EPOCH: Date = date(1970, 1, 1);

/// Days since 1970-01-01, in UTC. It prints and parses as `YYYY-MM-DD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Day(pub u32);

impl fmt::Display for Day {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Span::new().try_days(self.0).map_or(Date::MAX, |days| EPOCH.saturating_add(days)).fmt(out)
    }
}

impl FromStr for Day {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let days = text.parse::<Date>()?.since((Unit::Day, EPOCH))?.get_days();
        Ok(Day(days.max(0).unsigned_abs()))
    }
}

#[test]
fn days_print_and_parse_as_dates() {
    assert_eq!(Day(20_820).to_string(), "2027-01-02");
    assert_eq!("2027-01-02".parse::<Day>().unwrap(), Day(20_820));
    assert_eq!(Day(u32::MAX).to_string(), "9999-12-31");
}
