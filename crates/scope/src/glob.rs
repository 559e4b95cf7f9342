//! Globs as LLVM's `GlobPattern` reads them: over bytes, with a `*` that crosses `/`.

/// LLVM's limit on the patterns that one glob's braces stand for.
const MAX_ALTERNATIVES: usize = 1024;

#[derive(Debug)]
pub struct Glob {
    alternatives: Vec<Vec<Token>>,
}

#[derive(Clone, Debug, PartialEq)]
enum Token {
    Star,
    Any,
    Byte(u8),
    Set { ranges: Vec<(u8, u8)>, negated: bool },
}

impl Glob {
    pub fn new(text: &str) -> Result<Self, &'static str> {
        let mut rest = text.as_bytes();
        let mut alternatives = vec![Vec::new()];
        while !rest.is_empty() {
            if let Some(inside) = rest.strip_prefix(b"{") {
                rest = inside;
                let choices = braces(&mut rest)?;
                if alternatives.len() * choices.len() > MAX_ALTERNATIVES {
                    return Err("its braces stand for over 1024 patterns");
                }
                let extend = |head: &Vec<Token>| {
                    choices.iter().map(|tail| [&head[..], tail].concat()).collect::<Vec<_>>()
                };
                alternatives = alternatives.iter().flat_map(extend).collect();
            } else {
                let token = token(&mut rest)?;
                alternatives.iter_mut().for_each(|tokens| tokens.push(token.clone()));
            }
        }
        Ok(Self { alternatives })
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        self.alternatives.iter().any(|tokens| matches(tokens, text))
    }
}

fn braces(rest: &mut &[u8]) -> Result<Vec<Vec<Token>>, &'static str> {
    let (mut choices, mut choice) = (Vec::new(), Vec::new());
    loop {
        match rest.first().ok_or("a `{` lacks its `}`")? {
            b'{' => return Err("braces cannot nest"),
            b'}' if choices.is_empty() => return Err("braces need two choices or more"),
            &end @ (b',' | b'}') => {
                *rest = &rest[1..];
                choices.push(std::mem::take(&mut choice));
                if end == b'}' {
                    return Ok(choices);
                }
            }
            _ => choice.push(token(rest)?),
        }
    }
}

fn token(rest: &mut &[u8]) -> Result<Token, &'static str> {
    let mut next = || rest.split_off_first().copied().ok_or("it ends in a stray `\\`");
    match next()? {
        b'*' => Ok(Token::Star),
        b'?' => Ok(Token::Any),
        b'\\' => next().map(Token::Byte),
        b'[' => set(rest),
        byte => Ok(Token::Byte(byte)),
    }
}

fn set(rest: &mut &[u8]) -> Result<Token, &'static str> {
    // A `]` that comes first is a member.
    let end = rest.iter().skip(1).position(|&byte| byte == b']').ok_or("a `[` lacks its `]`")? + 1;
    let negated = matches!(rest[0], b'^' | b'!');
    let mut members = &rest[usize::from(negated)..end];
    *rest = &rest[end + 1..];
    let mut ranges = Vec::new();
    loop {
        let (range, tail) = match members {
            [low, b'-', high, ..] if low > high => return Err("a range runs backwards"),
            [low, b'-', high, tail @ ..] => ((*low, *high), tail),
            [byte, tail @ ..] => ((*byte, *byte), tail),
            [] => return Ok(Token::Set { ranges, negated }),
        };
        ranges.push(range);
        members = tail;
    }
}

/// Only the latest star is ever retried, which bounds the time by the product of the lengths.
fn matches(tokens: &[Token], text: &[u8]) -> bool {
    let (mut token, mut at, mut retry) = (0, 0, None);
    while let Some(&byte) = text.get(at) {
        let accepted = match tokens.get(token) {
            Some(Token::Star) => {
                token += 1;
                retry = Some((token, at));
                continue;
            }
            Some(Token::Any) => true,
            Some(&Token::Byte(wanted)) => byte == wanted,
            Some(Token::Set { ranges, negated }) => {
                ranges.iter().any(|&(low, high)| (low..=high).contains(&byte)) != *negated
            }
            None => false,
        };
        (token, at) = match &mut retry {
            _ if accepted => (token + 1, at + 1),
            Some((after_star, start)) => {
                *start += 1;
                (*after_star, *start)
            }
            None => return false,
        };
    }
    tokens[token..].iter().all(|token| *token == Token::Star)
}
