//! The values of literals, where the parser does not give them whole.

use num_bigint::BigInt;
use ruff_python_ast as ast;

use crate::types::complex::Complex;
use crate::{Datum, Error, Result, Text, text};

pub(super) fn number(number: &ast::Number) -> Result<Datum> {
    match number {
        ast::Number::Int(value) => int(&value.to_string()),
        ast::Number::Float(value) => Ok(Datum::Float(*value)),
        &ast::Number::Complex { real, imag } => Ok(Complex { real, imag }.into()),
    }
}

fn int(token: &str) -> Result<Datum> {
    let (radix, digits) = match token.to_ascii_lowercase().as_bytes() {
        [b'0', b'x', ..] => (16, &token[2..]),
        [b'0', b'o', ..] => (8, &token[2..]),
        [b'0', b'b', ..] => (2, &token[2..]),
        _ => (10, token),
    };
    let value = BigInt::parse_bytes(digits.replace('_', "").as_bytes(), radix);
    value.map(Datum::wide).ok_or_else(|| Error::Syntax(format!("{token} is not a number")))
}

pub(super) fn string(source: &str, literal: &ast::StringLiteralValue) -> Datum {
    Datum::Str(Text::whole(literal.iter().flat_map(|it| part(source, it)).collect::<Vec<_>>()))
}

/// One of several literals that stand side by side.
pub(super) fn part(source: &str, part: &ast::StringLiteral) -> Vec<u8> {
    text(if part.flags.prefix().is_raw() { "" } else { &source[part.range] }, &part.value)
}

/// The parser gives U+FFFD for an escaped surrogate, so those are read again from what was written.
pub(super) fn text(written: &str, parsed: &str) -> Vec<u8> {
    let (mut bytes, mut meant) = (Vec::new(), replaced_code_points(written).into_iter());
    for character in parsed.chars() {
        let original = (character == char::REPLACEMENT_CHARACTER).then(|| meant.next());
        text::encode(original.flatten().unwrap_or(character.into()), &mut bytes);
    }
    bytes
}

/// What was written for each U+FFFD in the parser's reading of a literal.
fn replaced_code_points(written: &str) -> Vec<u32> {
    const NAMED: &str = "{REPLACEMENT CHARACTER}";
    let replacement = u32::from(char::REPLACEMENT_CHARACTER);
    let hex = |rest: &str, digits| u32::from_str_radix(rest.get(..digits)?, 16).ok();
    let is_named = |rest: &str| rest.get(..NAMED.len()).is_some_and(|name| name.eq_ignore_ascii_case(NAMED));
    let mut found = Vec::new();
    let mut characters = written.chars();
    while let Some(character) = characters.next() {
        let code = match character {
            '\\' => match characters.next() {
                Some('u') => hex(characters.as_str(), 4),
                Some('U') => hex(characters.as_str(), 8),
                Some('N') if is_named(characters.as_str()) => Some(replacement),
                other => other.map(u32::from),
            },
            other => Some(other.into()),
        };
        found.extend(code.filter(|&code| code == replacement || char::from_u32(code).is_none()));
    }
    found
}
