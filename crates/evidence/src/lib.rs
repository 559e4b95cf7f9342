//! Finds, reads and merges what instrumented programs recorded.

mod model;

pub use model::{BuildId, Cells, Evidence, Exposure};
