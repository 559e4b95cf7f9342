//! Counts distinct hosts in bounded room, by keeping the smallest hashes of their ids.
//!
//! Invariant: merging is commutative and idempotent.

/// Counts below this are exact. Above it, the standard error is 1 / sqrt(KEPT), or 3%.
const KEPT: usize = 1024;
const HASH_RANGE: f64 = (1_u64 << 63) as f64;

/// A set of hosts. It collects from hashes of 63 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hosts(Vec<u64>);

impl Hosts {
    pub fn count(&self) -> u64 {
        match self.0.get(KEPT - 1) {
            Some(&largest) => {
                ((KEPT - 1) as f64 * HASH_RANGE / largest as f64).max(KEPT as f64) as u64
            }
            None => self.0.len() as u64,
        }
    }

    pub fn merge(&mut self, other: &Hosts) {
        *self = self.0.iter().chain(&other.0).copied().collect();
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|hash| hash.to_le_bytes()).collect()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Hosts {
        Hosts(bytes.as_chunks().0.iter().map(|&hash| u64::from_le_bytes(hash)).collect())
    }
}

impl FromIterator<u64> for Hosts {
    fn from_iter<I: IntoIterator<Item = u64>>(hashes: I) -> Hosts {
        let mut hashes = Vec::from_iter(hashes);
        // The stable sort merges two ascending runs in linear time.
        hashes.sort();
        hashes.dedup();
        hashes.truncate(KEPT);
        Hosts(hashes)
    }
}
