//! `POST /v1/evidence`.
//!
//! Invariant: the uploads in memory, from their first byte to their commit, stay within a budget.

use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use metabol_evidence::Ledger;
use metabol_store::{DEFAULT_LABEL, Trust, Upload};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::OwnedSemaphorePermit;

use crate::body::{self, Encoding};
use crate::{Collector, Failure};

pub const MEMORY: usize = 96 << 20;
/// An upload of up to this many bytes is decoded in less time than it takes to change threads.
const SMALL: usize = 128 << 10;
const MAX_LABEL_BYTES: usize = 64;

/// A misspelt `label` must not file tests as production.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameters {
    label: Option<String>,
}

pub async fn post(
    State(collector): State<Arc<Collector>>,
    Extension(trust): Extension<Trust>,
    request: Request,
) -> Result<Json<Value>, Failure> {
    let (head, body) = request.into_parts();
    let limit = collector.options.max_upload;
    let mut room = collector.reserve(0)?;
    let bytes = body::read(body, limit, |size| collector.reserve(size).map(|it| room.merge(it)));
    let bytes = bytes.await?;
    let Query(Parameters { label }) = Query::try_from_uri(&head.uri)?;
    let label = label.unwrap_or_else(|| DEFAULT_LABEL.to_owned());
    let is_allowed = |letter: char| letter.is_alphanumeric() || "-_.:/+@ ".contains(letter);
    if !(1..=MAX_LABEL_BYTES).contains(&label.len()) || !label.chars().all(is_allowed) {
        return Err(Failure::bad_request(format!(
            "a label is 1 to {MAX_LABEL_BYTES} bytes of letters, digits, spaces and -_.:/+@"
        )));
    }
    let encoding = Encoding::of(&head.headers)?;
    let decode = move |limit| -> Result<Upload, Failure> {
        let ledger = Ledger::unpack(&encoding.decode(&bytes, limit)?).map_err(|error| {
            Failure::bad_request(format!("the body is no snapshot or merged file: {error}"))
        })?;
        Ok(Upload::new(&ledger, &label, trust)?)
    };
    let upload = match decode(limit.min(SMALL)) {
        Err(failure) if failure.status == StatusCode::PAYLOAD_TOO_LARGE => {
            // The turn goes with the work, which outlives a client that hangs up.
            let turn = collector.decoder.clone().acquire_owned().await;
            collector.blocking(move |_| decode(limit).inspect(|_| drop(turn))).await?
        }
        small => {
            drop(decode);
            small?
        }
    };
    drop(room);
    let room = collector.reserve(upload.bytes())?;
    collector.writer.write(upload, room).await?;
    Ok(Json(json!({ "stored": true })))
}

impl Collector {
    fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Failure> {
        let permits =
            self.memory.clone().try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX));
        permits.map_err(|_| Failure::busy("the collector is busy", 1))
    }
}
