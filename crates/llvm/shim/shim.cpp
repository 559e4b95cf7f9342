// Registers the Rust passes with LLVM, and exports the few helpers that LLVM's C API lacks.
// This is the only code that must be compiled for each version of LLVM.

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

// Headers of another version can compile and load, and then corrupt the compiler's memory.
static_assert(LLVM_VERSION_MAJOR == __clang_major__, "LLVM's headers are not this clang's");

using namespace llvm;

namespace {

// The values of `Stage` in plugin.rs.
enum class Stage : unsigned { OnRequest, PipelineStart, OptimizerEarly, OptimizerLast };

struct RustPass : PassInfoMixin<RustPass> {
  using Run = void (*)(const void *Pass, LLVMModuleRef);
  RustPass(Run Callback, const void *Pass) : Callback(Callback), Pass(Pass) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    Callback(Pass, wrap(&M));
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  Run Callback;
  const void *Pass;
};

} // namespace

extern "C" {

void metabol_register_passes(PassBuilder *);

PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "metabol", "1",
          [](PassBuilder &Builder) { metabol_register_passes(&Builder); }};
}

void metabol_llvm_add_pass(PassBuilder *Builder, const char *Name, size_t NameLength, Stage When,
                           RustPass::Run Callback, const void *Pass) {
  // The trailing parameters of these callbacks differ between versions.
  auto Add = [=](ModulePassManager &Passes, auto...) { Passes.addPass(RustPass(Callback, Pass)); };
  Builder->registerPipelineParsingCallback(
      [=](StringRef Asked, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Asked != StringRef(Name, NameLength))
          return false;
        Add(Passes);
        return true;
      });
  if (When == Stage::PipelineStart)
    Builder->registerPipelineStartEPCallback(Add);
  if (When == Stage::OptimizerEarly)
    Builder->registerOptimizerEarlyEPCallback(Add);
  if (When == Stage::OptimizerLast)
    Builder->registerOptimizerLastEPCallback(Add);
}

void metabol_llvm_emit_error(LLVMModuleRef M, const char *Text, size_t Length) {
  unwrap(M)->getContext().emitError(StringRef(Text, Length));
}

// The range leaves out the units that emit nothing.
bool metabol_llvm_tracks_lines_only(LLVMModuleRef M) {
  return unwrap(M)->debug_compile_units().empty();
}

bool metabol_llvm_is_artificial(LLVMMetadataRef Subprogram) {
  return unwrap<DISubprogram>(Subprogram)->isArtificial();
}

LLVMMetadataRef metabol_llvm_subprogram_of(LLVMMetadataRef Scope) {
  return wrap(unwrap<DILocalScope>(Scope)->getSubprogram());
}

// Case values are operands before LLVM 22, and have an accessor only from it.
LLVMValueRef metabol_llvm_case_value(LLVMValueRef Switch, unsigned Index) {
  return wrap((unwrap<SwitchInst>(Switch)->case_begin() + Index)->getCaseValue());
}

LLVMValueRef metabol_llvm_branch(LLVMValueRef Condition, LLVMValueRef Before, bool Likely) {
  auto *At = unwrap<Instruction>(Before);
  MDBuilder Metadata(At->getContext());
  MDNode *Weights =
      Likely ? Metadata.createLikelyBranchWeights() : Metadata.createUnlikelyBranchWeights();
  return wrap(SplitBlockAndInsertIfThen(unwrap(Condition), At->getIterator(), false, Weights));
}

LLVMBasicBlockRef metabol_llvm_split_predecessors(LLVMBasicBlockRef Block,
                                                  const LLVMBasicBlockRef *From, size_t Count) {
  SmallVector<BasicBlock *> Predecessors;
  for (LLVMBasicBlockRef Each : ArrayRef(From, Count)) {
    if (isa<IndirectBrInst, CallBrInst>(unwrap(Each)->getTerminator()))
      return nullptr;
    Predecessors.push_back(unwrap(Each));
  }
  if (unwrap(Block)->isEHPad())
    return nullptr;
  return wrap(SplitBlockPredecessors(unwrap(Block), Predecessors, ".before"));
}

void metabol_llvm_block_frequencies(LLVMValueRef Fn, double *Out) {
  Function &F = *unwrap<Function>(Fn);
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  BranchProbabilityInfo Probabilities(F, Loops, nullptr, &Dominators);
  BlockFrequencyInfo Frequencies(F, Probabilities, Loops);
  double Entry = Frequencies.getEntryFreq().getFrequency();
  for (BasicBlock &Block : F)
    *Out++ = Frequencies.getBlockFreq(&Block).getFrequency() / Entry;
}
}
