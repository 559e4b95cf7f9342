//! Removes rows from tables that are searched by name.
//!
//! Invariant: a row goes only if no use of its table depends on where the other rows are.

use rustc_hash::FxHashSet;

use crate::edit::{Edit, Watch};
use crate::facts::{Declaration, Reference, Spot, Usage, is_function};
use crate::index::{EntityId, Index};
use crate::lex::Class;
use crate::mentions::{Manner, Origin};
use crate::standing::is_symbol_of;
use crate::text::{Span, Text, Tokens};

/// Removes the rows of the table `symbol` that name `target`, if that is safe. `targets` are all
/// the functions that are being cut.
pub fn remove_rows(
    index: &Index,
    symbol: &str,
    target: EntityId,
    targets: &FxHashSet<EntityId>,
) -> Option<Vec<Edit>> {
    let uses: Vec<Spot> = index.references_to(target).iter().map(|it| it.spot).collect();
    let mut edits = Vec::new();
    for (id, entity) in index.entities.iter().enumerate() {
        let tables = entity.definitions().filter(|it| !it.rows.is_empty());
        for table in tables.filter(|_| is_symbol_of(symbol, &entity.name)) {
            let (file, text) = (table.name.file, &index.files[table.name.file].text);
            for at in 0..table.rows.len() {
                let row = text.span(&text.tokens_of(&table.rows[at])?);
                let is_inside = |spot: &Spot| spot.file == file && row.contains(&spot.offset);
                if !uses.iter().any(is_inside) {
                    continue;
                }
                let mut named = index.references.iter().filter(|it| is_inside(&it.spot));
                let holds_only_targets = named.all(|it| {
                    let declarations = &index.entities[it.entity].declarations;
                    targets.contains(&it.entity)
                        || declarations.values().all(|it| !is_function(it.kind))
                });
                if !holds_only_targets
                    || index.files[file].frozen.is_some()
                    || !is_searched(index, id, table)
                {
                    return None;
                }
                let edit = Edit::new(file, row_text(text, table, at)?, "");
                edits.push(Edit { watch: Some(Watch::Function(target)), ..edit });
            }
        }
    }
    (!edits.is_empty()).then_some(edits)
}

/// With its comma. A row must have braces, and a string to find it by.
fn row_text(text: &Text, table: &Declaration, at: usize) -> Option<Span> {
    let Tokens { start, end } = text.tokens_of(&table.rows[at])?;
    let is_keyed = (start..end).any(|at| text.is(at, Class::String));
    let is_plain = text.token(start) == b"{" && text.partner(start) == Some(end - 1);
    let tokens = start..end + usize::from(text.token(end) == b",");
    let is_removable = is_keyed && is_plain && text.is_self_contained(&tokens);
    is_removable.then(|| text.with_lines(text.with_remark(text.span(&tokens))))
}

/// Whether the table has no stated length, and every use reads it from end to end.
fn is_searched(index: &Index, id: EntityId, table: &Declaration) -> bool {
    let text = &index.files[table.name.file].text;
    let name = text.token_at(table.name.offset);
    let rows: Option<Vec<_>> = table.rows.iter().map(|row| text.tokens_of(row)).collect();
    let rows = rows.unwrap_or_default();
    let is_null = |at| matches!(text.token(at), b"{" | b"}" | b"," | b"0" | b"NULL" | b"nullptr");
    let has_sentinel = rows.last().is_some_and(|row| row.clone().all(is_null));
    let is_range = |spot: Spot| {
        let text = &index.files[spot.file].text;
        let at = text.token_at(spot.offset);
        text.before(at) == b":" && text.token(at + 1) == b")"
    };
    let uses = index.references_to(id);
    let is_counted = uses.iter().any(|it| it.usage == Usage::Measured || is_range(it.spot));
    // A table that is handed on may be what any pointer to its type of row points to.
    let is_indexed_elsewhere =
        table.row_type.as_ref().is_none_or(|it| index.indexed_types.contains(it));
    let is_harmless = |it: &Reference| match it.usage {
        Usage::Measured => true,
        Usage::Whole => is_range(it.spot) || !is_indexed_elsewhere,
        Usage::Subscripted => is_scan(index, it.spot),
        Usage::Offset => false,
    };
    table.is_internal
        && (text.token(name + 1), text.token(name + 2)) == (b"[", b"]")
        && rows.iter().all(|row| text.token(row.start) != b"[")
        && (has_sentinel || is_counted)
        && index
            .mentions_of(id)
            .all(|origin| matches!(origin, Origin::Parsed(_, Manner::Reference)))
        && uses.iter().all(is_harmless)
}

/// Whether this is `table[i]`, where `i` does nothing but count through the table from 0.
fn is_scan(index: &Index, spot: Spot) -> bool {
    let text = &index.files[spot.file].text;
    let at = text.token_at(spot.offset);
    let (table, counter) = (text.token(at), text.token(at + 2));
    let definitions = index.entities.iter().flat_map(|entity| entity.definitions());
    let mut bodies =
        definitions.filter(|it| it.name.file == spot.file).filter_map(|it| it.body.as_ref());
    let body =
        bodies.find(|body| body.contains(&spot.offset)).and_then(|body| text.tokens_of(body));
    let Some(body) = body.filter(|_| text.token(at + 1) == b"[" && text.token(at + 3) == b"]")
    else {
        return false;
    };
    let starts_count =
        |at: usize| [1, 2, 3].map(|step| text.token(at + step)) == [b"=", b"0", b";"];
    let loops = body.clone().filter(|&at| text.token(at) == b"for");
    let heads = loops.filter_map(|at| Some(at..text.partner(at + 1)?));
    let counts =
        |head: &Tokens| head.clone().any(|at| text.token(at) == counter && starts_count(at));
    let heads: Vec<_> = heads.filter(counts).collect();
    let is_innocent = |at: usize| {
        let is_declared = text.is(at - 1, Class::Word)
            && text.before(at) != b"return"
            && text.token(at + 1) == b";";
        let is_index =
            text.before(at) == b"[" && text.before(at - 1) == table && text.token(at + 1) == b"]";
        is_declared || is_index || heads.iter().any(|head| head.contains(&at))
    };
    !heads.is_empty() && body.filter(|&at| text.token(at) == counter).all(is_innocent)
}
