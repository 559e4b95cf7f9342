//! `metabol token`: the token that apps carry.

use std::env::{self, VarError};
use std::io::Write;

use anyhow::{Context, bail};

use crate::output;

pub const MAIN_VARIABLE: &str = "METABOL_TOKEN";
pub const UPLOAD_VARIABLE: &str = "METABOL_UPLOAD_TOKEN";

/// Print the upload-only token that belongs to METABOL_TOKEN, for apps to carry
#[derive(clap::Args)]
pub struct Args {}

pub fn run(Args {}: Args) -> anyhow::Result<()> {
    let derived = from_environment(MAIN_VARIABLE)?.map(|main| metabol_server::upload_token(&main));
    let token = (from_environment(UPLOAD_VARIABLE)?.or(derived))
        .with_context(|| format!("set {MAIN_VARIABLE} to the collector's main token"))?;
    output::write(None, |out| writeln!(out, "{token}"))
}

/// Tokens are not options, as other users can see a command's arguments. A file's line ending is
/// no part of one, and an empty one is none.
pub fn from_environment(variable: &str) -> anyhow::Result<Option<String>> {
    match env::var(variable) {
        Ok(token) => Ok(Some(token.trim().to_owned()).filter(|token| !token.is_empty())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => bail!("{variable} is not UTF-8"),
    }
}
