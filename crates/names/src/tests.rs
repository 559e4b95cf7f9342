use super::Language::*;
use super::*;

const NAMES: &[(&str, &str, Language)] = &[
    ("f", "f", C),
    ("_i_", "_i_", C),
    ("_ZN2ns3addEii", "ns::add", Cpp),
    ("_Z3capIdET_S0_S0_", "cap<double>", Cpp),
    ("_ZN1AclEv", "A::operator()", Cpp),
    ("_Znonsense", "_Znonsense", Cpp),
    ("_ZZ4mainENK3$_0clEv", "main::$_0::operator()", Closure),
    ("_ZZ1fvENKUliE_clEi", "f()::{lambda(int)#1}::operator()", Closure),
    ("\x01-[Door(Lock) open:with:]", "-[Door(Lock) open:with:]", ObjcMethod),
    ("_i_Door_Lock_open_with_", "-[Door(Lock) open:with:]", ObjcMethod),
    ("_c__Door___shared", "+[_Door _shared]", ObjcMethod),
    ("__main_block_invoke", "block in main", Closure),
    ("__12-[Door open]_block_invoke_2", "block 2 in -[Door open]", Closure),
    ("___ZN2ns3addEii_block_invoke", "block in ns::add", Closure),
    ("$s4main3fooyyF", if cfg!(feature = "swift") { "foo" } else { "$s4main3fooyyF" }, Swift),
    ("_ZN3app4main17h05af221e174051e9E", "app::main", Rust),
    (
        "_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h05af221e174051e9E",
        "app::main::{{closure}}",
        Closure,
    ),
    ("_RNvCs1234_3app4main", "app::main", Rust),
    ("_RNCNvCs1234_3app4main0B3_", "app::main::{closure#0}", Closure),
];

#[test]
fn symbols_get_their_qualified_name_and_language() {
    for &(symbol, qualified, language) in NAMES {
        let name = demangle(symbol);
        assert_eq!((name.qualified.as_str(), name.language), (qualified, language), "{symbol}");
        assert_eq!(full_name(symbol), name.full);
    }
    assert_eq!(demangle("_Z3capIdET_S0_S0_").full, "double cap<double>(double, double)");
}

#[test]
fn only_variants_of_one_constructor_or_destructor_share_a_name() {
    for (symbol, shared) in [
        ("_ZN1AC1Ei", Some("_ZN1AC*Ei")),
        ("_ZN1AC2Ei", Some("_ZN1AC*Ei")),
        ("_ZN3MD2D0Ev", Some("_ZN3MD2D*Ev")),
        ("_ZN3MD2D2Ev", Some("_ZN3MD2D*Ev")),
        ("_ZN1AC2IiEET_", Some("_ZN1AC*IiEET_")),
        ("_ZN3MD24hashEv", None),
        ("AC1", None),
    ] {
        assert_eq!(structor(symbol).as_deref(), shared, "{symbol}");
    }
}

#[test]
fn spliced_symbols_still_get_a_name() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let [head, tail] = [(); 2].map(|()| NAMES[random.usize(..NAMES.len())].0);
        let accent = if random.u8(..8) == 0 { "é" } else { "" };
        let (head, tail) =
            (&head[..random.usize(..head.len())], &tail[random.usize(..tail.len())..]);
        let symbol = format!("{head}{accent}{tail}");
        assert!(!demangle(&symbol).full.is_empty(), "{symbol}");
        assert!(structor(&symbol).is_none_or(|shared| shared.len() == symbol.len()));
    }
}
