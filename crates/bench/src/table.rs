//! Markdown tables.

use std::fmt::{self, Display};

use crate::timing::mean;

pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "### {}\n\n| {} |", self.title, self.header.join(" | "))?;
        writeln!(out, "| --- |{}", " --: |".repeat(self.header.len() - 1))?;
        self.rows.iter().try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
    }
}

/// A ratio to the plain build, as a percentage more or less.
pub fn overhead(ratio: f64) -> String {
    format!("{:+.1}%", (ratio - 1.0) * 100.0)
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    mean(&ratios.iter().map(|ratio| ratio.ln()).collect::<Vec<_>>()).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overheads_average_as_ratios() {
        assert_eq!(overhead(geometric_mean(&[1.0, 1.21])), "+10.0%");
        assert_eq!(overhead(geometric_mean(&[2.0, 0.125])), "-50.0%");
    }
}
