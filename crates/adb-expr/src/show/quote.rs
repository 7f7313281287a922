//! The literals for `str` and `bytes`.

use std::cell::LazyCell;

use super::printer::{Printed, Printer};
use crate::types::unicode::{Property, Unicode};
use crate::{Text, text};

impl Printer<'_> {
    pub(super) fn str_literal(&mut self, text: &Text) -> Printed {
        let heap = self.heap;
        let unicode = LazyCell::new(|| Unicode::of_python(heap.python()));
        self.literal(text, false, |rest| {
            let character = text::characters(rest).next().unwrap_or(rest);
            let code = text::decode(character);
            let shown = char::from_u32(code).filter(|_| unicode.has(Property::Printable, code));
            (character.len(), shown.map_or_else(|| text::escape(code), String::from))
        })
    }

    /// Before Python 3.15, a `bytearray` escapes single quotes even between double ones.
    pub(super) fn bytes_literal(&mut self, text: &Text, escapes_single: bool) -> Printed {
        self.write("b")?;
        self.literal(text, escapes_single, |rest| (1, text::escape(rest[0].into())))
    }

    /// `beyond_ascii` gives the length and the spelling of the character that a text begins with.
    fn literal(
        &mut self,
        text: &Text,
        escapes_single: bool,
        beyond_ascii: impl Fn(&[u8]) -> (usize, String),
    ) -> Printed {
        let mut rest = &text.bytes[..];
        // A preview of a huge text does not search all of it just to choose its quotes.
        let searched = &rest[..rest.len().min(self.room.saturating_mul(4).max(1 << 20))];
        self.heap.note_redaction(searched);
        let has = |quote| memchr::memchr(quote, searched).is_some();
        let quote = if has(b'\'') && !has(b'"') { "\"" } else { "'" };
        let is_plain = |byte: &&u8| match byte {
            b'\'' => quote != "'" && !escapes_single,
            b'\\' => false,
            _ => (b' '..=b'~').contains(byte),
        };
        self.write(quote)?;
        while let Some(&byte) = rest.first() {
            let plain = rest.iter().take(self.room.saturating_add(1)).take_while(is_plain).count();
            let (length, spelling) = match byte {
                _ if plain > 0 => (plain, String::from_utf8_lossy(&rest[..plain])),
                b'\n' => (1, "\\n".into()),
                b'\r' => (1, "\\r".into()),
                b'\t' => (1, "\\t".into()),
                b'\\' => (1, "\\\\".into()),
                b'\'' => (1, "\\'".into()),
                ..0x80 => (1, text::escape(byte.into()).into()),
                _ => {
                    let (length, spelling) = beyond_ascii(rest);
                    (length, spelling.into())
                }
            };
            self.write(&spelling)?;
            rest = &rest[length..];
        }
        self.write(quote)?;
        text.cut_from.map_or(Ok(()), |_| self.omit())
    }
}
