//! Objective-C methods, and the blocks that clang offers in every C language.

use crate::{Language, Name, demangle};

/// Apple's runtimes use `-[Class(Category) a:b:]`. GNU's use `_i_Class_Category_a_b_`, where an
/// underscore of the source cannot be told from a separator: the earliest split is taken.
pub(crate) fn method(symbol: &str) -> Option<Name> {
    if symbol.starts_with("-[") || symbol.starts_with("+[") {
        return Some(Name::plain(symbol, Language::ObjcMethod));
    }
    let (sign, rest) = match symbol.split_at_checked(3)? {
        ("_i_", rest) => ('-', rest),
        ("_c_", rest) => ('+', rest),
        _ => return None,
    };
    let lead = rest.len() - rest.trim_start_matches('_').len();
    let (class, rest) = rest.split_at(lead + rest[lead..].find('_')?);
    let (category, selector) = rest[1..].split_once('_')?;
    let category = if category.is_empty() { String::new() } else { format!("({category})") };
    let (private, selector) = selector.split_at(selector.find(|letter| letter != '_')?);
    let selector = selector.replace('_', if selector.ends_with('_') { ":" } else { "_" });
    let name = format!("{sign}[{class}{category} {private}{selector}]");
    Some(Name::plain(&name, Language::ObjcMethod))
}

/// `__PARENT_block_invoke`, then `_N` from the second block on. A method's name follows its length.
pub(crate) fn block(symbol: &str) -> Option<Name> {
    let (parent, suffix) = symbol.split_once("_block_invoke")?;
    let number = suffix.trim_start_matches(['_', '.']);
    if !number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return None;
    }
    let parent = parent.strip_prefix("__").unwrap_or(parent);
    let parent = demangle(parent.trim_start_matches(|letter: char| letter.is_ascii_digit()));
    let block = if number.is_empty() { "block".to_owned() } else { format!("block {number}") };
    Some(Name {
        full: format!("{block} in {}", parent.full),
        qualified: format!("{block} in {}", parent.qualified),
        language: Language::Closure,
    })
}
