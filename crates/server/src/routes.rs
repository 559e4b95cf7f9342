//! The API's routes, and who may use them.
//!
//! Invariant: a route needs the main token unless [`admit`] says otherwise.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post, put};
use metabol_store::Trust;

use crate::{Collector, Failure, body, builds, history, metrics, page, upload};

const EVIDENCE: &str = "/v1/evidence";
const HEALTH: &str = "/healthz";
const DESCRIPTION: &str = "/openapi.json";

pub fn router(collector: Arc<Collector>) -> Router {
    let description = ([(header::CONTENT_TYPE, "application/json")], include_str!("openapi.json"));
    Router::new()
        .route(EVIDENCE, post(upload::post))
        .route("/v1/builds", get(builds::list))
        .route("/v1/builds/{id}", put(builds::put))
        .route("/v1/history", get(history::get))
        .route("/", get(page::get))
        .route("/v1/pending", delete(builds::discard_pending))
        .route("/metrics", get(metrics::get))
        .route(HEALTH, get(metrics::health))
        .route(DESCRIPTION, get(description))
        .fallback(async |request| unknown(StatusCode::NOT_FOUND, request))
        .method_not_allowed_fallback(async |request| {
            unknown(StatusCode::METHOD_NOT_ALLOWED, request)
        })
        .layer(middleware::from_fn_with_state(collector.clone(), guard))
        .with_state(collector)
}

fn unknown(status: StatusCode, request: Request) -> Failure {
    body::discard(request.into_body());
    Failure::new(status, format!("there is no such request; {DESCRIPTION} lists them"))
}

async fn guard(
    State(collector): State<Arc<Collector>>,
    mut request: Request,
    next: Next,
) -> Response {
    let mut response = match admit(&collector, &mut request) {
        Ok(()) => next.run(request).await,
        Err(failure) => {
            body::discard(request.into_body());
            failure.into_response()
        }
    };
    collector.metrics.count(response.status());
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

fn admit(collector: &Collector, request: &mut Request) -> Result<(), Failure> {
    let address = request.extensions().get::<IpAddr>();
    if address.is_some_and(|&address| !collector.rate.allows(address, Instant::now())) {
        let limit = collector.options.max_rate;
        return Err(Failure::busy(format!("more than {limit} requests a second"), 1));
    }
    let (method, path) = (request.method(), request.uri().path());
    if [HEALTH, DESCRIPTION].contains(&path) {
        return Ok(());
    }
    let Some(trust) = collector.tokens.trust(method, request.headers()) else {
        let message = "the token is missing or wrong; send `Authorization: Bearer TOKEN`";
        return Err(Failure::new(StatusCode::UNAUTHORIZED, message));
    };
    if trust == Trust::App && (method, path) != (&Method::POST, EVIDENCE) {
        return Err(Failure::new(StatusCode::FORBIDDEN, "this token can only upload evidence"));
    }
    request.extensions_mut().insert(trust);
    Ok(())
}
