//! A build's hits as one bitmap: the bits of one unit after another, by ascending id.

use std::collections::BTreeMap;

use metabol_map::UnitId;

use crate::{Hits, Result, StoreError};

/// Returns whether any hit was new.
pub fn absorb(seen: &mut Vec<u8>, hits: &[u8]) -> bool {
    seen.resize(seen.len().max(hits.len()), 0);
    let mut new = 0;
    for (seen, hits) in seen.iter_mut().zip(hits) {
        new |= hits & !*seen;
        *seen |= hits;
    }
    new != 0
}

/// Each unit's id and number of probes, in the same bytes whatever their order.
pub struct UnitTable(pub Vec<u8>);

impl UnitTable {
    pub fn new(units: &[(UnitId, u32)]) -> UnitTable {
        let mut bytes = Vec::new();
        for (id, probes) in BTreeMap::from_iter(units.iter().copied()) {
            bytes.extend(id.0.to_le_bytes());
            bytes.extend(probes.to_le_bytes());
        }
        UnitTable(bytes)
    }

    pub fn split(&self, mut bitmap: &[u8]) -> Result<Hits> {
        let mut unit = |&[id @ .., a, b, c, d]: &[u8; 12]| {
            let bits = bitmap.split_off(..u32::from_le_bytes([a, b, c, d]).div_ceil(8) as usize)?;
            Some((UnitId(u64::from_le_bytes(id)), bits.to_vec()))
        };
        self.0.as_chunks().0.iter().map(|entry| unit(entry).ok_or(StoreError::Damaged)).collect()
    }
}
