//! PostgreSQL, which any number of collectors may share.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use postgres::config::SslMode;
use postgres::types::{ToSql, Type};
use postgres::{Client, Config, NoTls};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::value::Value;
use super::{Param, Row, Sql};
use crate::{Result, StoreError};

const TIMEOUT: Duration = Duration::from_secs(10);

/// The settings override a server that does not sync commits, and free the lock of a collector
/// that hangs. The lock's number spells "metabol".
const BEGIN_WRITE: &str = "
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SELECT set_config('synchronous_commit', 'on', true)
        WHERE current_setting('synchronous_commit') = 'off';
    SET LOCAL idle_in_transaction_session_timeout = '20s';
    SET LOCAL lock_timeout = '30s';
    SELECT pg_advisory_xact_lock(x'6d657461626f6c'::bigint)";

pub fn config(url: &str) -> Result<Box<Config>> {
    // The driver knows only `require`, which here always checks the certificate and the name.
    let mut config: Config = url.replace("sslmode=verify-full", "sslmode=require").parse()?;
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(TIMEOUT);
    }
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    // A server that vanishes must not hold the writer for the system's two hours.
    config.tcp_user_timeout(3 * TIMEOUT).keepalives_idle(TIMEOUT).keepalives_interval(TIMEOUT);
    Ok(Box::new(config))
}

pub fn connect(config: &Config) -> Result<Client> {
    if config.get_ssl_mode() != SslMode::Require {
        return Ok(config.connect(NoTls)?);
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    // The other provider is a long C build.
    #[allow(deprecated)]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| StoreError::Database(error.to_string()))?;
    let tls = tls.with_root_certificates(roots).with_no_client_auth();
    Ok(config.connect(MakeRustlsConnect::new(tls))?)
}

impl Sql for Client {
    /// Statements are not prepared, as a plan made for empty tables would outlive them.
    fn run(&mut self, statement: &str, params: &[Param]) -> Result<Vec<Row>> {
        let params = Vec::from_iter(params.iter().map(|param| match param {
            Param::Number(number) => (number as &(dyn ToSql + Sync), Type::INT8),
            Param::Text(text) => (text as _, Type::TEXT),
            Param::Bytes(bytes) => (bytes as _, Type::BYTEA),
        }));
        let convert = |row: postgres::Row| {
            let values =
                row.columns().iter().enumerate().map(|(at, column)| match *column.type_() {
                    Type::INT8 => row.try_get(at).map(Value::Number),
                    Type::TEXT => row.try_get(at).map(Value::Text),
                    _ => row.try_get(at).map(Value::Bytes),
                });
            Ok(Row(values.collect::<Result<Vec<_>, _>>()?.into_iter()))
        };
        self.query_typed(statement, &params)?.into_iter().map(convert).collect()
    }

    fn script(&mut self, statements: &str) -> Result<()> {
        Ok(self.batch_execute(statements)?)
    }

    fn begin_write(&mut self) -> Result<()> {
        self.script(BEGIN_WRITE)
    }

    fn begin_read(&mut self) -> Result<()> {
        self.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    }

    fn key_and_bytes_types(&self) -> (&'static str, &'static str) {
        ("BIGINT", "BYTEA")
    }
}

impl From<postgres::Error> for StoreError {
    fn from(error: postgres::Error) -> Self {
        let cause = error.source().map(|cause| format!(": {cause}"));
        StoreError::Database(format!("{error}{}", cause.unwrap_or_default()))
    }
}
