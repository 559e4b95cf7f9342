//! The file that tells a build which code is known to be live.
//!
//! After a header, each line is `KEY BODY DATE BLOCKS NAME`: two hashes in hexadecimal, the day the
//! blocks were seen, an `x` for each live block and a `.` for each other, and a name for people.
//! Lines are sorted, so a compile reads only the few that a binary search visits.
//!
//! Invariant: a lookup finds the very line asked for or nothing, whatever is wrong with the file.
//! Code with no line is probed, so damage can cost speed but never a verdict.

mod line;
mod read;

pub use line::{Row, write};
use metabol_map::Day;
pub use read::{Baseline, BaselineError};

const HEADER: &str = "metabol baseline ";
const VERSION: &str = "1";

/// What is known of one function with one body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub day: Day,
    /// One for each node of the function's graph.
    pub live: Vec<bool>,
}

#[cfg(test)]
mod tests;
