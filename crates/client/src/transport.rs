//! Checks a collector's address, and sets up connections to it.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{Certificate, TlsConfig};

use crate::ClientError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest silence, which includes the time that the collector takes over a report.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const CALL_TIMEOUT: Duration = Duration::from_secs(30 * 60);

pub fn parse_address(url: &str) -> Result<Uri, ClientError> {
    let uri: Uri = url.parse().or(Err(ClientError::Address("is not a URL")))?;
    let fault = if !matches!(uri.scheme_str(), Some("http" | "https")) {
        "must start with https:// or http://"
    } else if uri.authority().is_some_and(|authority| authority.as_str().contains('@')) {
        "must hold no user or password, as the token comes from METABOL_TOKEN"
    } else if url.contains(['?', '#']) {
        "must hold no query or fragment"
    } else {
        return Ok(uri);
    };
    Err(ClientError::Address(fault))
}

pub fn agent(server: &Uri) -> Result<Agent, ClientError> {
    let mut config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("metabol/", env!("CARGO_PKG_VERSION")))
        .timeout_resolve(Some(CONNECT_TIMEOUT))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(IDLE_TIMEOUT))
        .timeout_per_write(Some(IDLE_TIMEOUT))
        .timeout_global(Some(CALL_TIMEOUT));
    if is_loopback(server.host().unwrap_or_default()) {
        // A proxy would see the token, and could not reach this machine's loopback.
        config = config.proxy(None);
    }
    if server.scheme_str() == Some("https") {
        config = config.tls_config(system_trust()?);
    }
    Ok(config.build().new_agent())
}

fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// The system's authorities, rather than a built-in list, as collectors are often private.
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc"
)]
fn system_trust() -> Result<TlsConfig, ClientError> {
    let found = rustls_native_certs::load_native_certs().certs;
    if found.is_empty() {
        return Err(ClientError::NoCertificates);
    }
    let roots = found.iter().map(|der| Certificate::from_der(der).to_owned());
    Ok(TlsConfig::builder()
        .root_certs(roots.into())
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build())
}
