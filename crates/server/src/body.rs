//! Reads requests' bodies within limits of size and time.

use std::borrow::Cow;
use std::io::Read;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode, header};
use flate2::bufread::MultiGzDecoder;
use http_body_util::BodyExt;
use hyper::body::Body as _;
use tokio::time::timeout;

use crate::Failure;

const READ_TIME: Duration = Duration::from_secs(300);
const SILENCE: Duration = Duration::from_secs(20);
const DISCARD_TIME: Duration = Duration::from_secs(5);

/// `reserve` is asked for each piece as it arrives, so a length that is only declared takes no room.
pub async fn read(
    mut body: Body,
    limit: usize,
    mut reserve: impl FnMut(usize) -> Result<(), Failure>,
) -> Result<Vec<u8>, Failure> {
    let late = |_| Failure::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly");
    let pieces = async {
        if body.size_hint().lower() > limit as u64 {
            return Err(too_large(limit));
        }
        let mut bytes = Vec::new();
        while let Some(frame) = timeout(SILENCE, body.frame()).await.map_err(late)? {
            let frame = frame.or(Err(Failure::bad_request("the body is cut short")))?;
            let piece = frame.into_data().unwrap_or_default();
            if bytes.len() + piece.len() > limit {
                return Err(too_large(limit));
            }
            reserve(piece.len())?;
            bytes.extend_from_slice(&piece);
        }
        Ok(bytes)
    };
    let result = timeout(READ_TIME, pieces).await.map_err(late).flatten();
    result.inspect_err(|_| discard(body))
}

/// Closing a connection with unread bytes resets it, and the client would never see the answer.
pub fn discard(mut body: Body) {
    let drain = async move { while let Some(Ok(_)) = body.frame().await {} };
    tokio::spawn(timeout(DISCARD_TIME, drain));
}

#[derive(Clone, Copy)]
pub enum Encoding {
    Plain,
    Gzip,
}

impl Encoding {
    pub fn of(headers: &HeaderMap) -> Result<Encoding, Failure> {
        let name =
            headers.get(header::CONTENT_ENCODING).map(|it| it.as_bytes().to_ascii_lowercase());
        match name.as_deref() {
            None | Some(b"identity") => Ok(Encoding::Plain),
            Some(b"gzip" | b"x-gzip") => Ok(Encoding::Gzip),
            _ => Err(Failure::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "the only Content-Encoding that is taken is gzip",
            )),
        }
    }

    pub fn decode(self, bytes: &[u8], limit: usize) -> Result<Cow<'_, [u8]>, Failure> {
        let plain = match self {
            Encoding::Plain => Cow::Borrowed(bytes),
            Encoding::Gzip => {
                let mut plain = Vec::new();
                (MultiGzDecoder::new(bytes).take(limit as u64 + 1).read_to_end(&mut plain))
                    .map_err(|error| {
                        Failure::bad_request(format!("the gzip data is bad: {error}"))
                    })?;
                Cow::Owned(plain)
            }
        };
        if plain.len() > limit { Err(too_large(limit)) } else { Ok(plain) }
    }
}

fn too_large(limit: usize) -> Failure {
    let message = format!("the body is larger than {limit} bytes, as sent or decompressed");
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message)
}
