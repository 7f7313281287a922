//! Writing JSON.

use std::io::{self, Write};

use adb_trace::is_hidden;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Writes one line of JSON in which no character can drive a terminal.
pub fn write_json(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    write_value(output, value)?;
    writeln!(output)
}

/// The same without ending the line.
pub(crate) fn write_value(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut Serializer::with_formatter(output, NothingHidden))?)
}

/// JSON itself allows DEL, the C1 controls and bidi marks to stand raw.
struct NothingHidden;

impl Formatter for NothingHidden {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, output: &mut W, text: &str) -> io::Result<()> {
        // Nearly all text is such, and the controls below the space come escaped.
        if text.is_ascii() && !text.as_bytes().contains(&0x7f) {
            return output.write_all(text.as_bytes());
        }
        for piece in text.split_inclusive(is_hidden) {
            match piece.char_indices().next_back() {
                Some((end, last)) if is_hidden(last) => write!(output, "{}\\u{:04x}", &piece[..end], u32::from(last))?,
                _ => output.write_all(piece.as_bytes())?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::write_json;

    #[test]
    fn json_escapes_hidden_characters_and_loses_none() {
        let text = "é\x1b\x7f\u{9b}\u{202e}";
        let mut line = Vec::new();
        write_json(&mut line, &text).unwrap();
        assert_eq!(str::from_utf8(&line).unwrap(), "\"é\\u001b\\u007f\\u009b\\u202e\"\n");
        assert_eq!(serde_json::from_slice::<String>(&line).unwrap(), text);
    }
}
