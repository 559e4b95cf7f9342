//! Registers and lists builds.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Query, Request, State};
use axum::http::StatusCode;
use metabol_image::Image;
use metabol_store::{BuildRecord, Store, today};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::body::{self, Encoding};
use crate::{Collector, Failure};

const MAX_BUNDLE_BYTES: usize = 512 << 20;
const MAX_NAME_BYTES: usize = 255;

#[derive(Deserialize)]
struct Parameters {
    release: String,
    name: String,
}

pub async fn put(
    State(collector): State<Arc<Collector>>,
    id: Result<Path<String>, PathRejection>,
    request: Request,
) -> Result<Json<Value>, Failure> {
    let (head, body) = request.into_parts();
    let bytes = body::read(body, MAX_BUNDLE_BYTES, |_| Ok(())).await?;
    let (Path(id), encoding) = (id?, Encoding::of(&head.headers)?);
    let Query(Parameters { release, name }) = Query::try_from_uri(&head.uri)?;
    for (what, text) in [("release", &release), ("name", &name)] {
        if !(1..=MAX_NAME_BYTES).contains(&text.len()) || text.contains(char::is_control) {
            return Err(Failure::bad_request(format!(
                "a {what} is 1 to {MAX_NAME_BYTES} bytes, with no control characters"
            )));
        }
    }
    let register = move |store: &Store| {
        let bundle = encoding.decode(&bytes, MAX_BUNDLE_BYTES)?;
        let Image { build, units, .. } =
            Image::from_bundle(&bundle).map_err(Failure::bad_request)?;
        if !id.eq_ignore_ascii_case(&build.to_string()) {
            let message = format!("the bundle is of build {build}, not the one in the URL");
            return Err(Failure::new(StatusCode::CONFLICT, message));
        }
        let record = BuildRecord { id: build, release, name, registered: today() };
        store.register(&record, &units, &bundle)?;
        Ok(Json(json!({ "stored": true })))
    };
    collector.blocking(register).await
}

pub async fn list(State(collector): State<Arc<Collector>>) -> Result<Json<Value>, Failure> {
    let describe = |BuildRecord { id, release, name, registered }| {
        let (id, registered) = (id.to_string(), registered.to_string());
        json!({ "id": id, "release": release, "name": name, "registered": registered })
    };
    Ok(Json(collector.blocking(Store::builds).await?.into_iter().map(describe).collect()))
}

pub async fn discard_pending(
    State(collector): State<Arc<Collector>>,
) -> Result<StatusCode, Failure> {
    collector.blocking(Store::discard_pending).await.map(|()| StatusCode::NO_CONTENT)
}
