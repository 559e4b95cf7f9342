//! `/healthz`, and `/metrics` in Prometheus's text format.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use metabol_store::Store;
use serde_json::{Value, json};

use crate::{Collector, Failure};

#[derive(Default)]
pub struct Metrics {
    pub uploads: AtomicU64,
    pub commits: AtomicU64,
    /// The last batch of uploads could not be written.
    pub is_failing: AtomicBool,
    responses: Mutex<BTreeMap<u16, u64>>,
}

impl Metrics {
    pub fn count(&self, status: StatusCode) {
        let mut responses = self.responses.lock().unwrap_or_else(PoisonError::into_inner);
        *responses.entry(status.as_u16()).or_default() += 1;
    }
}

pub async fn health(State(collector): State<Arc<Collector>>) -> Result<Json<Value>, Failure> {
    match collector.blocking(Store::ping).await {
        Ok(()) => Ok(Json(json!({ "status": "ok" }))),
        Err(_) => Err(Failure::unavailable("the store cannot be reached")),
    }
}

pub async fn get(State(collector): State<Arc<Collector>>) -> impl IntoResponse {
    let pending = collector.blocking(Store::pending_bytes).await.ok();
    let Metrics { uploads, commits, is_failing, responses } = &*collector.metrics;
    let responses = responses.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let by_code = responses.iter().map(|(code, &count)| (format!("{{code=\"{code}\"}}"), count));
    let plain = |value: u64| vec![(String::new(), value)];
    let is_up = pending.is_some() && !is_failing.load(Relaxed);
    let mut text = String::new();
    for (name, help, samples) in [
        ("responses_total", "HTTP responses.", by_code.collect()),
        ("uploads_total", "Uploads stored, retries included.", plain(uploads.load(Relaxed))),
        ("commits_total", "Transactions that held uploads.", plain(commits.load(Relaxed))),
        ("store_up", "1 if the store answers and took the last batch.", plain(is_up.into())),
        (
            "pending_bytes",
            "Evidence of builds with no map.",
            pending.map(plain).unwrap_or_default(),
        ),
    ] {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        text += &format!("# HELP metabol_{name} {help}\n# TYPE metabol_{name} {kind}\n");
        text.extend(
            samples.iter().map(|(labels, value)| format!("metabol_{name}{labels} {value}\n")),
        );
    }
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}
