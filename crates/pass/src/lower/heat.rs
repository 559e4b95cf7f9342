//! Guesses how often each probe will run, which decides whether it is made fast or small.

use metabol_flow::Watch;
use metabol_llvm::{Attribute, Function};
use metabol_map::Unit;

use crate::groups::Groups;
use crate::marks::Mark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heat {
    Cold,
    Warm,
    Hot,
}

pub struct Heats {
    /// For each site, whether a baseline's runs never reached it.
    idle: Vec<bool>,
    /// For each function and block, how often it runs for one call.
    frequencies: Vec<Vec<f64>>,
}

impl Heats {
    pub fn new(unit: &Unit, functions: &[(Function<'_>, Groups<'_>)]) -> Self {
        let idle = unit.functions.iter().flat_map(|function| {
            function
                .graph
                .iter()
                .map(|node| function.baseline_day.is_some() && node.watch == Watch::Marked)
        });
        let cold = Attribute::named("cold");
        let frequencies =
            functions.iter().map(|(function, groups)| match cold.is_on(***function) {
                true => vec![0.0; groups.layout.blocks.len()],
                false => function.block_frequencies(),
            });
        Heats { idle: idle.collect(), frequencies: frequencies.collect() }
    }

    pub fn of(&self, function: usize, block: u32, marks: &[Mark]) -> Heat {
        let frequency = self.frequencies[function][block as usize];
        if marks.iter().any(|mark| mark.proves && self.idle[mark.site.0 as usize])
            || frequency < crate::tune("COLD", 0.001)
        {
            Heat::Cold
        } else if frequency < crate::tune("HOT", 0.0) {
            Heat::Warm
        } else {
            Heat::Hot
        }
    }
}
