//! Changing the case of a text, and asking what its characters are.

use super::text::Subject;
use crate::types::unicode::Property::{self, *};
use crate::{Datum, Result, text};

/// What it costs to look a byte's character up in Unicode's tables, in bytes copied.
const LOOK_UP_WORK: usize = 16;

#[derive(Clone, Copy)]
enum Case {
    Lower,
    Upper,
    Title,
    Folded,
    Kept,
}

impl Subject<'_> {
    fn is_cased(&self, character: &[u8]) -> bool {
        [Lower, Upper, Title].into_iter().any(|case| self.has(case, character))
    }

    pub fn recase(&self, method: &str) -> Result<Datum> {
        match method {
            "lower" | "casefold" if self.bytes.is_ascii() => return self.like(&self.bytes.to_ascii_lowercase()),
            "upper" if self.bytes.is_ascii() => return self.like(&self.bytes.to_ascii_uppercase()),
            _ => self.heap.work(LOOK_UP_WORK * self.bytes.len())?,
        }
        let (mut recased, mut start, mut previous) = (Vec::with_capacity(self.bytes.len()), 0, None);
        for character in self.characters(self.bytes) {
            let case = match method {
                "upper" => Case::Upper,
                "casefold" => Case::Folded,
                "capitalize" if start == 0 => Case::Title,
                "title" if !previous.is_some_and(|it| self.is_cased(it)) => Case::Title,
                "swapcase" if self.has(Lower, character) => Case::Upper,
                "swapcase" if !self.has(Upper, character) => Case::Kept,
                _ => Case::Lower,
            };
            match (character, self.unicode.zip(char::from_u32(text::decode(character))), case) {
                ([byte], _, Case::Lower | Case::Folded) => recased.push(byte.to_ascii_lowercase()),
                ([byte], _, Case::Upper | Case::Title) => recased.push(byte.to_ascii_uppercase()),
                (_, None, _) | (.., Case::Kept) => recased.extend(character),
                (_, Some((_, 'Σ')), Case::Lower) if self.ends_word(start, character.len()) => {
                    recased.extend("ς".bytes())
                }
                (_, Some((unicode, it)), Case::Lower) => recased.extend(unicode.lower(it).bytes()),
                (_, Some((unicode, it)), Case::Upper) => recased.extend(unicode.upper(it).bytes()),
                (_, Some((unicode, it)), Case::Title) => recased.extend(unicode.title(it).bytes()),
                (_, Some((unicode, it)), Case::Folded) => recased.extend(unicode.fold(it).bytes()),
            }
            (start, previous) = (start + character.len(), Some(character));
        }
        self.like(&recased)
    }

    /// Whether the character at these bytes has a letter before it and none after it.
    fn ends_word(&self, start: usize, length: usize) -> bool {
        let counts = |character: &&[u8]| !self.has(CaseIgnorable, character);
        let before = self.characters(&self.bytes[..start]).rfind(counts);
        let after = self.characters(&self.bytes[start + length..]).find(counts);
        before.is_some_and(|it| self.is_cased(it)) && !after.is_some_and(|it| self.is_cased(it))
    }

    /// `isdigit` and its like.
    pub fn is(&self, method: &str) -> Result<bool> {
        self.heap.work(LOOK_UP_WORK * self.bytes.len())?;
        let characters = || self.characters(self.bytes);
        let any = |property| characters().any(|it| self.has(property, it));
        let all = |property: Property| !self.bytes.is_empty() && characters().all(|it| self.has(property, it));
        Ok(match method {
            "isalnum" => all(Alphanumeric),
            "isalpha" => all(Alphabetic),
            "isdecimal" => all(Decimal),
            "isdigit" => all(Digit),
            "isnumeric" => all(Numeric),
            "isspace" => all(Space),
            "isprintable" => self.bytes.is_empty() || all(Printable),
            "isidentifier" => all(NamePart) && characters().take(1).all(|it| self.has(NameStart, it)),
            "islower" => any(Lower) && !any(Upper) && !any(Title),
            "isupper" => any(Upper) && !any(Lower) && !any(Title),
            "istitle" => {
                let follows_cased = [false].into_iter().chain(characters().map(|it| self.is_cased(it)));
                let mut cased = characters().zip(follows_cased).filter(|(it, _)| self.is_cased(it)).peekable();
                cased.peek().is_some() && cased.all(|(it, follows_cased)| self.has(Lower, it) == follows_cased)
            }
            _ => self.bytes.is_ascii(),
        })
    }
}
