//! What a team has decided to keep.

use std::collections::HashMap;

use crate::{FunctionIndex, GroupId};

/// Each with its reason.
#[derive(Clone, Debug, Default)]
pub struct Keep {
    /// A live function stands for its untaken branches.
    pub functions: HashMap<FunctionIndex, String>,
    pub groups: HashMap<GroupId, String>,
}
