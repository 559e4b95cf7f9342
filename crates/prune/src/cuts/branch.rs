//! Replaces the statements of an untaken branch with a stop.
//!
//! Invariant: a statement goes only if all its lines of code are dead, or if it can be reached
//! only through one that is. Labels and cases stay.

use metabol_clang::Kind;
use metabol_groups::FunctionIndex;
use metabol_verdict::{LineStatus, Place, Status};

use super::Cutter;
use crate::edit::{Edit, STOP, Watch};
use crate::facts::Node;
use crate::index::File;
use crate::text::{Span, Text, Tokens};

struct Branch<'a> {
    files: &'a [File],
    file: usize,
    text: &'a Text,
    statuses: &'a [LineStatus],
    lines: Vec<u32>,
    edits: Vec<Edit>,
}

/// A statement of a block, without its labels.
struct Statement<'n> {
    node: &'n Node,
    is_labelled: bool,
    /// `None` if it has no text of its own that could be taken out.
    tokens: Option<Tokens>,
}

pub fn cut(
    cutter: &Cutter<'_>,
    function: FunctionIndex,
    lines: &[Place],
) -> Result<Vec<Edit>, String> {
    let Cutter { index, report, .. } = cutter;
    let home = report.verdicts.functions[function as usize].place;
    let copies = report.verdicts.functions.iter().filter(|it| it.place == home && !it.generated);
    let has_lines = |body: &metabol_verdict::Body| {
        lines.iter().map(|line| body.lines.binary_search_by_key(line, |it| it.0).is_ok()).collect()
    };
    let mut shapes: Vec<Vec<bool>> = copies.flat_map(|it| &it.bodies).map(has_lines).collect();
    shapes.dedup();
    if shapes.len() > 1 {
        return Err("its copies were compiled differently, so some may pass through it".into());
    }
    let file = index.file_ids.get(&report.sources[home.file as usize].path);
    let file = *file.ok_or("its file has changed since the build, or does not parse")?;
    index.files[file].frozen.map_or(Ok(()), Err)?;
    let mut branch = Branch {
        files: &index.files,
        file,
        text: &index.files[file].text,
        statuses: &report.verdicts.lines[home.file as usize],
        lines: lines.iter().filter(|it| it.file == home.file).map(|it| it.line).collect(),
        edits: Vec::new(),
    };
    let declarations = index.entities.iter().flat_map(|entity| entity.definitions());
    let outlines =
        declarations.filter(|it| it.name.file == file).filter_map(|it| it.outline.as_ref());
    outlines.for_each(|body| branch.search(body));
    if branch.edits.is_empty() {
        return Err(
            "it is part of an expression or a macro, or shares its lines with code that ran".into(),
        );
    }
    Ok(branch.edits)
}

impl Branch<'_> {
    fn search(&mut self, parent: &Node) {
        if parent.kind == Kind::Compound {
            return self.search_block(parent);
        }
        let has_arms = matches!(parent.kind, Kind::If | Kind::Loop | Kind::Switch);
        for (at, child) in parent.children.iter().enumerate() {
            let is_arm = |tokens: &Tokens| matches!(self.text.before(tokens.start), b")" | b"else");
            let may_be_arm = has_arms && child.kind != Kind::Compound && self.is_apart(parent, at);
            let arm = may_be_arm.then(|| self.tokens(child, parent)).flatten().filter(is_arm);
            match arm.filter(|tokens| self.starts_cut(child, tokens)) {
                Some(tokens) => self.stop(self.text.span(&tokens), "", true),
                None => self.search(child),
            }
        }
    }

    fn search_block(&mut self, block: &Node) {
        let statement = |(at, outer)| {
            let (mut parent, mut node): (_, &Node) = (block, outer);
            while let (Kind::Label | Kind::Case, Some(inner)) = (node.kind, node.children.last()) {
                (parent, node) = (node, inner);
            }
            let tokens = self.is_apart(block, at).then(|| self.tokens(node, parent)).flatten();
            Statement { node, is_labelled: !std::ptr::eq(node, outer), tokens }
        };
        let statements: Vec<_> = block.children.iter().enumerate().map(statement).collect();
        let mut rest = &statements[..];
        while let [first, others @ ..] = rest {
            let follows = |pair: &&[Statement<'_>]| self.continues(&pair[0], &pair[1]);
            let starts = first.tokens.as_ref().is_some_and(|it| self.starts_cut(first.node, it));
            let length = if starts { 1 + rest.windows(2).take_while(follows).count() } else { 0 };
            // Code that ran cannot follow code that did not, unless that was folded away.
            let is_plausible = rest.get(length).is_none_or(|next| self.may_follow_stop(next));
            if length > 0 && is_plausible && first.node.kind != Kind::Compound {
                self.cut_run(&rest[..length], block);
                rest = &rest[length..];
            } else {
                self.search(first.node);
                rest = others;
            }
        }
    }

    fn cut_run(&mut self, run: &[Statement<'_>], block: &Node) {
        let text = self.text;
        let tokens = |it: &Statement<'_>| it.tokens.clone().expect("a run has text throughout");
        let later = tokens(&run[run.len() - 1]).end..text.token_at(block.extent.end);
        let is_declaration = |it: &Statement<'_>| it.node.kind == Kind::Declarations;
        // Code after a later label may use what the run declares.
        let mut declared =
            run.iter().filter(|it| is_declaration(it)).flat_map(|it| &it.node.children);
        let is_used = |name: &[u8]| {
            text.mentions(later.clone(), name) || later.len() > 1 && self.is_in_macro(name)
        };
        let is_needed = |it: &Node| {
            std::iter::once(it).chain(&it.children).any(|it| is_used(it.name.as_bytes()))
        };
        let keeps_declarations = declared.any(is_needed);
        let stays = |it: &Statement<'_>| keeps_declarations && is_declaration(it);
        for (at, part) in run.chunk_by(|left, right| stays(left) == stays(right)).enumerate() {
            let span = text.span(&(tokens(&part[0]).start..tokens(&part[part.len() - 1]).end));
            match (at, stays(&part[0])) {
                (0, true) => self.stop(span.start..span.start, " ", false),
                (0, false) => self.stop(text.with_remark(span), "", false),
                (_, true) => {}
                (_, false) => self.edits.push(Edit::new(
                    self.file,
                    text.with_lines(text.with_remark(span)),
                    "",
                )),
            }
        }
    }

    fn is_in_macro(&self, name: &[u8]) -> bool {
        let mut texts = self.files.iter().map(|file| &file.text);
        texts.any(|text| text.directives.iter().any(|it| text.mentions(it.clone(), name)))
    }

    fn stop(&mut self, span: Span, suffix: &str, is_sole: bool) {
        let edit = Edit::new(self.file, span, format!("{STOP}{suffix}"));
        self.edits.push(Edit { watch: Some(Watch::Statement { is_sole }), ..edit });
    }

    /// Whether a child comes from another macro than its siblings do.
    fn is_apart(&self, parent: &Node, at: usize) -> bool {
        let are_apart = |pair: &[Node]| {
            pair[0].extent.start < pair[1].extent.start
                && pair[0].extent.end <= pair[1].extent.start
                && (pair[0].extent.end < pair[1].extent.start || self.ends_statement(&pair[0]))
        };
        let around = at.saturating_sub(1)..(at + 2).min(parent.children.len());
        parent.children[around].windows(2).all(are_apart)
    }

    fn ends_statement(&self, node: &Node) -> bool {
        self.text.bytes[..node.extent.end].last().is_some_and(|last| b";})".contains(last))
    }

    fn tokens(&self, node: &Node, parent: &Node) -> Option<Tokens> {
        let text = self.text;
        let mut tokens = text.tokens_of(&node.extent)?;
        let is_closed = text.before(tokens.end) == b";";
        tokens.end += usize::from(!is_closed && text.token(tokens.end) == b";");
        let is_whole = matches!(text.before(tokens.end), b";" | b"}")
            && node.extent.start > parent.extent.start
            && (parent.kind != Kind::Compound || node.extent.end < parent.extent.end);
        (is_whole && text.is_self_contained(&tokens) && !has_way_in(node, false)).then_some(tokens)
    }

    fn statuses(&self, tokens: &Tokens) -> &[LineStatus] {
        let span = self.text.span(tokens);
        let from = self.statuses.partition_point(|it| it.number < self.text.line(span.start));
        &self.statuses
            [from..self.statuses.partition_point(|it| it.number <= self.text.line(span.end - 1))]
    }

    fn is_dead(&self, tokens: &Tokens) -> bool {
        self.statuses(tokens).iter().all(|line| line.status == Status::Dead)
    }

    fn starts_cut(&self, node: &Node, tokens: &Tokens) -> bool {
        let statuses = self.statuses(tokens);
        let first_line = self.text.line(node.extent.start);
        // A condition that was folded away has no code, and control may pass it by.
        let is_tested = statuses.first().is_some_and(|line| line.number == first_line);
        self.is_dead(tokens)
            && statuses.iter().any(|line| self.lines.binary_search(&line.number).is_ok())
            && (is_tested || !matches!(node.kind, Kind::If | Kind::Switch | Kind::Loop))
    }

    fn continues(&self, last: &Statement<'_>, next: &Statement<'_>) -> bool {
        let pair = last.tokens.as_ref().zip(next.tokens.as_ref());
        !next.is_labelled
            && pair.is_some_and(|(last, next)| last.end >= next.start && self.is_dead(next))
    }

    fn may_follow_stop(&self, next: &Statement<'_>) -> bool {
        let tokens = self.text.tokens_of(&next.node.extent);
        next.is_labelled
            || has_way_in(next.node, false)
            || tokens.is_none_or(|it| self.is_dead(&it))
    }
}

/// Whether a `goto`, or a `switch` around it, can enter the statement in the middle.
fn has_way_in(node: &Node, in_switch: bool) -> bool {
    let in_switch = in_switch || node.kind == Kind::Switch;
    node.kind == Kind::Label
        || node.kind == Kind::Case && !in_switch
        || node.children.iter().any(|child| has_way_in(child, in_switch))
}
