//! Makes code say that it was reached, in place of removing it.

use std::collections::BTreeMap;

use crate::edit::{Edit, Watch};
use crate::facts::Spot;
use crate::index::Index;
use crate::lex::BOM;
use crate::project::Project;
use crate::standing::{Standing, Standings};

/// It includes no header, which could come ahead of a feature macro such as `_GNU_SOURCE`.
const PRELUDE: &str = r#"#ifndef METABOL_TRIPWIRE
/* Says once, on standard error, that code thought dead was reached. */
#ifdef __APPLE__
extern __PTRDIFF_TYPE__ metabol_write(int, const void *, __SIZE_TYPE__) __asm__("_write");
#else
extern __PTRDIFF_TYPE__ metabol_write(int, const void *, __SIZE_TYPE__) __asm__("write");
#endif
#define METABOL_TRIPWIRE(what) do { \
    static char metabol_told; \
    if (!__atomic_exchange_n(&metabol_told, 1, __ATOMIC_RELAXED)) \
        metabol_write(2, "metabol: reached " what "\n", sizeof("metabol: reached " what)); \
} while (0)
#endif
"#;

pub fn instead_of(
    edits: &[Edit],
    index: &Index,
    project: &Project,
    standings: &Standings,
) -> Vec<Edit> {
    let mut wires = BTreeMap::new();
    for edit in edits {
        let mut insert = |spot: Spot, text: String| {
            let wire = Edit::new(spot.file, spot.offset..spot.offset, text);
            wires.entry(spot).or_insert(Edit { decision: edit.decision, ..wire });
        };
        let call = |what: &str, spot| {
            let label = format!("{what} at {}", index.place(project, spot));
            format!("METABOL_TRIPWIRE(\"{}\");", literal(&label))
        };
        match edit.watch {
            Some(Watch::Function(id)) if standings.of_entity[id] != Standing::Unjudged => {
                let entity = &index.entities[id];
                for definition in entity.definitions() {
                    let (file, text) =
                        (definition.name.file, &index.files[definition.name.file].text);
                    let body =
                        definition.body.as_ref().filter(|body| text.bytes[body.start] == b'{');
                    if let Some(body) = body.filter(|_| index.files[file].frozen.is_none()) {
                        let call = call(&entity.name, definition.name);
                        insert(Spot { file, offset: body.start + 1 }, format!(" {call}"));
                    }
                }
            }
            Some(Watch::Statement { is_sole }) => {
                let start = Spot { file: edit.file, offset: edit.span.start };
                let open = if is_sole { "{ " } else { "" };
                insert(start, format!("{open}{} ", call("the branch", start)));
                if is_sole {
                    insert(Spot { offset: edit.span.end, ..start }, " }".into());
                }
            }
            _ => {}
        }
    }
    let mut files: Vec<_> = wires.keys().map(|spot| spot.file).collect();
    files.dedup();
    let prelude = |file: usize| {
        let text = &index.files[file].text;
        let top = if text.bytes.starts_with(BOM) { BOM.len() } else { 0 };
        Edit::new(file, top..top, PRELUDE)
    };
    files.into_iter().map(prelude).chain(wires.into_values()).collect()
}

/// The inside of a C string. A question mark could start a trigraph.
fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.bytes().map(escape).collect()
}
