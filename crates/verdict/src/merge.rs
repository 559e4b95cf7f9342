//! Merges the copies of each function.
//!
//! A symbol alone does not name a function: two programs each have a `main`, and a weak default is
//! not the definition that overrides it. Copies are kin if their files agree too, or if the linker
//! may have put one in the other's place.

use std::num::NonZeroU32;

use metabol_map::Linkage;
use rayon::prelude::*;
use smallvec::SmallVec;

use crate::observe::FunctionCopy;
use crate::{Body, Doubt, Function, Status};

pub(crate) fn functions(mut copies: Vec<FunctionCopy>, original: &[u32]) -> Vec<Function> {
    let home = |copy: &FunctionCopy| original[copy.place.file as usize];
    copies.par_sort_unstable_by_key(|copy| (copy.family, home(copy)));
    let mut functions = Vec::with_capacity(copies.len());
    for family in copies.chunk_by_mut(|left, right| left.family == right.family) {
        let interchangeable =
            family.iter().any(|copy| matches!(copy.linkage, Linkage::Shared | Linkage::Borrowed));
        for kin in family.chunk_by_mut(|left, right| interchangeable || home(left) == home(right)) {
            doubt_borrowed_without_definition(kin);
            share_blocks(kin);
            kin.sort_unstable_by_key(home);
            let status = entry_status(kin);
            if status != Status::Dead {
                kin.chunk_by_mut(|left, right| home(left) == home(right)).for_each(doubt_if_idle);
            }
            kin.iter_mut().for_each(drop_idle_borrowed_lines);
            kin.sort_unstable_by(|left, right| order(left).cmp(&order(right)));
            let same = |left: &FunctionCopy, right: &FunctionCopy| {
                (&left.symbol, left.place.file) == (&right.symbol, right.place.file)
            };
            functions.extend(kin.chunk_by_mut(same).map(|copies| function(copies, status)));
        }
    }
    functions
}

/// Cells rank probes, of which a function has many. This ranks functions; those that one
/// probe proves are tied.
pub(crate) fn close_gaps_in_ranks(functions: &mut [Function]) {
    let mut ranks: Vec<_> =
        functions.iter_mut().filter_map(|function| function.rank.as_mut()).collect();
    ranks.sort();
    for (tied, at) in ranks.chunk_by_mut(|left, right| left == right).zip(0..) {
        tied.iter_mut().for_each(|rank| **rank = NonZeroU32::MIN.saturating_add(at));
    }
}

fn entry_status(copies: &[FunctionCopy]) -> Status {
    copies.iter().map(|copy| copy.body.blocks[0].status).fold(Status::Dead, Status::max)
}

fn doubt_borrowed_without_definition(kin: &mut [FunctionCopy]) {
    if !kin.iter().any(|copy| copy.watched && copy.linkage != Linkage::Borrowed) {
        let borrowed = kin.iter_mut().filter(|copy| copy.linkage == Linkage::Borrowed);
        borrowed.for_each(|copy| copy.body.raise(Status::Unobserved(Doubt::DefinedElsewhere)));
    }
}

/// The function is in use. Calls that meant this file's text of it may have reached another file's.
fn doubt_if_idle(in_one_file: &mut [FunctionCopy]) {
    if entry_status(in_one_file) == Status::Dead {
        let defined = in_one_file.iter_mut().filter(|copy| copy.linkage != Linkage::Borrowed);
        defined.for_each(|copy| copy.body.raise(Status::Unobserved(Doubt::OtherCopy)));
    }
}

/// Copies with one body have the same blocks, so each block takes the greatest of its statuses.
fn share_blocks(kin: &mut [FunctionCopy]) {
    fn shape(copy: &FunctionCopy) -> impl Ord + '_ {
        (copy.body.hash, copy.body.blocks.len(), &copy.symbol)
    }
    kin.sort_unstable_by(|left, right| shape(left).cmp(&shape(right)));
    for twins in kin.chunk_by_mut(|left, right| shape(left) == shape(right)) {
        let baseline_day = twins.iter().filter_map(|copy| copy.body.baseline_day).min();
        twins.iter_mut().for_each(|copy| copy.body.baseline_day = baseline_day);
        for block in 0..twins[0].body.blocks.len() {
            let statuses = twins.iter().map(|copy| copy.body.blocks[block].status);
            let status = statuses.fold(Status::Dead, Status::max);
            twins.iter_mut().for_each(|copy| copy.body.blocks[block].status = status);
        }
    }
}

/// A copy made for inlining says nothing of lines that it did not run: the definition speaks.
fn drop_idle_borrowed_lines(copy: &mut FunctionCopy) {
    if copy.linkage == Linkage::Borrowed {
        let Body { blocks, lines, .. } = &mut copy.body;
        let is_told = |&(_, block): &(_, u32)| blocks[block as usize].status != Status::Dead;
        *lines = lines.iter().copied().filter(is_told).collect();
    }
}

fn order(copy: &FunctionCopy) -> impl Ord + '_ {
    (&copy.symbol, copy.place, copy.body.key, copy.body.hash, &copy.body.lines)
}

/// Takes what it needs out of `copies`, which are in [`order`].
fn function(copies: &mut [FunctionCopy], status: Status) -> Function {
    let mut bodies: SmallVec<[Body; 1]> = SmallVec::new();
    for FunctionCopy { body, .. } in copies.iter_mut() {
        let (blocks, lines) = (std::mem::take(&mut body.blocks), std::mem::take(&mut body.lines));
        match bodies.last_mut() {
            Some(last) if (last.key, last.hash, &last.lines) == (body.key, body.hash, &lines) => {
                for (total, block) in last.blocks.iter_mut().zip(blocks) {
                    total.count = total.count.saturating_add(block.count);
                }
            }
            _ => bodies.push(Body { blocks, lines, ..*body }),
        }
    }
    Function {
        symbol: std::mem::take(&mut copies[0].symbol),
        place: copies[0].place,
        status,
        count: bodies.iter().map(|body| body.blocks[0].count).fold(0, u64::saturating_add),
        rank: copies.iter().filter_map(|copy| copy.rank).min(),
        generated: copies.iter().all(|copy| copy.generated),
        bodies,
    }
}
