//! Guesses how often each probe will run, which decides whether it is made fast or small.

use metabol_flow::Watch;
use metabol_llvm::{Attribute, Function};
use metabol_map::Unit;

use crate::groups::Groups;
use crate::marks::Mark;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heat {
    Cold,
    Unlikely,
    Likely,
    Looping,
}

/// A block is taken for cold below this share of its dominator's frequency. Only a hint in the
/// source, an exception or a call that never returns gets LLVM's estimate so low. Milder estimates
/// say nothing: in SQLite, the tenth of probes that they call coldest take a tenth of the hits.
const COLD_SHARE: f64 = 1.0 / 1500.0;

/// Outside loops, a block is likely from this many runs for each call.
const LIKELY_FREQUENCY: f64 = 0.3;

pub struct Heats {
    /// For each site, whether a baseline's runs never reached it.
    idle: Vec<bool>,
    /// For each function and block.
    predicted: Vec<Vec<Heat>>,
}

impl Heats {
    pub fn new(unit: &Unit, functions: &[(Function<'_>, Groups<'_>)]) -> Self {
        let idle = unit.functions.iter().flat_map(|function| {
            function
                .graph
                .iter()
                .map(|node| function.baseline_day.is_some() && node.watch == Watch::Marked)
        });
        let predicted = functions.iter().map(|(function, groups)| predict(*function, groups));
        Heats { idle: idle.collect(), predicted: predicted.collect() }
    }

    pub fn of(&self, function: usize, block: u32, marks: &[Mark]) -> Heat {
        let is_idle = marks.iter().any(|mark| mark.proves && self.idle[mark.site.0 as usize]);
        match self.predicted[function][block as usize] {
            // Another input may make idle code hot, and a compact probe costs about ten cycles.
            Heat::Looping | Heat::Likely if is_idle => Heat::Unlikely,
            _ if is_idle => Heat::Cold,
            predicted => predicted,
        }
    }
}

fn predict(function: Function<'_>, groups: &Groups<'_>) -> Vec<Heat> {
    let is_cold = ["cold", "noreturn"].iter().any(|name| Attribute::named(name).is_on(**function));
    let mut heats = vec![Heat::Looping; groups.layout.blocks.len()];
    let frequencies = function.block_frequencies();
    for block in groups.layout.graph.reverse_postorder() {
        let at = block as usize;
        let parent = groups.dominators.parent(block).map(|parent| parent as usize);
        let is_rare =
            parent.is_some_and(|parent| frequencies[at] < COLD_SHARE * frequencies[parent]);
        let inherits = parent.map_or(is_cold, |parent| heats[parent] == Heat::Cold)
            && groups.loops.depth(block) == 0;
        if is_rare || inherits {
            heats[at] = Heat::Cold;
        } else if groups.loops.depth(block) == 0 {
            heats[at] =
                if frequencies[at] < LIKELY_FREQUENCY { Heat::Unlikely } else { Heat::Likely };
        }
    }
    heats
}
