//! Apple's linker must be told that LLVM's symbols come from whichever compiler loads the plugin.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "macos") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-undefined,dynamic_lookup");
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libmetabol_plugin.dylib");
    }
}
