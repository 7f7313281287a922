//! The text that `int` and `float` accept.

use num_bigint::BigInt;

use super::unicode::{Property, Unicode};
use crate::ops::Operand;
use crate::{Datum, Heap, Result, text};

/// Python's default for `sys.set_int_max_str_digits`.
const DIGIT_LIMIT: usize = 4300;

/// A `str` or a `bytes` in lower-case ASCII, without the space around it. None for other values.
pub(crate) fn read(heap: &Heap, datum: &Datum) -> Result<Option<String>> {
    let unicode = Unicode::of_python(heap.python());
    let plain = |code| match code {
        ..0x80 => char::from(code as u8),
        _ if unicode.has(Property::Space, code) => ' ',
        _ => unicode.decimal(code).and_then(|digit| char::from_digit(digit, 10)).unwrap_or('?'),
    };
    let text: String = match heap.operand(datum)? {
        Operand::Str(text) => text::characters(&text).map(text::decode).map(plain).collect(),
        operand if let Some(bytes) = operand.binary_data()? => String::from_utf8_lossy(&bytes).into(),
        _ => return Ok(None),
    };
    heap.spend(text.len())?;
    Ok(Some(text.trim_matches(|it| matches!(it, ' ' | '\t'..='\r')).to_ascii_lowercase()))
}

/// The value in a radix from 2 to 36, or with the radix 0 in that of its prefix.
pub(crate) fn int(text: &str, radix: u32) -> Option<BigInt> {
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().filter(|&(_, own)| radix == 0 || radix == own);
    let mut prefixed = prefixed.filter_map(|(prefix, own)| Some((magnitude.strip_prefix(prefix)?, own)));
    let (digits, radix) = match prefixed.next() {
        Some((digits, radix)) => (digits.strip_prefix('_').unwrap_or(digits), radix),
        // Only a zero may begin with one, which the radix 1 ensures.
        None if radix == 0 && magnitude.starts_with('0') => (magnitude, 1),
        None => (magnitude, if radix == 0 { 10 } else { radix }),
    };
    let digits = without_underscores(digits, char::is_ascii_alphanumeric)?;
    let is_digit = |digit: char| digit.to_digit(36).is_some_and(|value| value < radix);
    if !digits.chars().all(is_digit) || (digits.len() > DIGIT_LIMIT && !radix.is_power_of_two()) {
        return None;
    }
    let value = BigInt::parse_bytes(digits.as_bytes(), radix.max(2))?;
    Some(if text.starts_with('-') { -value } else { value })
}

pub(crate) fn float(text: &str) -> Option<f64> {
    without_underscores(text, char::is_ascii_digit)?.parse().ok()
}

/// None unless each underscore stands between two digits.
fn without_underscores(text: &str, is_digit: fn(&char) -> bool) -> Option<String> {
    let is_digit = |neighbour: Option<char>| neighbour.as_ref().is_some_and(is_digit);
    let is_between = |(at, _)| is_digit(text[..at].chars().next_back()) && is_digit(text[at + 1..].chars().next());
    text.match_indices('_').all(is_between).then(|| text.replace('_', ""))
}
