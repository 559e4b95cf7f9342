//! Why a call failed, and what to do about it.

use std::io::ErrorKind::{BrokenPipe, ConnectionReset};
use std::time::Duration;

use crate::backoff::LONGEST_BRIEF_WAIT;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    // The address is not repeated, as it may hold a password.
    #[error("the server's address {0}; give one such as https://metabol.example.com")]
    Address(&'static str),
    #[error("no token for the collector; set {0}")]
    NoToken(&'static str),
    #[error("the token in {0} has a character that HTTP cannot carry; copy it again")]
    BadToken(&'static str),
    #[error("found no trusted certificates; install ca-certificates, or set SSL_CERT_FILE")]
    NoCertificates,
    #[error(
        "no answer from {server}: {cause}; check the address, and that `metabol serve` runs there"
    )]
    Unreachable { server: String, cause: ureq::Error },
    #[error(
        "no secure connection to {server}: {cause}; check that it serves https, and name a private \
         certificate authority in SSL_CERT_FILE"
    )]
    Insecure { server: String, cause: String },
    #[error("{server} redirects to {to:?}; the token is not sent on, so give the final address")]
    Redirected { server: String, to: String },
    #[error("{server} refused the token in {variable}: {message}")]
    Denied { server: String, status: u16, variable: &'static str, message: String },
    #[error("{server} cannot serve this now ({status}): {message}; try again later")]
    Busy { server: String, status: u16, message: String, retry_after: Option<Duration> },
    #[error("{server} answered {status}: {message}")]
    Rejected { server: String, status: u16, message: String },
    #[error("{server} answered {status}, but not as a metabol collector does; check the address")]
    NotCollector { server: String, status: u16 },
}

impl ClientError {
    /// The fault lies in the body that was sent: it will never be taken, but others may be.
    pub fn blames_body(&self) -> bool {
        matches!(self, ClientError::Rejected { status: 400 | 409 | 413 | 422, .. })
    }

    /// The server failed or hung up, which it may do each time that it gets this body.
    pub fn may_blame_body(&self) -> bool {
        match self {
            ClientError::Unreachable { cause: ureq::Error::Io(error), .. } => {
                matches!(error.kind(), BrokenPipe | ConnectionReset)
            }
            _ => matches!(self, ClientError::Busy { status: 500, .. }),
        }
    }

    /// A collector answers so when one build is out of room or of labels, yet takes the others.
    pub fn may_blame_build(&self) -> bool {
        match self {
            ClientError::Busy { status: 429, retry_after, .. } => {
                *retry_after > Some(LONGEST_BRIEF_WAIT)
            }
            _ => matches!(self, ClientError::Denied { status: 403, .. }),
        }
    }

    /// The same call may succeed later with no change on this side.
    pub fn is_temporary(&self) -> bool {
        matches!(self, ClientError::Unreachable { .. } | ClientError::Busy { .. })
    }

    /// How long the server asked to be left alone.
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            ClientError::Busy { retry_after, .. } => *retry_after,
            _ => None,
        }
    }
}
