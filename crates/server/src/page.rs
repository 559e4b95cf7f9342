//! The collector's page: the report of one release, with the fleet's history.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, Uri};
use axum::response::Html;
use metabol_history::Minimum;
use metabol_report::{Report, html, timeline};
use metabol_store::Store;

use crate::history::{self, Selection, parse};
use crate::{Collector, Failure};

const EMPTY: &str = "<!doctype html>\n<html lang=\"en\">\n<title>metabol</title>\n\
    <p>No release is registered yet. Add one with <code>metabol register</code>.\n";

struct Wish {
    selection: Selection,
    minimum: Minimum,
    /// The newest release by default.
    show: Option<String>,
    /// The options that make a command count the same evidence.
    options: Vec<String>,
}

pub async fn get(
    State(collector): State<Arc<Collector>>,
    uri: Uri,
) -> Result<Html<Vec<u8>>, Failure> {
    let (selection, minimum) = (Selection::default(), Minimum::CAUTIOUS);
    let mut wish = Wish { selection, minimum, show: None, options: Vec::new() };
    for (name, value) in history::parameters(&uri)? {
        match &*name {
            "show" => wish.show = Some(value.clone()),
            "min-days" => wish.minimum.days = parse(&name, &value)?,
            "min-runs" => wish.minimum.runs = parse(&name, &value)?,
            "except-label" => return Err(Failure::bad_request("name the labels that count")),
            _ => wish.selection.set(&name, value.clone())?,
        }
        wish.options.extend((name != "show").then(|| format!("--{name}={value}")));
    }
    history::in_turn(&collector, move |store| page(store, wish).map(Html)).await
}

fn page(store: &Store, wish: Wish) -> Result<Vec<u8>, Failure> {
    let records = store.builds()?;
    let history = wish.selection.history(store, &records)?;
    let newest = history.releases.last().map(|release| release.name.clone());
    let Some(shown) = wish.show.or(newest) else { return Ok(EMPTY.into()) };
    let mut builds = BTreeSet::new();
    let records =
        Vec::from_iter(records.iter().filter(|it| it.release == shown && builds.insert(it.id)));
    if records.is_empty() {
        return Err(Failure::new(StatusCode::NOT_FOUND, format!("no release is named `{shown}`")));
    }
    let images = records.iter().map(|record| history::image(store, record));
    let images = images.collect::<Result<_, _>>()?;
    let report = Report::of_bundles(images, history, wish.minimum).map_err(internal)?;
    let groups = report.groups(&Default::default()).map_err(internal)?;

    let names = records.iter().map(|record| record.name.as_str());
    let words = ["metabol", "prune"].into_iter().chain(names).chain(["--server", "URL"]);
    let prune = shlex::try_join(words.chain(wish.options.iter().map(String::as_str)));
    let mut page = html::page(
        &report,
        &groups,
        html::Listings::of(&report),
        &prune.map_err(Failure::bad_request)?,
    );
    timeline::add(&mut page, &report, Some(&shown));
    let mut bytes = Vec::new();
    page.write(&mut bytes).map_err(internal)?;
    Ok(bytes)
}

fn internal(cause: impl ToString) -> Failure {
    Failure::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
}
