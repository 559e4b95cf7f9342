//! Clears marks out of loops before the vectoriser sees them.

use anyhow::Result;
use metabol_llvm::Module;
use rustc_hash::FxHashMap;

use crate::groups::Groups;
use crate::marks::{Mark, Marker};

/// The most blocks in a loop that the vectoriser is likely to take.
const VECTORISABLE_BLOCKS: usize = 12;

pub fn run(module: &Module) -> Result<()> {
    let Some(marker) = Marker::find(module) else { return Ok(()) };
    for function in module.definitions() {
        let mut groups = Groups::take(function, marker)?;
        groups.drop_twins();
        groups.merge_upward();
        lift_from_vectorisable_loops(&mut groups);
        groups.leave_loop_headers();
        for stretch in &groups.stretches {
            stretch.marks.iter().for_each(|&mark| marker.insert(mark, stretch.place));
        }
    }
    Ok(())
}

/// A probe in one arm of a small loop would keep the whole loop scalar. Such marks move to the
/// loop's entry, where they no longer prove their site: it is dead only if the loop never ran.
fn lift_from_vectorisable_loops(groups: &mut Groups<'_>) {
    let mut bodies: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    for block in 0..groups.layout.blocks.len() as u32 {
        if let Some(header) = groups.loops.innermost(block) {
            bodies.entry(header).or_default().push(block);
        }
    }
    let mut bodies: Vec<_> =
        bodies.into_iter().filter(|(_, body)| is_vectorisable(groups, body)).collect();
    bodies.sort_unstable();
    for (header, body) in bodies {
        let entry = groups.stretches[groups.first_stretch(header)].leader;
        for block in body {
            let stretch = groups.first_stretch(block);
            if block != header {
                for mark in &mut groups.stretches[stretch].marks {
                    *mark = Mark { proves: false, ..*mark };
                }
                groups.move_marks(stretch, entry);
            }
        }
    }
}

/// Small, free of barriers, with one way out and no loop inside.
fn is_vectorisable(groups: &Groups<'_>, body: &[u32]) -> bool {
    let edges = || body.iter().flat_map(|&block| groups.layout.graph.successors(block));
    body.len() <= VECTORISABLE_BLOCKS
        && body.iter().all(|&block| !groups.has_barrier(block))
        && edges().filter(|to| !body.contains(to)).count() == 1
        && edges().all(|&to| groups.loops.depth(to) <= groups.loops.depth(body[0]))
}
