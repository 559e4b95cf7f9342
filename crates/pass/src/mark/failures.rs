//! Recognises the blocks that deal with errors. A wrong guess changes a ranking, never a verdict.

use bstr::ByteSlice;
use metabol_llvm::{Block, Instruction, Opcode};
use metabol_map::{Failure, Line};

use super::sources::Sources;

/// These count anywhere in a name, as in `luaL_argerror`.
const STEMS: [&str; 12] = [
    "error", "fail", "panic", "abort", "fatal", "nomem", "no_mem", "corrupt", "misuse", "throw",
    "invalid", "cleanup",
];
/// These count only as whole parts of a name, as in `sqlite3OomFault`.
const PARTS: [&str; 8] = ["err", "errno", "oom", "die", "bail", "bad", "stderr", "cerr"];
const RESULTS: [&str; 3] = ["return -", "return NULL;", "return nullptr;"];

pub fn of<'m>(block: Block<'m>, sources: &mut Sources<'m>) -> Option<Failure> {
    let is_unreachable = |block: Block| block.terminator().opcode() == Opcode::Unreachable;
    let never_returns = is_unreachable(block)
        || block.terminator().opcode() == Opcode::Invoke
            && block.successors().next().is_some_and(is_unreachable);
    let calls = |test: fn(&[u8], Instruction) -> bool| {
        block
            .instructions()
            .any(|call| call.callee().is_some_and(|callee| test(callee.name(), call)))
    };
    let succeeds = |name: &[u8], call: Instruction| {
        name.ends_with(b"xit") && call.operand(0).and_then(|status| status.as_int()) == Some(0)
    };
    if never_returns && !calls(succeeds) || calls(|name, _| name.ends_with(b"_begin_catch")) {
        return Some(Failure::Certain);
    }

    // A line may start with the condition that leads here, which is no part of this block.
    let mut starts: Vec<(Line, u32)> = block
        .instructions()
        .filter_map(|each| Some((sources.line_of(each)?, each.location()?.column())))
        .collect();
    starts.sort_unstable();
    starts.dedup_by_key(|(line, _)| *line);
    let mut texts = starts.iter().filter_map(|&(line, column)| {
        sources.line_text(line)?.get(column.saturating_sub(1) as usize..)
    });
    let only_decides = block.successors().nth(1).is_some() && !block.terminator().is_call();
    (!only_decides && texts.any(speaks_of_failure)).then_some(Failure::Named)
}

fn speaks_of_failure(text: &[u8]) -> bool {
    let lower = text.to_ascii_lowercase();
    let mut parts = text.chunk_by(|left, right| {
        left.is_ascii_alphabetic()
            && right.is_ascii_alphabetic()
            && !(left.is_ascii_lowercase() && right.is_ascii_uppercase())
    });
    RESULTS.iter().any(|result| text.starts_with_str(result))
        || STEMS
            .iter()
            .any(|stem| lower.windows(stem.len()).any(|window| window == stem.as_bytes()))
        || parts.any(|part| PARTS.iter().any(|known| part.eq_ignore_ascii_case(known.as_bytes())))
}
