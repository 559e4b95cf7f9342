//! Talks to a collector over HTTP.
//!
//! Invariant: the token goes to the address that the user gave and nowhere else, and no error holds it.

mod backoff;
mod error;
mod transport;

use std::env;
use std::io::Write;
use std::time::Duration;

pub use backoff::{Backoff, with_retries};
pub use error::ClientError;
use flate2::Compression;
use flate2::write::GzEncoder;
use metabol_evidence::BuildId;
use ureq::http::header::{AUTHORIZATION, CONTENT_ENCODING, LOCATION, RETRY_AFTER};
use ureq::http::{HeaderValue, Response};
use ureq::{Agent, Body};

pub const TOKEN_VARIABLE: &str = "METABOL_TOKEN";
pub const UPLOAD_TOKEN_VARIABLE: &str = "METABOL_UPLOAD_TOKEN";

const MAX_ANSWER_BYTES: u64 = 4 << 30;
const MAX_ERROR_BYTES: u64 = 64 << 10;
const BINARY: &str = "application/octet-stream";

pub struct Client {
    agent: Agent,
    /// With no slash at its end.
    server: String,
    authorization: HeaderValue,
    /// Where the token came from.
    variable: &'static str,
}

impl Client {
    /// A client with the token in `$METABOL_TOKEN`.
    pub fn new(url: &str) -> Result<Client, ClientError> {
        let token = token_in(TOKEN_VARIABLE).ok_or(ClientError::NoToken(TOKEN_VARIABLE))?;
        Client::with_token(url, &token)
    }

    /// A client with the token in `$METABOL_UPLOAD_TOKEN`, or else that in `$METABOL_TOKEN`.
    pub fn for_uploads(url: &str) -> Result<Client, ClientError> {
        let (variable, token) = [UPLOAD_TOKEN_VARIABLE, TOKEN_VARIABLE]
            .into_iter()
            .find_map(|variable| Some((variable, token_in(variable)?)))
            .ok_or(ClientError::NoToken("METABOL_UPLOAD_TOKEN or METABOL_TOKEN"))?;
        Client::connect(url, &token, variable)
    }

    pub fn with_token(url: &str, token: &str) -> Result<Client, ClientError> {
        Client::connect(url, token, TOKEN_VARIABLE)
    }

    fn connect(url: &str, token: &str, variable: &'static str) -> Result<Client, ClientError> {
        let server = url.trim().trim_end_matches('/').to_owned();
        let agent = transport::agent(&transport::parse_address(&server)?)?;
        let mut authorization = HeaderValue::try_from(format!("Bearer {token}"))
            .ok()
            .filter(|_| token.is_ascii())
            .ok_or(ClientError::BadToken(variable))?;
        authorization.set_sensitive(true);
        Ok(Client { agent, server, authorization, variable })
    }

    pub fn server(&self) -> &str {
        &self.server
    }

    /// `path_and_query` starts with a slash, and is already percent-encoded.
    pub fn get(&self, path_and_query: &str) -> Result<Vec<u8>, ClientError> {
        self.get_with(path_and_query, [])
    }

    /// As [`Client::get`], with parameters that it encodes.
    pub fn get_with<'a>(
        &self,
        path: &str,
        parameters: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Vec<u8>, ClientError> {
        let request = self.agent.get(self.url(path)).query_pairs(parameters);
        let mut answer = self.accept(request.header(AUTHORIZATION, &self.authorization).call())?;
        let body = answer.body_mut().with_config().limit(MAX_ANSWER_BYTES);
        body.read_to_vec().map_err(|cause| self.failure(cause))
    }

    /// Sends a snapshot or a merged file. Once this succeeds the collector has stored it.
    pub fn upload(&self, packed: &[u8], label: Option<&str>) -> Result<(), ClientError> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        let body = encoder.write_all(packed).and_then(|()| encoder.finish());
        let request = (self.agent.post(self.url("/v1/evidence")))
            .query_pairs(label.map(|label| ("label", label)))
            .header(AUTHORIZATION, &self.authorization)
            .header(CONTENT_ENCODING, "gzip")
            .content_type(BINARY);
        self.acknowledge(request.send(body.expect("writing to memory cannot fail")))
    }

    /// Sends the bundle of the binary `name`.
    pub fn register(
        &self,
        build: BuildId,
        release: &str,
        name: &str,
        bundle: &[u8],
    ) -> Result<(), ClientError> {
        let request = (self.agent.put(self.url(&format!("/v1/builds/{build}"))))
            .query_pairs([("release", release), ("name", name)])
            .header(AUTHORIZATION, &self.authorization)
            .content_type(BINARY);
        self.acknowledge(request.send(bundle))
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.server)
    }

    /// A captive portal or a login page answers 200 too, and has stored nothing.
    fn acknowledge(&self, sent: Result<Response<Body>, ureq::Error>) -> Result<(), ClientError> {
        let mut answer = self.accept(sent)?;
        if answer.body().mime_type() == Some("text/html") {
            let status = answer.status().as_u16();
            return Err(ClientError::NotCollector { server: self.server.clone(), status });
        }
        // Reading to the end frees the connection for the next call.
        let body = answer.body_mut().with_config().limit(MAX_ERROR_BYTES).read_to_vec();
        body.map(drop).map_err(|cause| self.failure(cause))
    }

    fn accept(
        &self,
        sent: Result<Response<Body>, ureq::Error>,
    ) -> Result<Response<Body>, ClientError> {
        let mut answer = sent.map_err(|cause| self.failure(cause))?;
        let code = answer.status();
        if code.is_success() {
            return Ok(answer);
        }
        let explained = self.explanation(answer.body_mut());
        let is_explained = explained.is_some();
        let message = explained.unwrap_or_else(|| code.canonical_reason().unwrap_or("?").into());
        let header = |name| answer.headers().get(name).and_then(|value| value.to_str().ok());
        let (server, status) = (self.server.clone(), code.as_u16());
        Err(match status {
            300..=399 => {
                let to = self.printable(header(LOCATION).unwrap_or_default());
                ClientError::Redirected { server, to }
            }
            401 | 403 => ClientError::Denied { server, status, variable: self.variable, message },
            408 | 429 | 500.. => {
                let seconds = header(RETRY_AFTER).and_then(|value| value.parse().ok());
                let retry_after = seconds.map(Duration::from_secs);
                ClientError::Busy { server, status, message, retry_after }
            }
            // A proxy in front of the collector may have a size limit of its own.
            _ if is_explained || status == 413 => ClientError::Rejected { server, status, message },
            _ => ClientError::NotCollector { server, status },
        })
    }

    fn explanation(&self, body: &mut Body) -> Option<String> {
        let bytes = body.with_config().limit(MAX_ERROR_BYTES).read_to_vec().ok()?;
        let json: serde_json::Value = serde_json::from_slice(&bytes).ok()?;
        Some(self.printable(json.get("error")?.as_str()?))
    }

    /// A server's words go to terminals and logs, and a gateway's may quote the request.
    fn printable(&self, text: &str) -> String {
        let token = self.authorization.to_str().ok().and_then(|it| it.strip_prefix("Bearer "));
        let text = token.map_or_else(|| text.to_owned(), |token| text.replace(token, "[token]"));
        text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
    }

    fn failure(&self, cause: ureq::Error) -> ClientError {
        let server = self.server.clone();
        let tls = match &cause {
            ureq::Error::Rustls(error) => Some(error),
            ureq::Error::Io(error) => error.get_ref().and_then(|inner| inner.downcast_ref()),
            _ => None,
        };
        match tls {
            Some(error) => ClientError::Insecure { server, cause: error.to_string() },
            None => ClientError::Unreachable { server, cause },
        }
    }
}

/// Secret files often end in a line break.
fn token_in(variable: &str) -> Option<String> {
    let token = env::var_os(variable)?.to_string_lossy().trim().to_owned();
    Some(token).filter(|token| !token.is_empty())
}
