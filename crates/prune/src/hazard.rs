//! Declarations that matter even though nothing names them.

use metabol_clang::{Cursor, Kind};

/// The language, the compiler or the C library calls these with no mention in the source.
const IMPLICIT: &str = "main memcpy memmove memset memcmp bcmp begin end get await_ready \
    await_suspend await_resume await_transform get_return_object initial_suspend final_suspend \
    return_value return_void yield_value unhandled_exception get_return_object_on_allocation_failure";
/// The Objective-C runtime and Foundation send selectors that start so.
const IMPLICIT_SELECTORS: &str = "load initialize init dealloc set countByEnumerating objectAtIndexed \
    objectForKeyed keyPathsForValues automaticallyNotifies validate forward resolve";
const ATTRIBUTES: &str = "constructor destructor used retain section weak alias ifunc target \
    target_clones target_version dllexport ibaction";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hazard {
    Virtual,
    Special,
    Specialisation,
    Implicit,
    Attribute,
    SystemDeclared,
    MadeByMacro,
    Nested,
    Effects,
}

impl Hazard {
    pub fn reason(self) -> &'static str {
        match self {
            Hazard::Virtual => "it is virtual or an override, so a call would reach other code",
            Hazard::Special => {
                "it is a constructor, destructor or operator, so its absence has a meaning"
            }
            Hazard::Specialisation => {
                "it is a specialisation, so the template would take its place"
            }
            Hazard::Implicit => "the language or its runtime may call it by this name",
            Hazard::Attribute => "an attribute hands it to the linker or the loader",
            Hazard::SystemDeclared => "a system header declares it",
            Hazard::MadeByMacro => "a macro writes it",
            Hazard::Nested => "it is declared within a function",
            Hazard::Effects => "its definition does more than hold data",
        }
    }

    /// The declaration must stay, but its body need not.
    pub fn allows_stop(self) -> bool {
        self <= Hazard::Specialisation
    }
}

pub fn of(cursor: Cursor<'_>, children: &[Cursor<'_>], in_function: bool) -> Option<Hazard> {
    let (kind, name) = (cursor.kind(), cursor.name());
    let is_operator = name.strip_prefix("operator").is_some_and(|symbol| {
        !symbol.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_')
    });
    let is_structor = matches!(kind, Kind::Constructor | Kind::Destructor | Kind::Conversion)
        || kind == Kind::FunctionTemplate && is_constructor_template(cursor, &name);
    let hazard = match kind {
        _ if cursor.is_virtual() || cursor.overrides() => Hazard::Virtual,
        _ if is_structor || is_operator => Hazard::Special,
        _ if in_function && cursor.is_definition() => Hazard::Nested,
        _ if cursor.pattern().is_some() => Hazard::Specialisation,
        _ if cursor.has_attributes() && has_linker_attribute(cursor) => Hazard::Attribute,
        _ if cursor.first_declaration().location().is_in_system_header() => Hazard::SystemDeclared,
        Kind::Variable if !cursor.is_plain_data() || has_effects(children) => Hazard::Effects,
        Kind::Variable => return None,
        Kind::ObjcMethod if IMPLICIT_SELECTORS.split(' ').any(|it| name.starts_with(it)) => {
            Hazard::Implicit
        }
        _ if IMPLICIT.split(' ').any(|it| it == name) => Hazard::Implicit,
        Kind::Function if name.starts_with("__") && !cursor.is_internal() => Hazard::Implicit,
        _ => return None,
    };
    Some(hazard)
}

fn is_constructor_template(cursor: Cursor<'_>, name: &str) -> bool {
    cursor.semantic_parent().is_some_and(|class| Some(&*class.name()) == name.split('<').next())
}

fn has_linker_attribute(cursor: Cursor<'_>) -> bool {
    let signature = cursor.signature();
    // Clang prints each attribute in brackets of its own.
    let openings = ["__attribute__((", "[[gnu::", "__declspec("];
    let attributes = openings.iter().flat_map(|opening| signature.split(opening).skip(1));
    let mut names = attributes.filter_map(|rest| crate::lex::words(rest.as_bytes()).next());
    signature.contains(" asm(")
        || names.any(|name| ATTRIBUTES.split(' ').any(|it| it.as_bytes() == name))
}

/// Whether a variable's declaration runs code, or defines a type that others may use.
fn has_effects(children: &[Cursor<'_>]) -> bool {
    let defines_type = |child: &Cursor<'_>| match child.kind() {
        Kind::Record => !child.is_anonymous(),
        kind => kind == Kind::Enum,
    };
    let mut pending = children.to_vec();
    while let Some(cursor) = pending.pop() {
        if defines_type(&cursor) || cursor.kind() == Kind::Call || cursor.is_assignment() {
            return true;
        }
        pending.extend(cursor.children());
    }
    false
}
