//! Finds, reads and merges what instrumented programs recorded.

mod error;
mod gather;
mod hits;
mod ledger;
mod live;
mod model;
mod packed;
mod part;
mod search;
mod timeline;

pub use error::{EvidenceError, SetAside};
pub use gather::{Collected, Gathered, collect, for_each_part, gather, today};
pub use hits::BuildHits;
pub use ledger::Ledger;
pub use model::{BuildId, Cells, Evidence, Exposure};
pub use part::Part;
pub use search::search_paths;

#[cfg(test)]
mod tests;
