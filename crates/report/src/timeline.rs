//! The page's History tab. `assets/history.js` describes the data as the script sees it.

use std::collections::BTreeSet;

use metabol_history::{History, QUIET_DAYS, Return, Site};
use metabol_map::Day;
use metabol_page::{Blob, Page};
use metabol_verdict::Definition;
use serde::Serialize;

use crate::{Report, text};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Timeline<'a> {
    shown: Option<&'a str>,
    quiet_days: u32,
    curve: Vec<(Day, u32, u32)>,
    releases: &'a [metabol_history::Release],
    quiet: Vec<Change>,
    returned: Vec<Change>,
}

/// The latest change in one function.
#[derive(Serialize)]
struct Change {
    name: String,
    place: (u32, u32),
    /// `None` if it is the whole function.
    lines: Option<usize>,
    day: Day,
    days: u32,
}

/// Does nothing to a report with no history. A collector names the release that the page shows,
/// which makes the others links.
pub fn add(page: &mut Page, report: &Report, shown: Option<&str>) {
    let Some(history) = &report.history else { return };
    let changes = |of: fn(Site) -> Option<(Day, u32)>| {
        report.verdicts.definitions().filter_map(|it| change(history, it, of)).collect()
    };
    let timeline = Timeline {
        shown,
        quiet_days: QUIET_DAYS,
        curve: history.curve.iter().map(|new| (new.day, new.fresh, new.woken)).collect(),
        releases: &history.releases,
        quiet: changes(|site| {
            site.last_seen.map(|day| (day, site.quiet_days)).filter(|it| it.1 >= QUIET_DAYS)
        }),
        returned: changes(|site| {
            site.came_back.map(|Return { day, after_days }| (day, after_days))
        }),
    };
    page.blobs.push(("history".to_owned(), Blob::json(&timeline)));
    page.styles.push(include_str!("../assets/history.css"));
    page.scripts.push(include_str!("../assets/history.js"));
    page.scripts.extend(shown.map(|_| include_str!("../assets/collector.js")));
}

fn change(
    history: &History,
    definition: Definition<'_>,
    of: fn(Site) -> Option<(Day, u32)>,
) -> Option<Change> {
    let entry = definition.bodies().map(|body| history.site(body, 0)).reduce(Site::join)?;
    let (place, lines, (day, days)) = match of(entry) {
        Some(change) => (definition.place(), None, change),
        None => {
            let lines = crate::fleet::by_line(history, definition.bodies());
            let changed = lines.into_iter().filter_map(|(place, site)| Some((place, of(site)?)));
            let changed: BTreeSet<_> = changed.collect();
            let latest = changed.iter().map(|&(_, change)| change).max()?;
            let mut places = changed.iter().filter(|it| it.1.0 == latest.0).map(|it| it.0);
            (places.next()?, Some(places.count() + 1), latest)
        }
    };
    Some(Change { name: text::name(definition), place: (place.file, place.line), lines, day, days })
}
