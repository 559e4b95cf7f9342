//! Instructions.

use llvm_sys::LLVMAtomicOrdering;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use crate::{Block, Function, Value, ffi, handle};

handle!(Instruction(LLVMValueRef));

unsafe extern "C" {
    // A newer LLVM may give a number that the bindings' enum lacks.
    fn LLVMGetInstructionOpcode(instruction: LLVMValueRef) -> u32;
}

macro_rules! opcodes {
    ($($name:ident = $first:literal $(| $other:literal)*),* $(,)?) => {
        /// The numbers are those of `LLVMOpcode`, which are stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            Other = 0,
            $($name = $first),*
        }

        impl Opcode {
            fn from_number(number: u32) -> Self {
                match number {
                    $($first $(| $other)* => Opcode::$name,)*
                    _ => Opcode::Other,
                }
            }
        }
    };
}

// LLVM 23 splits `br` into an unconditional and a conditional instruction.
opcodes! {
    Ret = 1, Br = 2 | 70 | 71, Switch = 3, IndirectBr = 4, Invoke = 5, Unreachable = 7, CallBr = 67, Resume = 58,
    FNeg = 66, Add = 8, FAdd = 9, Sub = 10, FSub = 11, Mul = 12, FMul = 13,
    UDiv = 14, SDiv = 15, FDiv = 16, URem = 17, SRem = 18, FRem = 19,
    Shl = 20, LShr = 21, AShr = 22, And = 23, Or = 24, Xor = 25,
    Alloca = 26, Load = 27, Store = 28, GetElementPtr = 29,
    Trunc = 30, ZExt = 31, SExt = 32, FPToUI = 33, FPToSI = 34, UIToFP = 35, SIToFP = 36, FPTrunc = 37, FPExt = 38,
    PtrToInt = 39, IntToPtr = 40, BitCast = 41, AddrSpaceCast = 60, PtrToAddr = 69,
    ICmp = 42, FCmp = 43, Phi = 44, Call = 45, Select = 46, VAArg = 49,
    ExtractElement = 50, InsertElement = 51, ShuffleVector = 52, ExtractValue = 53, InsertValue = 54, Freeze = 68,
    Fence = 55, AtomicCmpXchg = 56, AtomicRmw = 57, LandingPad = 59,
}

impl Opcode {
    pub fn is_cast(self) -> bool {
        (Opcode::Trunc as u32..=Opcode::BitCast as u32).contains(&(self as u32))
            || matches!(self, Opcode::AddrSpaceCast | Opcode::PtrToAddr)
    }
}

impl<'m> Instruction<'m> {
    pub fn opcode(self) -> Opcode {
        Opcode::from_number(ffi!(LLVMGetInstructionOpcode(self.raw)))
    }

    /// Panics if the instruction was removed.
    pub fn block(self) -> Block<'m> {
        Block::new(ffi!(LLVMGetInstructionParent(self.raw)))
    }

    pub fn next(self) -> Option<Instruction<'m>> {
        Block::maybe(ffi!(LLVMGetInstructionParent(self.raw)))?;
        Instruction::maybe(ffi!(LLVMGetNextInstruction(self.raw)))
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Opcode::Call | Opcode::Invoke | Opcode::CallBr)
    }

    /// What a call calls: a function, a pointer or inline assembly.
    pub fn called_value(self) -> Option<Value<'m>> {
        self.is_call().then(|| Value::maybe(ffi!(LLVMGetCalledValue(self.raw))))?
    }

    /// The function that a direct call calls.
    pub fn callee(self) -> Option<Function<'m>> {
        self.called_value()?.as_function()
    }

    /// The address that a load or a store uses.
    pub fn address(self) -> Option<Value<'m>> {
        match self.opcode() {
            Opcode::Load => self.operand(0),
            Opcode::Store => self.operand(1),
            _ => None,
        }
    }

    /// Whether it is a volatile or atomic access, through which the outside world can take part.
    pub fn is_volatile_or_atomic(self) -> bool {
        match self.opcode() {
            Opcode::Load | Opcode::Store => {
                ffi!(LLVMGetVolatile(self.raw)) != 0
                    || ffi!(LLVMGetOrdering(self.raw))
                        != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
            }
            opcode => matches!(opcode, Opcode::Fence | Opcode::AtomicCmpXchg | Opcode::AtomicRmw),
        }
    }

    /// A comparison's predicate, as `CmpInst::Predicate` numbers it.
    pub fn predicate(self) -> Option<u32> {
        match self.opcode() {
            Opcode::ICmp => Some(ffi!(LLVMGetICmpPredicate(self.raw)) as u32),
            Opcode::FCmp => Some(ffi!(LLVMGetFCmpPredicate(self.raw)) as u32),
            _ => None,
        }
    }

    /// A switch's cases, without its default.
    pub fn cases(self) -> Vec<(Value<'m>, Block<'m>)> {
        let count =
            if self.opcode() == Opcode::Switch { ffi!(LLVMGetNumSuccessors(self.raw)) } else { 0 };
        let case = |index| {
            let value = Value::new(ffi!(crate::shim::metabol_llvm_case_value(self.raw, index - 1)));
            (value, Block::new(ffi!(LLVMGetSuccessor(self.raw, index))))
        };
        (1..count).map(case).collect()
    }

    /// Tells the sanitizers to leave it alone.
    pub fn exempt_from_sanitizers(self) {
        let context = ffi!(LLVMGetTypeContext(self.ty().raw));
        let name = "nosanitize";
        let kind = ffi!(LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32));
        let empty = ffi!(LLVMMetadataAsValue(
            context,
            LLVMMDNodeInContext2(context, std::ptr::null_mut(), 0)
        ));
        ffi!(LLVMSetMetadata(self.raw, kind, empty));
    }
}
