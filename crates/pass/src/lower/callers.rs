//! Lets the probes before a local function's calls stand for its entry too.
//!
//! A call ends its stretch, so a probe of that stretch fires only on the way into the callee.

use metabol_llvm::{Function, Instruction};
use rustc_hash::FxHashMap;

use crate::groups::Groups;

/// A function's place in the module, and a stretch's in the function.
type StretchId = (usize, usize);

/// How many functions deep an entry's marks may be handed on. It bounds the growth of the map.
const ROUNDS: usize = 3;

pub fn move_entry_marks(functions: &mut [(Function<'_>, Groups<'_>)]) {
    let mut leaders: FxHashMap<Instruction, StretchId> = FxHashMap::default();
    for (at, (_, groups)) in functions.iter().enumerate() {
        let calls = groups.stretches.iter().filter(|stretch| stretch.end.is_call());
        leaders.extend(calls.map(|stretch| (stretch.end, (at, stretch.leader))));
    }
    let callers: Vec<Option<Vec<StretchId>>> =
        functions.iter().map(|(function, _)| callers(*function, &leaders)).collect();

    for _ in 0..ROUNDS {
        for (at, callers) in callers.iter().enumerate() {
            let Some(callers) = callers.as_ref().filter(|callers| !callers.contains(&(at, 0)))
            else {
                continue;
            };
            let is_bare = |&&(function, stretch): &&StretchId| {
                functions[function].1.stretches[stretch].marks.is_empty()
            };
            // One new probe costs what the entry's did, and runs no more often.
            if callers.iter().filter(is_bare).count() <= 1 {
                let marks = std::mem::take(&mut functions[at].1.stretches[0].marks);
                for &(function, stretch) in callers {
                    functions[function].1.stretches[stretch].marks.extend(&marks);
                }
            }
        }
    }
}

/// The stretches that lead to the function, if nothing but their calls can.
fn callers<'m>(
    function: Function<'m>,
    leaders: &FxHashMap<Instruction<'m>, StretchId>,
) -> Option<Vec<StretchId>> {
    if !function.is_local() || !function.is_used() {
        return None;
    }
    let leader = |user: metabol_llvm::Value<'m>| {
        let call = user.as_instruction().filter(|call| call.callee() == Some(function))?;
        let is_also_argument = call.operands().filter(|&operand| operand == **function).count() > 1;
        leaders.get(&call).copied().filter(|_| !is_also_argument)
    };
    let mut callers: Vec<StretchId> =
        function.users().into_iter().map(leader).collect::<Option<_>>()?;
    callers.sort_unstable();
    callers.dedup();
    Some(callers)
}
