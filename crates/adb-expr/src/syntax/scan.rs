//! What must be done before Python's grammar can be applied.

use super::{NESTING_LIMIT, invalid, too_deep};
use crate::Result;

/// Turns each `$name` outside a string into `_name`, so that offsets stay as they are, and refuses
/// brackets that nest too deep.
pub(super) fn without_dollars(source: &str) -> Result<String> {
    let mut python = String::with_capacity(source.len());
    let mut depth = 0_usize;
    let mut rest = source;
    while let Some(character) = rest.chars().next() {
        let length = match character {
            '\'' | '"' => string_length(rest),
            '#' => rest.find('\n').unwrap_or(rest.len()),
            _ => character.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        match character {
            '(' | '[' | '{' if depth == NESTING_LIMIT => return Err(too_deep()),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            '$' if python.ends_with(|last: char| last.is_alphanumeric() || last == '_')
                || !after.starts_with(char::is_alphabetic) =>
            {
                return Err(invalid(source, python.len(), "`$` must begin a name, as in $state"));
            }
            _ => {}
        }
        python.push_str(if character == '$' { "_" } else { token });
        rest = after;
    }
    Ok(python)
}

/// The length of the string literal whose opening quote `text` begins with.
fn string_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let quote = &bytes[..if bytes.starts_with(&[bytes[0]; 3]) { 3 } else { 1 }];
    let mut end = quote.len();
    while end < bytes.len() {
        if bytes[end..].starts_with(quote) {
            return end + quote.len();
        }
        end += if bytes[end] == b'\\' { 2 } else { 1 };
    }
    bytes.len()
}
