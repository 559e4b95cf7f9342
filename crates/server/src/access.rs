//! Tokens, and who a request comes from.
//!
//! Invariant: only digests of tokens are stored or compared, so neither a copy of the store nor the
//! time that a comparison takes gives one away.

use axum::http::{HeaderMap, Method, header};
use base64::prelude::*;
use metabol_store::{Store, StoreError, Trust};
use sha2::{Digest, Sha256};

type TokenDigest = [u8; 32];

pub struct Tokens {
    main: TokenDigest,
    upload: TokenDigest,
}

#[derive(Debug, thiserror::Error)]
pub enum TokenError {
    #[error("the upload token is the main token, so apps could read everything; choose another")]
    Same,
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The token for apps that belongs to a main token, which cannot be worked out from it.
pub fn upload_token(main: &str) -> String {
    let digest = digest(format!("metabol upload token\0{main}").as_bytes());
    format!("upload_{}", BASE64_URL_SAFE_NO_PAD.encode(digest))
}

impl Tokens {
    /// With no `main` token, the store's is used. If it has none yet, one is made and passed to
    /// `show`, for the only time.
    pub fn new(
        store: &Store,
        main: Option<&str>,
        upload: Option<&str>,
        show: impl FnOnce(&str),
    ) -> Result<Tokens, TokenError> {
        let mut tokens = match main {
            Some(main) => Tokens::of(main),
            None => Tokens::stored(store, show)?,
        };
        if let Some(upload) = upload {
            tokens.upload = digest(upload.as_bytes());
        }
        if tokens.main == tokens.upload { Err(TokenError::Same) } else { Ok(tokens) }
    }

    fn of(main: &str) -> Tokens {
        Tokens { main: digest(main.as_bytes()), upload: digest(upload_token(main).as_bytes()) }
    }

    fn stored(store: &Store, show: impl FnOnce(&str)) -> Result<Tokens, StoreError> {
        let mut random = [0; 32];
        getrandom::fill(&mut random)?;
        let token = format!("metabol_{}", BASE64_URL_SAFE_NO_PAD.encode(random));
        let made = Tokens::of(&token);
        let stored = store.setting("tokens", [made.main, made.upload].as_flattened())?;
        let &[main, upload] = stored.as_chunks().0 else { return Err(StoreError::Damaged) };
        if main == made.main {
            show(&token);
        }
        Ok(Tokens { main, upload })
    }

    pub(crate) fn trust(&self, method: &Method, headers: &HeaderMap) -> Option<Trust> {
        let credentials = str::from_utf8(headers.get(header::AUTHORIZATION)?.as_bytes()).ok()?;
        let (scheme, value) = credentials.split_once(' ')?;
        let token = if scheme.eq_ignore_ascii_case("bearer") {
            digest(value.trim().as_bytes())
        // A browser adds a remembered password to other sites' requests too, so it may only read.
        } else if scheme.eq_ignore_ascii_case("basic") && method.is_safe() {
            let pair = BASE64_STANDARD.decode(value.trim()).ok()?;
            digest(pair.splitn(2, |&byte| byte == b':').nth(1)?)
        } else {
            return None;
        };
        (token == self.main)
            .then_some(Trust::Owner)
            .or((token == self.upload).then_some(Trust::App))
    }
}

fn digest(token: &[u8]) -> TokenDigest {
    Sha256::digest(token).into()
}
