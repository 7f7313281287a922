//! What is searched for.

use std::ops::Range;

use adb_trace::{TextKind, Value};
use regex::bytes::{Regex, RegexBuilder};

use crate::{Error, Excerpt, Result};

/// The most characters that can be searched for.
const LONGEST: usize = 2_000;

/// How many bytes an excerpt has on each side of its match.
const CONTEXT: usize = 60;

pub struct Pattern {
    text: Regex,
    /// The most bytes that a match can have, as a letter's other case may be longer.
    reach: usize,
    int: Option<i128>,
    float: Option<f64>,
    /// A UUID's text, and the number that its object holds.
    uuid: Option<(String, u128)>,
}

impl Pattern {
    /// A text, in which case matters only if it has a capital. That of a UUID also finds the object.
    pub fn text(text: &str) -> Result<Self> {
        let is_uuid = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
        let number = is_uuid.then(|| u128::from_str_radix(&text.replace('-', ""), 16).ok()).flatten();
        Ok(Self { uuid: number.map(|number| (text.into(), number)), ..Self::new(text, &regex::escape(text))? })
    }

    /// The number that a text spells: an equal number, or the text where it is no part of a longer word.
    pub fn number(text: &str) -> Result<Option<Self>> {
        let Some(float) = text.parse().ok().filter(|number: &f64| number.is_finite()) else { return Ok(None) };
        let int = text.parse().ok().or((float.fract() == 0.0).then_some(float as i128));
        let word = format!(r"(?-u:\b{{start-half}}){}(?-u:\b{{end-half}})", regex::escape(text));
        Ok(Some(Self { int, float: Some(float), ..Self::new(text, &word)? }))
    }

    fn new(text: &str, regex: &str) -> Result<Self> {
        let length = text.chars().count();
        if !(1..=LONGEST).contains(&length) {
            return Err(Error::usage(format!("give a text of 1 to {LONGEST} characters")));
        }
        let regex = RegexBuilder::new(regex).case_insensitive(!text.contains(char::is_uppercase)).build();
        let regex = regex.map_err(|error| Error::usage(error.to_string()))?;
        Ok(Self { text: regex, reach: length * char::MAX_LEN_UTF8, int: None, float: None, uuid: None })
    }

    /// Whether a number or a short text matches.
    pub fn is_in(&self, value: &Value) -> bool {
        match *value {
            Value::Int(number) => {
                self.int == Some(number.into())
                    || self.uuid.as_ref().is_some_and(|&(_, it)| number.try_into() == Ok(it))
            }
            Value::Float(number) => self.float == Some(number),
            Value::Short(kind, ref bytes) => self.is_in_text(kind, bytes),
            _ => false,
        }
    }

    pub fn is_in_text(&self, kind: TextKind, bytes: &[u8]) -> bool {
        let hex = |number: i128| format!("{}{:#x}", if number < 0 { "-" } else { "" }, number.unsigned_abs());
        match kind {
            TextKind::Int if let Some((_, number)) = self.uuid => format!("{number:#x}").as_bytes() == bytes,
            TextKind::Int => self.int.is_some_and(|number| hex(number).as_bytes() == bytes),
            TextKind::Str | TextKind::Bytes => self.text.is_match(bytes),
        }
    }

    /// The first match in a text, or the number that it stands for.
    pub fn excerpt(&self, kind: TextKind, bytes: &[u8]) -> Excerpt {
        match self.text.find(bytes).filter(|_| kind != TextKind::Int) {
            Some(found) => excerpt(bytes, found.range()),
            None => {
                let matched = self.int.map(|it| it.to_string()).or(self.uuid.clone().map(|(text, _)| text));
                Excerpt { matched: matched.unwrap_or_default(), ..Excerpt::default() }
            }
        }
    }

    /// Adds a piece to the end of a text, and gives the first match that it completes. Only as much of the end is
    /// kept as a later match can need.
    pub fn extend(&self, end: &mut Vec<u8>, piece: &[u8]) -> Option<Excerpt> {
        let known = end.len();
        end.extend_from_slice(piece);
        let found = self.text.find_iter(end).find(|found| found.end() > known).map(|found| excerpt(end, found.range()));
        *end = self.end_of(end);
        found
    }

    /// As much of a text as [`extend`](Self::extend) needs.
    pub fn end_of(&self, text: &[u8]) -> Vec<u8> {
        text[text.len().saturating_sub(self.reach + CONTEXT + 1)..].to_vec()
    }
}

/// A match, with some of the line that it is in.
fn excerpt(text: &[u8], found: Range<usize>) -> Excerpt {
    let (start, end) = (found.start.saturating_sub(CONTEXT), text.len().min(found.end + CONTEXT));
    let [before, matched, after] =
        [start..found.start, found.clone(), found.end..end].map(|part| String::from_utf8_lossy(&text[part]));
    // The cut may have gone through a character.
    let before = match before.rsplit_once('\n') {
        Some((_, line)) => line.into(),
        None if start > 0 => format!("…{}", before.trim_start_matches(char::REPLACEMENT_CHARACTER)),
        None => before.into(),
    };
    let after = match after.split_once('\n') {
        Some((line, _)) => line.into(),
        None if end < text.len() => format!("{}…", after.trim_end_matches(char::REPLACEMENT_CHARACTER)),
        None => after.into(),
    };
    Excerpt { before, matched: matched.into(), after }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn pieces_match_when_their_whole_does(wanted in "[aéß東]{1,4}", text in "[aAéÉß東]{0,150}", size in 1..9_usize) {
            let (pattern, mut end) = (Pattern::text(&wanted).unwrap(), Vec::new());
            let is_found = text.as_bytes().chunks(size).any(|piece| pattern.extend(&mut end, piece).is_some());
            prop_assert_eq!(is_found, text.to_lowercase().contains(&wanted));
        }
    }
}
