//! Reads an unoptimised function into a graph of nodes, one for each block, with their lines.

use bstr::ByteSlice;
use metabol_flow::{Graph, Node, Stop, Worth};
use metabol_llvm::{Block, Function, Instruction, Opcode};
use metabol_map::Line;
use rustc_hash::FxHashSet;

use super::effects::{self, Effects, Weight};
use super::optimised::stays_in_place;
use super::sources::Sources;
use crate::groups::Layout;

/// For code without line numbers.
const OPERATIONS_PER_LINE: usize = 3;
/// The compiler puts the jumps that it adds at these. One at any other word was written, if only by a macro.
const STRUCTURE_KEYWORDS: [&[u8]; 9] =
    [b"if", b"else", b"for", b"while", b"do", b"switch", b"case", b"default", b"try"];

pub struct Survey {
    pub graph: Vec<Node>,
    pub lines: Vec<Vec<Line>>,
    pub worth: Vec<Worth>,
}

impl Survey {
    pub fn new<'m>(
        function: Function<'m>,
        sources: &mut Sources<'m>,
        effects: &mut Effects<'m>,
        is_optimised: bool,
    ) -> Self {
        let layout = Layout::new(function);
        let Handling { is_source, leads_to_handler } = Handling::new(function, &layout);
        let has_lines = function.subprogram().is_some();
        let mut survey = Survey { graph: Vec::new(), lines: Vec::new(), worth: Vec::new() };
        let mut claimed = FxHashSet::default();
        for (at, &block) in layout.blocks.iter().enumerate() {
            let mut successors = layout.graph.successors(at as u32).to_vec();
            let unwinds = block.terminator().opcode() == Opcode::Invoke;
            let cleanup = successors.pop_if(|pad| unwinds && !leads_to_handler[*pad as usize]);
            successors.retain(|&to| !is_never_entered(layout.blocks[to as usize]));
            successors.sort_unstable();
            successors.dedup();
            let stop = block.instructions().map(effects::stop).max().unwrap_or(Stop::Never);
            survey.graph.push(Node { successors, cleanup, stop, ..Node::default() });

            let (mut lines, mut operations, mut calls) = (Vec::new(), 0, false);
            for instruction in block.instructions().filter(|_| is_source[at]) {
                let line = own_line(instruction, sources);
                lines.extend(line.filter(|line| lines.last() != Some(line)));
                if line.is_some() || !has_lines {
                    let weight = effects.weight(instruction);
                    operations += usize::from(weight == Weight::Operation);
                    calls |= weight == Weight::Call;
                }
            }
            let mut seen = FxHashSet::default();
            lines.retain(|&line| seen.insert(line));
            let new_lines = lines.iter().filter(|&&line| claimed.insert(line)).count();
            survey.worth.push(match calls {
                true => Worth::Full,
                false if has_lines => Worth::Lines(new_lines as u32),
                false => Worth::Lines(operations.div_ceil(OPERATIONS_PER_LINE) as u32),
            });
            survey.lines.push(lines);
        }
        survey.share_closing_braces(&layout, &claimed, sources);
        survey.share_lines_with_empty_arms(&layout, sources);
        if sources.is_rust {
            super::rust::share_opening_lines(&mut survey.lines, &layout.graph, sources);
        }
        if is_optimised {
            survey.keep_pinned_lines(function, sources);
        }
        survey
    }

    /// In `} else if (other) {`, the line has run in part once the first arm has.
    fn share_closing_braces<'m>(
        &mut self,
        layout: &Layout<'m>,
        with_code: &FxHashSet<Line>,
        sources: &mut Sources<'m>,
    ) {
        for (lines, block) in self.lines.iter_mut().zip(&layout.blocks) {
            let end = sources
                .line_of(block.terminator())
                .filter(|line| with_code.contains(line) && !lines.contains(line));
            lines.extend(end.filter(|&line| {
                sources
                    .line_text(line)
                    .is_some_and(|text| text.trim_ascii_start().starts_with(b"}"))
            }));
        }
    }

    /// An arm that is a constant, or only `break`, has no instruction to carry its line. Where one
    /// may share a line with another arm, the line also goes to the branch, so that it is not dead.
    fn share_lines_with_empty_arms(&mut self, layout: &Layout<'_>, sources: &Sources<'_>) {
        for (branch, block) in layout.blocks.iter().enumerate() {
            let arms = layout.graph.successors(branch as u32);
            let is_empty = |&arm: &u32| layout.blocks[arm as usize].instructions().nth(1).is_none();
            let holds_empty_arm: fn(&[u8]) -> bool = match block.terminator().opcode() {
                Opcode::Switch => has_empty_case,
                Opcode::Br if arms.len() == 2 && arms.iter().any(is_empty) => has_both_alternatives,
                _ => continue,
            };
            let lines = arms.iter().flat_map(|&arm| &self.lines[arm as usize]).copied();
            let shared: Vec<Line> = lines
                .filter(|&line| sources.line_text(line).is_some_and(holds_empty_arm))
                .collect();
            self.lines[branch].extend(shared);
        }
    }

    /// Any other line may have been moved here from a block that ran.
    fn keep_pinned_lines<'m>(&mut self, function: Function<'m>, sources: &mut Sources<'m>) {
        let pinned = function.instructions().filter(|&instruction| stays_in_place(instruction));
        let pinned: FxHashSet<Line> = pinned.filter_map(|each| own_line(each, sources)).collect();
        self.lines[1..].iter_mut().for_each(|lines| lines.retain(|line| pinned.contains(line)));
    }
}

/// The line that an instruction is evidence for. The code that leaves a scope is put at its closing
/// brace, and a jump between statements at whatever came last; neither says that the line ran.
fn own_line<'m>(instruction: Instruction<'m>, sources: &mut Sources<'m>) -> Option<Line> {
    let location = instruction.location().filter(|location| location.line() != 0)?;
    if effects::is_remark(instruction)
        || matches!(instruction.opcode(), Opcode::Unreachable | Opcode::Phi)
    {
        return None;
    }
    let line = Line { file: sources.project_file(location.file()?)?, number: location.line() };
    let text = sources
        .line_text(line)
        .and_then(|text| text.get(location.column().checked_sub(1)? as usize..));
    let text = text.unwrap_or_default();
    let is_jump = instruction.opcode() == Opcode::Br && instruction.operand_count() == 1;
    let word = text
        .split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_')
        .next()
        .unwrap_or_default();
    let counts = if is_jump {
        !word.is_empty() && !STRUCTURE_KEYWORDS.contains(&word)
    } else {
        // Rust puts only the early return at a `?`, and the test at the start of the expression.
        !(text.starts_with(b"}") || sources.is_rust && text.starts_with(b"?"))
    };
    counts.then_some(line)
}

fn has_empty_case(line: &[u8]) -> bool {
    line.split_str(":").skip(1).any(|after| after.trim_ascii_start().starts_with(b"break"))
}

/// Whether code stands on both sides of a colon, as in `1 : f()`, outside any string.
fn has_both_alternatives(line: &[u8]) -> bool {
    let code: Vec<u8> =
        line.split_str("\"").step_by(2).collect::<Vec<_>>().join(&b'_').replace("::", "_");
    let code = code.split_str("//").next().unwrap_or_default().trim_ascii();
    code.len() > 2 && code[1..code.len() - 1].contains(&b':')
}

/// A block that only says that control cannot get here, such as where a `noreturn` call returns.
fn is_never_entered(block: Block<'_>) -> bool {
    block.instructions().next().is_some_and(|first| first.opcode() == Opcode::Unreachable)
}

/// Tells the programmer's exception handlers from the compiler's unwinding code.
struct Handling {
    is_source: Vec<bool>,
    leads_to_handler: Vec<bool>,
}

impl Handling {
    fn new(function: Function<'_>, layout: &Layout<'_>) -> Self {
        let count = layout.blocks.len();
        let Some(personality) = function.personality() else {
            return Handling { is_source: vec![true; count], leads_to_handler: vec![false; count] };
        };
        // GNU's Objective-C runtime makes no call on entering a handler, so every pad may be one.
        let pads_are_handlers = personality.name().contains_str("objc");
        let starts_handler = |instruction: Instruction| {
            instruction.callee().is_some_and(|callee| callee.name().ends_with(b"_begin_catch"))
                || pads_are_handlers && instruction.opcode() == Opcode::LandingPad
        };
        let handlers: Vec<u32> = (0..count as u32)
            .filter(|&at| layout.blocks[at as usize].instructions().any(starts_handler))
            .collect();
        let without_unwinding = Graph::new(count, |at| {
            let unwinds = layout.blocks[at as usize].terminator().opcode() == Opcode::Invoke;
            layout.graph.successors(at).iter().copied().take(if unwinds { 1 } else { usize::MAX })
        });
        Handling {
            is_source: without_unwinding.reach(handlers.iter().copied().chain([0]), |_| true),
            leads_to_handler: without_unwinding.reach_back(handlers, |_| true),
        }
    }
}
