//! Cutting a text into parts, and cutting off its ends.

use memchr::memmem;
use rustc_hash::FxHashSet;

use super::text::Subject;
use crate::error::raise;
use crate::eval::Arguments;
use crate::types::unicode::Property;
use crate::{Datum, Result, text};

/// The end of a text that a method works from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Left,
    Right,
}

impl End {
    fn of(arguments: &Arguments) -> Self {
        if arguments.function.starts_with('r') { Self::Right } else { Self::Left }
    }

    /// The part before the nearest separator, and what lies beyond that separator.
    fn cut<'t>(self, text: &'t [u8], separator: &[u8]) -> Option<(&'t [u8], &'t [u8])> {
        let around = |at| (&text[..at], &text[at + separator.len()..]);
        match self {
            Self::Left => memmem::find(text, separator).map(around),
            Self::Right => memmem::rfind(text, separator).map(around).map(|(rest, part)| (part, rest)),
        }
    }
}

impl Subject<'_> {
    /// The characters at one end that pass a test, and the rest.
    fn span<'t>(&self, text: &'t [u8], end: End, test: impl Fn(&[u8]) -> bool) -> (&'t [u8], &'t [u8]) {
        let characters = self.characters(text);
        match end {
            End::Left => text.split_at(characters.take_while(|it| test(it)).map(<[u8]>::len).sum()),
            End::Right => {
                let length: usize = characters.rev().take_while(|it| test(it)).map(<[u8]>::len).sum();
                let (rest, span) = text.split_at(text.len() - length);
                (span, rest)
            }
        }
    }

    fn separator(&self, separator: &Datum) -> Result<adb_trace::Bytes> {
        match self.argument(separator)? {
            separator if separator.is_empty() => raise!(Value, "empty separator"),
            separator => Ok(separator),
        }
    }

    pub fn split(&self, arguments: Arguments) -> Result<Datum> {
        let (end, ([], [separator, limit])) = (End::of(&arguments), arguments.bind(&["sep", "maxsplit"])?);
        let limit = self.limit(limit)?;
        let separator = separator.filter(|it| !it.is_none()).map(|it| self.separator(&it)).transpose()?;
        let is_space = |character: &[u8]| self.has(Property::Space, character);
        let (mut parts, mut rest) = (Vec::new(), Some(self.bytes));
        while let Some(mut text) = rest {
            let cut = match &separator {
                Some(separator) => end.cut(text, separator),
                None => match self.span(text, end, is_space) {
                    (_, []) => break,
                    (_, trimmed) => {
                        text = trimmed;
                        Some(self.span(text, end, |it| !is_space(it)))
                    }
                },
            };
            let cut = cut.filter(|_| parts.len() < limit);
            self.heap.spend_items(1)?;
            parts.push(self.like(cut.map_or(text, |(part, _)| part))?);
            rest = cut.map(|(_, rest)| rest);
        }
        if end == End::Right {
            parts.reverse();
        }
        Ok(Datum::list(parts))
    }

    pub fn split_lines(&self, arguments: Arguments) -> Result<Datum> {
        let ([], [keeps_ends]) = arguments.bind(&["keepends"])?;
        let keeps_ends = keeps_ends.map_or(Ok(false), |it| self.heap.truth(&it))?;
        let is_break = |character: &[u8]| match text::decode(character) {
            0xa | 0xd => true,
            code => self.unicode.is_some() && matches!(code, 0xb | 0xc | 0x1c..=0x1e | 0x85 | 0x2028 | 0x2029),
        };
        let (mut lines, mut rest) = (Vec::new(), self.bytes);
        while !rest.is_empty() {
            let (line, after) = self.span(rest, End::Left, |it| !is_break(it));
            let ending =
                if after.starts_with(b"\r\n") { 2 } else { self.characters(after).next().map_or(0, <[u8]>::len) };
            self.heap.spend_items(1)?;
            lines.push(self.like(if keeps_ends { &rest[..line.len() + ending] } else { line })?);
            rest = &after[ending..];
        }
        Ok(Datum::list(lines))
    }

    pub fn partition(&self, arguments: Arguments) -> Result<Datum> {
        let (end, [separator]) = (End::of(&arguments), arguments.exactly()?);
        let separator = self.separator(&separator)?;
        let mut parts =
            end.cut(self.bytes, &separator).map_or([self.bytes, b"", b""], |(near, far)| [near, &separator, far]);
        if end == End::Right {
            parts.reverse();
        }
        parts.into_iter().map(|part| self.like(part)).collect::<Result<_>>().map(Datum::tuple)
    }

    pub fn strip(&self, arguments: Arguments) -> Result<Datum> {
        let ends: &[_] = match arguments.function {
            "lstrip" => &[End::Left],
            "rstrip" => &[End::Right],
            _ => &[End::Left, End::Right],
        };
        let ([], [unwanted]) = arguments.bind(&[])?;
        let unwanted = unwanted.filter(|it| !it.is_none()).map(|it| self.argument(&it)).transpose()?;
        let unwanted: Option<FxHashSet<_>> = unwanted.as_ref().map(|it| self.characters(it).collect());
        let is_unwanted = |character: &[u8]| match &unwanted {
            Some(unwanted) => unwanted.contains(character),
            None => self.has(Property::Space, character),
        };
        self.like(ends.iter().fold(self.bytes, |text, &end| self.span(text, end, is_unwanted).1))
    }
}
