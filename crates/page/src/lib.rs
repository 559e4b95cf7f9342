//! Self-contained web pages. Each has the styles and widgets of `assets/`, and adds its own.
//!
//! A page's scripts are joined into one module, so they share their top-level names.
//!
//! Invariant: users' text enters a page only as its escaped title or inside a [`Blob`], and scripts
//! put it in the document only as text nodes.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::Serialize;

const STYLES: [&str; 2] =
    [include_str!("../assets/base.css"), include_str!("../assets/treemap.css")];
const SCRIPTS: [&str; 6] = [
    include_str!("../assets/dom.js"),
    include_str!("../assets/blob.js"),
    include_str!("../assets/list.js"),
    include_str!("../assets/table.js"),
    include_str!("../assets/squarify.js"),
    include_str!("../assets/treemap.js"),
];
const POLICY: &str =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";
/// Pieces are compressed on all cores.
const PIECE_BYTES: usize = 512 << 10;
const LEVEL: Compression = Compression::new(2);

#[derive(Default)]
pub struct Page {
    pub title: String,
    pub styles: Vec<&'static str>,
    pub scripts: Vec<&'static str>,
    /// Each with the name that scripts give to `readText` or `readJson`.
    pub blobs: Vec<(String, Blob)>,
}

/// Data that the browser unpacks only when a script asks for it.
pub struct Blob(Vec<String>);

impl Blob {
    pub fn text(text: &[u8]) -> Self {
        let pack = |piece: &[u8]| {
            let mut encoder = GzEncoder::new(Vec::new(), LEVEL);
            let packed = encoder.write_all(piece).and_then(|()| encoder.finish());
            BASE64_STANDARD.encode(packed.expect("memory takes every write"))
        };
        Blob(text.par_chunks(PIECE_BYTES).map(pack).collect())
    }

    pub fn json(value: &impl Serialize) -> Self {
        Blob::text(&serde_json::to_vec(value).expect("a page's data has only strings as keys"))
    }
}

impl Page {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        write!(
            out,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}{}</style>
<body>
<noscript>This page needs JavaScript.</noscript>
"#,
            html_escape::encode_text(&self.title),
            STYLES.concat(),
            self.styles.concat(),
        )?;
        for (name, Blob(pieces)) in &self.blobs {
            let name = html_escape::encode_double_quoted_attribute(name);
            write!(out, r#"<script type="application/gzip" id="blob-{name}">"#)?;
            pieces.iter().try_for_each(|piece| write!(out, "{piece} "))?;
            writeln!(out, "</script>")?;
        }
        writeln!(
            out,
            "<script type=\"module\">{}{}</script>",
            SCRIPTS.concat(),
            self.scripts.concat()
        )
    }
}
