pub static PASSES: &[metabol_llvm::Pass] = &[];
