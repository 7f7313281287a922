//! Python's `str` is a row of code points, lone surrogates among them, which Rust's cannot hold.
//! It is kept as UTF-8 in which surrogates are encoded too, so that bytes sort as code points do.

use std::num::NonZeroU64;

use adb_trace::{Bytes, Identity};

/// The contents of a `str` or a `bytes`.
#[derive(Clone, Debug, Default)]
pub struct Text {
    pub(crate) bytes: Bytes,
    /// The length of the whole, if `bytes` is only its beginning.
    pub(crate) cut_from: Option<NonZeroU64>,
}

impl Text {
    pub(crate) fn whole(bytes: impl Into<Bytes>) -> Self {
        Self { bytes: bytes.into(), cut_from: None }
    }

    /// Tells it from other texts for as long as it is kept. Its clones have the same.
    pub fn identity(&self) -> Identity {
        self.bytes.identity()
    }
}

pub(crate) fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// How many code points there are.
pub(crate) fn length(text: &[u8]) -> usize {
    let rest = text.iter().skip(1).filter(|&&byte| !is_continuation(byte)).count();
    usize::from(!text.is_empty()) + rest
}

/// The bytes of each code point.
pub(crate) fn characters(text: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    text.chunk_by(|_, &next| is_continuation(next))
}

/// The code point of one of [`characters`]. Only a damaged trace gives the replacement character.
pub(crate) fn decode(character: &[u8]) -> u32 {
    let (lead, rest) = match character {
        [byte @ ..0x80] => return u32::from(*byte),
        [lead @ 0xc2..0xe0, rest @ ..] if rest.len() == 1 => (lead & 0x1f, rest),
        [lead @ 0xe0..0xf0, rest @ ..] if rest.len() == 2 => (lead & 0x0f, rest),
        [lead @ 0xf0..0xf5, rest @ ..] if rest.len() == 3 => (lead & 0x07, rest),
        _ => return char::REPLACEMENT_CHARACTER.into(),
    };
    rest.iter().fold(lead.into(), |code, byte| code << 6 | u32::from(byte & 0x3f))
}

/// Appends a code point.
pub(crate) fn encode(code: u32, text: &mut Vec<u8>) {
    if let 0xd800..0xe000 = code {
        text.extend([0xed, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8]);
    } else {
        let character = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
        text.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

/// The escape that stands for a code point in a literal.
pub(crate) fn escape(code: u32) -> String {
    match code {
        ..0x100 => format!("\\x{code:02x}"),
        0x100..0x1_0000 => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    }
}

/// The text with its surrogates escaped, as Python writes it to stderr.
pub(crate) fn to_string(text: &[u8]) -> String {
    if let Ok(valid) = str::from_utf8(text) {
        return valid.to_owned();
    }
    let mut shown = String::with_capacity(text.len());
    for code in characters(text).map(decode) {
        match char::from_u32(code) {
            Some(character) => shown.push(character),
            None => shown.push_str(&escape(code)),
        }
    }
    shown
}

/// The first so many code points.
pub(crate) fn first(text: &[u8], count: usize) -> &[u8] {
    &text[..characters(text).take(count).map(<[u8]>::len).sum()]
}

/// Consumes the next byte if it is one of these.
pub(crate) fn take(rest: &mut &[u8], wanted: &[u8]) -> Option<u8> {
    rest.first().is_some_and(|byte| wanted.contains(byte)).then(|| rest.split_off_first().copied())?
}

/// Consumes a decimal number, if one comes next.
pub(crate) fn take_count(rest: &mut &[u8]) -> Option<usize> {
    let digits = std::iter::from_fn(|| take(rest, b"0123456789")).map(|digit| usize::from(digit - b'0'));
    digits.reduce(|count, digit| count.saturating_mul(10).saturating_add(digit))
}
