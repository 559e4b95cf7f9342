//! `metabol serve`: the collector.

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::TcpListener;

use anyhow::Context;
use clap::value_parser;
use metabol_server::{Options, Tokens};
use metabol_store::{Limits, Store};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::token::{MAIN_VARIABLE, UPLOAD_VARIABLE, from_environment};
use crate::output;

/// A shorter main token could be guessed from the upload token that apps carry.
const SAFE_TOKEN_BYTES: usize = 20;

/// Collect evidence from many machines
///
/// Requests need the token in METABOL_TOKEN, or else the one that is made and shown at the store's
/// first start. Apps carry the upload token, which `metabol token` prints.
#[derive(clap::Args)]
pub struct Args {
    /// The address and port. Port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7878")]
    listen: String,
    /// A SQLite file, or a postgres:// URL that many collectors may share
    #[arg(long, value_name = "PATH|URL", default_value = "metabol.db")]
    #[arg(env = "METABOL_STORE", hide_env_values = true)]
    store: OsString,
    /// The largest upload, as sent and decompressed
    #[arg(long, value_name = "MIB", default_value_t = 16, value_parser = value_parser!(u16).range(1..=512))]
    max_upload: u16,
    /// The most requests in a second from one address
    #[arg(long, value_name = "N", default_value_t = 50_000, value_parser = value_parser!(u32).range(1..))]
    max_rate: u32,
    /// Room for the evidence of builds that are not registered yet, for each of the two tokens
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().pending_bytes as u32 >> 20)]
    max_pending: u32,
    /// Fold older days into periods of 30. No hit is dropped
    #[arg(long, value_name = "DAYS", default_value_t = 400)]
    keep_days: u32,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let (main, upload) = (from_environment(MAIN_VARIABLE)?, from_environment(UPLOAD_VARIABLE)?);
    let listener = TcpListener::bind(&args.listen)
        .with_context(|| format!("cannot listen on {}", args.listen))?;
    let address = listener.local_addr()?;
    // The standard library's queue of 128 would make a burst of clients wait for a second.
    rustix::net::listen(&listener, i32::MAX)?;
    let files = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });

    let store = Store::open(&args.store).with_context(|| match args.store.to_string_lossy() {
        // A URL may hold a password.
        url if url.contains("://") || url.contains("password=") => "cannot open the store".into(),
        path => format!("cannot open the store {path}"),
    })?;
    let pending_bytes = u64::from(args.max_pending) << 20;
    let store = store.with_limits(Limits { pending_bytes, ..Limits::default() });
    let tokens = Tokens::new(&store, main.as_deref(), upload.as_deref(), |token| {
        say(&format!("Keep this token, as it is not shown again:\n{MAIN_VARIABLE}={token}"));
    })?;

    let warn = |message: &str| output::note("warning", message);
    if main.is_some_and(|token| token.len() < SAFE_TOKEN_BYTES) {
        warn(&format!(
            "{MAIN_VARIABLE} is short; use {SAFE_TOKEN_BYTES} or more random characters"
        ));
    }
    if !address.ip().is_loopback() {
        warn("tokens travel unencrypted; put a proxy with TLS in front of this address");
    }
    let Args { max_upload, max_rate, keep_days, .. } = args;
    let options = Options { max_upload: usize::from(max_upload) << 20, max_rate, keep_days, warn };
    let ready = || say(&format!("Listening on http://{address}"));
    Ok(metabol_server::serve(listener, store, tokens, options, ready)?)
}

/// A closed output does not stop the collector.
fn say(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}
