//! Why a request failed, as the client is told.

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use metabol_store::{Refusal, StoreError};
use serde_json::json;

#[derive(Clone, Debug)]
pub struct Failure {
    pub status: StatusCode,
    pub message: String,
    /// In seconds.
    retry_after: Option<u32>,
}

impl Failure {
    pub fn new(status: StatusCode, message: impl ToString) -> Failure {
        Failure { status, message: message.to_string(), retry_after: None }
    }

    pub fn bad_request(message: impl ToString) -> Failure {
        Failure::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn busy(message: impl ToString, seconds: u32) -> Failure {
        Failure {
            retry_after: Some(seconds),
            ..Failure::new(StatusCode::TOO_MANY_REQUESTS, message)
        }
    }

    pub fn unavailable(message: impl ToString) -> Failure {
        Failure { retry_after: Some(1), ..Failure::new(StatusCode::SERVICE_UNAVAILABLE, message) }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(json!({ "error": self.message }))).into_response();
        let headers = response.headers_mut();
        if let Some(seconds) = self.retry_after {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            for scheme in ["Basic realm=\"metabol\"", "Bearer"] {
                headers.append(header::WWW_AUTHENTICATE, HeaderValue::from_static(scheme));
            }
        }
        response
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let status = match refusal {
            Refusal::NoRoom(_) => return Failure::busy(refusal, 600),
            Refusal::WrongBuild(_) => StatusCode::CONFLICT,
            Refusal::TooManyLabels(_) => StatusCode::FORBIDDEN,
            Refusal::TooLarge(..) => StatusCode::PAYLOAD_TOO_LARGE,
            Refusal::Empty => StatusCode::BAD_REQUEST,
        };
        Failure::new(status, refusal)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Refused(refusal) => refusal.into(),
            StoreError::UnknownBuild(_) => Failure::new(StatusCode::NOT_FOUND, error),
            _ => Failure::unavailable(format!("the store failed: {error}")),
        }
    }
}

impl From<QueryRejection> for Failure {
    fn from(rejection: QueryRejection) -> Self {
        Failure::bad_request(rejection.body_text())
    }
}

impl From<PathRejection> for Failure {
    fn from(rejection: PathRejection) -> Self {
        Failure::bad_request(rejection.body_text())
    }
}

impl From<tokio::task::JoinError> for Failure {
    fn from(_: tokio::task::JoinError) -> Self {
        Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "the collector failed; see its log")
    }
}
