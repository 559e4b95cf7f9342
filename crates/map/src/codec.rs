//! The bytes of a map section: frames, with any number of zero bytes between them.
//!
//! A frame is `MTBM`, a `u32` version, the payload's `u64` length and `u64` XXH3 hash (all little
//! endian), then the payload: one [`Entry`] in postcard's encoding.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Link, Unit, UnitId};

const MAGIC: [u8; 4] = *b"MTBM";
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Unit(Unit),
    Link(Link),
}

/// An entry that is not decoded yet, so that readers can skip it or decode it on another thread.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    /// For a unit, the id under which its cells are recorded.
    pub id: UnitId,
    payload: &'a [u8],
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MapError {
    #[error("the map is cut short")]
    Truncated,
    #[error("the map is damaged")]
    Damaged,
    #[error(
        "the map has format version {0}, but this metabol reads version {VERSION}; upgrade metabol"
    )]
    Version(u32),
}

impl Entry {
    /// Returns the entry's id and its frame.
    pub fn encode(&self) -> (UnitId, Vec<u8>) {
        let payload = postcard::to_stdvec(self).expect("a map has no sequence of unknown length");
        let hash = xxh3_64(&payload);
        let length = payload.len() as u64;
        let frame = [
            &MAGIC[..],
            &VERSION.to_le_bytes(),
            &length.to_le_bytes(),
            &hash.to_le_bytes(),
            &payload,
        ];
        (UnitId(hash), frame.concat())
    }
}

impl Frame<'_> {
    pub fn decode(&self) -> Result<Entry, MapError> {
        if xxh3_64(self.payload) != self.id.0 {
            return Err(MapError::Damaged);
        }
        match postcard::from_bytes(self.payload) {
            Ok(Entry::Unit(unit)) if !unit.is_consistent() => Err(MapError::Damaged),
            Ok(entry) => Ok(entry),
            Err(_) => Err(MapError::Damaged),
        }
    }
}

/// Splits a map section into its frames.
pub fn frames(mut section: &[u8]) -> Result<Vec<Frame<'_>>, MapError> {
    let mut frames = Vec::new();
    while let Some(start) = section.iter().position(|&byte| byte != 0) {
        section = &section[start..];
        if take(&mut section)? != MAGIC {
            return Err(MapError::Damaged);
        }
        let version = u32::from_le_bytes(take(&mut section)?);
        if version != VERSION {
            return Err(MapError::Version(version));
        }
        let length = u64::from_le_bytes(take(&mut section)?);
        let id = UnitId(u64::from_le_bytes(take(&mut section)?));
        let payload = usize::try_from(length).ok().and_then(|length| section.split_off(..length));
        frames.push(Frame { id, payload: payload.ok_or(MapError::Truncated)? });
    }
    Ok(frames)
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], MapError> {
    let (head, rest) = bytes.split_first_chunk().ok_or(MapError::Truncated)?;
    *bytes = rest;
    Ok(*head)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Probe, SiteId, SourceFile};

    fn unit() -> Unit {
        Unit {
            files: vec![SourceFile { path: b"caf\xe9.c".into(), digest: Some(7) }],
            ..Unit::default()
        }
    }

    fn read(section: &[u8]) -> Result<Vec<Entry>, MapError> {
        frames(section)?.iter().map(Frame::decode).collect()
    }

    #[test]
    fn frames_survive_the_linkers_padding() {
        let entries = [Entry::Unit(unit()), Entry::Link(Link::default())];
        let section =
            [entries[0].encode().1, vec![0; 5], entries[1].encode().1, vec![0; 3]].concat();
        assert_eq!(read(&section).unwrap(), entries);
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_refused() {
        let (_, frame) = Entry::Unit(unit()).encode();
        let mut random = fastrand::Rng::with_seed(1);
        for at in 1..frame.len() {
            assert_eq!(read(&frame[..at]), Err(MapError::Truncated));
            let mut changed = frame.clone();
            changed[at] ^= random.u8(1..);
            assert!(read(&changed).is_err());
        }
    }

    #[test]
    fn a_probe_of_no_site_is_refused() {
        let probes = vec![Probe { proves: vec![SiteId(0)], permits: vec![] }];
        assert_eq!(
            read(&Entry::Unit(Unit { probes, ..unit() }).encode().1),
            Err(MapError::Damaged)
        );
    }
}
