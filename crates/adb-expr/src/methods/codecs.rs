//! Between `str` and `bytes`: UTF-8, ASCII, Latin-1 and hexadecimal.

use crate::error::raise;
use crate::{Datum, Error, Heap, Result, text};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Utf8,
    Ascii,
    Latin1,
}

/// An encoding, and the name of what to do with whatever does not fit it.
fn options(heap: &Heap, encoding: Option<Datum>, errors: Option<Datum>) -> Result<(Encoding, String)> {
    let name = |given: Option<Datum>, default: &str| match given {
        Some(given) => heap.str_argument(&given).map(|name| text::to_string(&name)),
        None => Ok(default.into()),
    };
    let (encoding, errors) = (name(encoding, "utf-8")?, name(errors, "strict")?);
    match &*encoding.to_ascii_lowercase().replace('_', "-") {
        "utf-8" | "utf8" => Ok((Encoding::Utf8, errors)),
        "ascii" | "us-ascii" => Ok((Encoding::Ascii, errors)),
        "latin-1" | "latin1" | "iso-8859-1" => Ok((Encoding::Latin1, errors)),
        _ => Err(Error::not_computed(format_args!("the encoding '{encoding:.40}'"))),
    }
}

fn unknown_handler(errors: &str) -> Error {
    Error::not_computed(format_args!("the error handler '{errors:.40}'"))
}

pub(crate) fn encode(heap: &Heap, text: &[u8], encoding: Option<Datum>, errors: Option<Datum>) -> Result<Datum> {
    let (encoding, errors) = options(heap, encoding, errors)?;
    heap.spend(text.len() * if errors == "backslashreplace" { 3 } else { 1 })?;
    let mut bytes = Vec::with_capacity(text.len());
    for (position, character) in text::characters(text).enumerate() {
        match (encoding, text::decode(character), &*errors) {
            (Encoding::Ascii, code @ ..0x80, _) | (Encoding::Latin1, code @ ..0x100, _) => bytes.push(code as u8),
            (Encoding::Utf8, ..0xd800 | 0xe000.., _) => bytes.extend(character),
            (_, code, "strict") => {
                raise!(UnicodeEncode, "can't encode character '{}' in position {position}", text::escape(code))
            }
            (.., "ignore") => {}
            (.., "replace") => bytes.push(b'?'),
            (_, code, "backslashreplace") => bytes.extend(text::escape(code).bytes()),
            _ => return Err(unknown_handler(&errors)),
        }
    }
    Ok(Datum::binary_data(bytes, false))
}

pub(crate) fn decode(heap: &Heap, bytes: &[u8], encoding: Option<Datum>, errors: Option<Datum>) -> Result<Datum> {
    let (encoding, errors) = options(heap, encoding, errors)?;
    heap.spend(bytes.len() * if errors == "strict" { 2 } else { 4 })?;
    if encoding == Encoding::Latin1 {
        return Ok(Datum::str(&bytes.iter().copied().map(char::from).collect::<String>()));
    }
    // In ASCII, each other byte is an error of its own.
    let runs = bytes.split_inclusive(|byte| encoding == Encoding::Ascii && !byte.is_ascii());
    let mut decoded = String::with_capacity(bytes.len());
    for chunk in runs.flat_map(<[u8]>::utf8_chunks) {
        decoded.push_str(chunk.valid());
        match (chunk.invalid(), &*errors) {
            ([], _) | (_, "ignore") => {}
            ([byte, ..], "strict") => {
                raise!(UnicodeDecode, "can't decode byte {byte:#04x} in position {}", decoded.len())
            }
            (_, "replace") => decoded.push(char::REPLACEMENT_CHARACTER),
            (invalid, "backslashreplace") => decoded.extend(invalid.iter().map(|&byte| text::escape(byte.into()))),
            _ => return Err(unknown_handler(&errors)),
        }
    }
    Ok(Datum::str(&decoded))
}

pub(super) fn to_hex(heap: &Heap, bytes: &[u8]) -> Result<Datum> {
    heap.spend(2 * bytes.len())?;
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    Ok(Datum::text(digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]).collect()))
}

pub(super) fn from_hex(hex: &[u8]) -> Result<Vec<u8>> {
    let digit = |digit: &u8| char::from(*digit).to_digit(16);
    let byte = |pair: &[u8]| match pair {
        [high, low] if let Some((high, low)) = digit(high).zip(digit(low)) => Ok((high << 4 | low) as u8),
        _ => raise!(Value, "non-hexadecimal number found in fromhex() arg"),
    };
    hex.split(|byte| matches!(byte, b' ' | b'\t'..=b'\r')).flat_map(|word| word.chunks(2)).map(byte).collect()
}
