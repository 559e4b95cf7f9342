fn main() {
    assert_eq!(std::env::var_os("RUSTC_BOOTSTRAP"), None);
    cc::Build::new().file("src/clamp.c").compile("clamp");
}
