//! A bundle: all that reports need from a binary, so that a collector can report without it.
//!
//! It is [`MAGIC`], [`VERSION`], [`Facts`] in postcard's encoding, the map section, then the hash of
//! all that. Invariant: it does not say where the binary is, what it is called or where it was linked.

use metabol_abi::hash;
use metabol_evidence::BuildId;
use metabol_map::{MapError, SymbolHash, UnitId};
use serde::{Deserialize, Serialize};

use crate::{Image, MapBytes};

const MAGIC: &[u8] = b"MTBLbndl";
const VERSION: u32 = 1;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BundleError {
    #[error("it is not a bundle; `metabol register` makes one from a binary")]
    Foreign,
    #[error(
        "the bundle has format version {0}, but this metabol reads version {VERSION}; use one \
         version of metabol to register and to serve"
    )]
    Version(u32),
    #[error("the bundle is damaged or cut short")]
    Damaged,
    #[error(transparent)]
    Map(#[from] MapError),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Facts {
    build: [u8; 16],
    is_library: bool,
    has_runtime: bool,
    exports: Vec<Box<str>>,
    units: Vec<(UnitId, u32)>,
    function_sizes: Vec<(SymbolHash, u32)>,
}

impl Image {
    pub fn to_bundle(&self) -> Vec<u8> {
        let facts = Facts {
            build: self.build.0,
            is_library: self.is_library,
            has_runtime: self.has_runtime,
            exports: self.exports.clone(),
            units: self.units.clone(),
            function_sizes: self.function_sizes(),
        };
        encode(&facts, self.map.bytes())
    }

    /// The image has no origins, and its `path` is its build id until the caller names it.
    pub fn from_bundle(bytes: &[u8]) -> Result<Image, BundleError> {
        let rest = bytes.strip_prefix(MAGIC).ok_or(BundleError::Foreign)?;
        let (version, rest) = rest.split_first_chunk().ok_or(BundleError::Damaged)?;
        let version = u32::from_le_bytes(*version);
        if version != VERSION {
            return Err(BundleError::Version(version));
        }
        let (contents, check) = rest.split_last_chunk().ok_or(BundleError::Damaged)?;
        if hash(&bytes[..bytes.len() - check.len()]) != u64::from_le_bytes(*check) {
            return Err(BundleError::Damaged);
        }
        let (facts, map) = postcard::take_from_bytes(contents).or(Err(BundleError::Damaged))?;
        let Facts { build, is_library, has_runtime, exports, units, function_sizes } = facts;
        let map = MapBytes::Bundled { map: map.to_vec(), function_sizes };
        if map.lacking(&units)? > 0 {
            return Err(BundleError::Damaged);
        }
        let build = BuildId(build);
        let (path, origins) = (build.to_string().into(), Vec::new());
        Ok(Image { path, build, is_library, has_runtime, exports, units, origins, map })
    }
}

fn encode(facts: &Facts, map: &[u8]) -> Vec<u8> {
    let facts = postcard::to_stdvec(facts).expect("facts have no sequence of unknown length");
    let mut bytes = [MAGIC, &VERSION.to_le_bytes(), &facts, map].concat();
    bytes.extend(hash(&bytes).to_le_bytes());
    bytes
}

#[cfg(test)]
mod tests {
    use metabol_map::{Entry, Link};

    use super::*;

    fn example() -> (Facts, Vec<u8>) {
        let (id, map) = Entry::Link(Link::default()).encode();
        let facts = Facts {
            build: [7; 16],
            is_library: true,
            has_runtime: false,
            exports: vec!["open".into()],
            units: vec![(id, 3)],
            function_sizes: vec![(SymbolHash::of(b"open"), 40)],
        };
        (facts, map)
    }

    #[test]
    fn a_bundle_comes_back_as_it_was() {
        let (facts, map) = example();
        let bytes = encode(&facts, &map);
        let image = Image::from_bundle(&bytes).unwrap();
        assert_eq!(image.function_sizes(), facts.function_sizes);
        assert_eq!(image.to_bundle(), bytes);
    }

    #[test]
    fn every_cut_and_every_changed_byte_is_refused() {
        let (facts, map) = example();
        let bytes = encode(&facts, &map);
        for at in 0..bytes.len() {
            assert!(Image::from_bundle(&bytes[..at]).is_err());
            let mut changed = bytes.clone();
            changed[at] ^= 1 << (at % 8);
            assert!(Image::from_bundle(&changed).is_err());
        }
    }

    #[test]
    fn a_bundle_that_lacks_a_units_map_is_refused() {
        let error = Image::from_bundle(&encode(&example().0, &[])).err();
        assert_eq!(error, Some(BundleError::Damaged));
    }
}
