//! The Python for what people type out of habit from other languages.

use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::Ranged;

/// Each comes before any that it begins with.
const OPERATORS: [(&str, &str); 16] = [
    ("&&", "`and`"),
    ("||", "`or`"),
    ("===", "`==`, or `is` for None"),
    ("!==", "`!=`, or `is not` for None"),
    ("=>", "`lambda x: …`, or a comprehension such as `[x.name for x in items]`"),
    ("?.", "`x and x.name`, `getattr(x, 'name', None)` or `x.get('key')`"),
    ("??", "`a if a is not None else b`"),
    ("?", "`b if a else c` for `a ? b : c`"),
    ("<>", "`!=`"),
    ("!", "`not x`"),
    ("AND ", "`and`"),
    ("OR ", "`or`"),
    ("NOT ", "`not`"),
    ("“", "straight quotes"),
    ("‘", "straight quotes"),
    ("`", "quotes, or an f-string such as `f'{n} items'`"),
];

/// Where a text that does not parse has another language's operator, and what to write for it.
pub(crate) fn operator(text: &str, tokens: &[Token]) -> Option<(usize, String)> {
    let (mut enclosing, mut assignment) = (Vec::new(), None);
    let mut previous = TokenKind::Lpar;
    for token in tokens {
        let (start, kind) = (usize::from(token.start()), token.kind());
        let rest = text.get(start..)?;
        let follows_value = matches!(
            previous,
            TokenKind::Name | TokenKind::String | TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace
        );
        // `!=` is Python, and so is the `!r` of an f-string.
        let is_python = |typed| typed == "!" && (kind == TokenKind::NotEqual || follows_value);
        if kind != TokenKind::FStringMiddle
            && let Some((typed, python)) = OPERATORS.iter().find(|(it, _)| rest.starts_with(it) && !is_python(*it))
        {
            return Some((start, format!("`{}` is not Python; write {python}", typed.trim_end())));
        }
        match kind {
            TokenKind::Lpar => enclosing.push(follows_value),
            TokenKind::Lsqb => enclosing.push(false),
            TokenKind::Lbrace => enclosing.push(true),
            TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace => drop(enclosing.pop()),
            // The brackets of a call or of an f-string's field may hold an `=`.
            TokenKind::Equal if enclosing.last() != Some(&true) => assignment = assignment.or(Some(start)),
            _ => {}
        }
        previous = kind;
    }
    assignment.map(|start| (start, "`=` assigns, and a recording cannot be changed; to compare, write `==`".into()))
}

/// The Python for a name that is not defined.
pub(crate) fn name(name: &str) -> Option<&'static str> {
    Some(match name {
        "null" | "undefined" | "nil" | "none" | "NULL" => "`None`",
        "true" => "`True`",
        "false" => "`False`",
        "NaN" => "`float('nan')`",
        "Infinity" => "`float('inf')`",
        "typeof" => "`type(x).__name__`",
        _ => return None,
    })
}

/// Whether a name is another language's word, such as `null`. A program may still have a variable of that name.
pub fn is_foreign(word: &str) -> bool {
    name(word).is_some()
}

/// The Python for an attribute that a value lacks.
pub(crate) fn attribute(name: &str) -> Option<&'static str> {
    Some(match name {
        "length" | "size" | "len" => "`len(x)`",
        "includes" | "contains" | "has" | "has_key" | "hasOwnProperty" => "`item in x`",
        "startsWith" | "starts_with" => "`x.startswith(…)`",
        "endsWith" | "ends_with" => "`x.endswith(…)`",
        "toLowerCase" => "`x.lower()`",
        "toUpperCase" => "`x.upper()`",
        "toString" => "`str(x)`",
        "isEmpty" | "is_empty" => "`not x`",
        "trim" => "`x.strip()`",
        "indexOf" => "`x.index(item)`",
        "slice" | "substring" => "`x[start:stop]`",
        "at" | "charAt" => "`x[index]`",
        "join" => "`', '.join(x)`",
        "map" => "`[… for item in x]`",
        "filter" => "`[item for item in x if …]`",
        "some" => "`any(… for item in x)`",
        "every" => "`all(… for item in x)`",
        _ => return None,
    })
}
