//! The passes that compilers load, through the shim in `metabol-llvm`.
#![allow(unsafe_code)]

metabol_llvm::plugin!(metabol_pass::PASSES);
