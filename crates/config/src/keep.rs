//! The `[[keep]]` tables: dead code that a team has decided to keep, and why.

use serde::Deserialize;

/// It keeps what matches every pattern that it has.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Fields")]
pub struct Keep(pub Fields);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fields {
    /// A glob on the symbol, or on the name with or without its parameters.
    pub function: Option<String>,
    /// A glob on the path from the folder of `metabol.toml`.
    pub file: Option<String>,
    pub group: Option<String>,
    pub reason: String,
}

impl TryFrom<Fields> for Keep {
    type Error = &'static str;

    fn try_from(fields: Fields) -> Result<Self, Self::Error> {
        if fields.group.is_some() == (fields.function.is_some() || fields.file.is_some()) {
            return Err("a [[keep]] needs either `group`, or `function`, `file` or both");
        }
        if fields.group.as_ref().is_some_and(|id| u64::from_str_radix(id, 16).is_err()) {
            return Err("`group` must be an id as the report prints it");
        }
        Ok(Keep(fields))
    }
}
