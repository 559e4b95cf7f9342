//! Where marks go in a control-flow graph, and what their hits prove.
//!
//! Invariant: [`infer`] never calls a node that ran dead, whichever nodes were marked and wherever
//! the program stopped. Placement decides only cost and precision.

mod counts;
mod graph;
mod inference;
mod node;
mod placement;

pub use counts::{place_counters, solve_counts};
pub use graph::{Dominators, Graph, Loops};
pub use inference::{Implications, Verdict, infer};
pub use node::{Node, Stop, Watch, is_well_formed, without_baseline};
pub use placement::{Worth, place_marks};
