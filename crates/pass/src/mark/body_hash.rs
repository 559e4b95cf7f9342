//! A hash of a function's code and constants that survives moving it within or between files.

use std::hash::{Hash, Hasher};

use bstr::ByteSlice;
use metabol_llvm::{Function, Instruction, Linkage, Value};
use metabol_names::stable_rust_name;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// What `__LINE__` and `__FILE__` hash to.
const POSITION: u64 = 0x706f_7369_7469_6f6e;
/// Constants nested deeper than this are hashed by their kind alone.
const DEEPEST: u32 = 32;

#[derive(Default)]
pub struct BodyHasher<'m> {
    constants: FxHashMap<Value<'m>, u64>,
}

impl<'m> BodyHasher<'m> {
    pub fn hash(&mut self, function: Function<'m>) -> u64 {
        let blocks = function.blocks().map(|block| block.as_value());
        let locals = function
            .parameters()
            .chain(blocks)
            .chain(function.instructions().map(|instruction| *instruction));
        let numbers: FxHashMap<Value, u64> = locals.zip(0..).collect();
        let mut words = Vec::with_capacity(4 * numbers.len());
        for instruction in function.instructions() {
            let kind = [
                instruction.opcode() as u32,
                instruction.predicate().unwrap_or(0),
                instruction.ty().int_bits().unwrap_or(0),
            ];
            words.push(kind.into_iter().fold(0, |word, part| word << 20 | u64::from(part)));
            if instruction.opcode() == metabol_llvm::Opcode::Switch {
                // LLVM versions disagree on whether case values are operands.
                words.extend(
                    instruction
                        .operands()
                        .take(2)
                        .map(|operand| numbers.get(&operand).copied().unwrap_or(0)),
                );
                for (value, block) in instruction.cases() {
                    words.extend([self.constant(value, 0), numbers[&block.as_value()]]);
                }
                continue;
            }
            for operand in instruction.operands() {
                words.push(match numbers.get(&operand) {
                    Some(&number) => number,
                    None if is_own_position(operand, instruction) => POSITION,
                    None => self.constant(operand, 0),
                });
            }
        }
        let mut hasher = Xxh3::new();
        u64::hash_slice(&words, &mut hasher);
        hasher.finish()
    }

    fn constant(&mut self, value: Value<'m>, depth: u32) -> u64 {
        if let Some(number) = value.as_int() {
            return xxh3_64(&number.to_le_bytes());
        }
        if depth > DEEPEST || !(value.is_constant() || value.is_inline_assembly()) {
            return 0;
        }
        if let Some(&known) = self.constants.get(&value) {
            return known;
        }
        if super::rust::is_location(value) {
            return POSITION;
        }
        // A constant may lead back to itself.
        self.constants.insert(value, 0);
        let hash = match value.as_global() {
            // A literal's name is only its number in the file.
            Some(global) if global.linkage() == Linkage::Private => {
                global.initializer().map_or(0, |contents| self.constant(contents, depth + 1))
            }
            Some(global) => match global.name().to_str().ok().and_then(stable_rust_name) {
                Some(name) => xxh3_64(name.as_bytes()),
                None => xxh3_64(global.name()),
            },
            None if value.operand_count() > 0 => value.operands().fold(0u64, |hash, part| {
                xxh3_64(&(hash.rotate_left(1) ^ self.constant(part, depth + 1)).to_le_bytes())
            }),
            None => value.as_bytes().map_or_else(|| xxh3_64(value.to_string().as_bytes()), xxh3_64),
        };
        self.constants.insert(value, hash);
        hash
    }
}

/// Whether the operand is `__LINE__` or `__FILE__`, as in every `assert`.
fn is_own_position(operand: Value<'_>, instruction: Instruction<'_>) -> bool {
    let Some(location) = instruction.location() else { return false };
    if let Some(number) = operand.as_int() {
        return instruction.is_call() && number == u64::from(location.line());
    }
    let text = operand
        .as_global()
        .and_then(|global| global.initializer()?.as_bytes()?.strip_suffix(b"\0"));
    let file_name = |path| <[u8]>::rsplit_str(path, "/").next();
    text.zip(location.file()).is_some_and(|(text, file)| file_name(text) == file_name(file.name()))
}
