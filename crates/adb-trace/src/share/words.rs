//! Texts as words, and Python source as names and literals.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxBuildHasher;

/// Words are compared in pieces of up to this many letters, so that a token or a slice matches the word it is from.
const PIECE: usize = 5;

/// A longer word is encoded data, whose short pieces would match everything.
const LONGEST_WORD: usize = 48;

/// From here on are the scripts that put no space between words.
const IDEOGRAPHS: char = '\u{2e80}';

const FILTER_BITS: u32 = 28;

/// Python's comments and strings. One of groups 1 to 4 is what a string has between its quotes.
pub static LITERALS: LazyLock<Regex> = LazyLock::new(|| {
    built_in(
        r#"(?s)#[^\n]*|"""((?:\\.|[^\\])*?)"""|'''((?:\\.|[^\\])*?)'''|"((?:\\.|[^\\"\n])*)"|'((?:\\.|[^\\'\n])*)'"#,
    )
});

/// The names in a line of Python. All the words of an f-string count, and none of another string or a comment.
pub fn identifiers(line: &str) -> impl Iterator<Item = &str> {
    static TOKENS: LazyLock<Regex> =
        LazyLock::new(|| built_in(r#"\b(?i:r?fr?)("[^"]*"|'[^']*')|#.*|"[^"]*"|'[^']*'|(\w+)"#));
    let tokens = TOKENS.captures_iter(line).filter_map(|groups| groups.get(1).or(groups.get(2)));
    tokens.flat_map(|token| token.as_str().split(|letter: char| letter != '_' && !letter.is_alphanumeric()))
}

/// The replacement fields of a string, if what comes before its quote makes it an f-string.
pub fn fields<'a>(before: &str, string: &'a str) -> impl Iterator<Item = &'a str> {
    static BRACES: LazyLock<Regex> = LazyLock::new(|| built_in(r"\{\{|(\{[^{}\n]*\})"));
    let prefix = before.rsplit(|letter: char| !letter.is_alphanumeric()).next().unwrap_or_default();
    let is_formatted = ["f", "rf", "fr"].iter().any(|known| prefix.eq_ignore_ascii_case(known));
    BRACES.captures_iter(if is_formatted { string } else { "" }).filter_map(|groups| Some(groups.get(1)?.as_str()))
}

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests compile each")]
fn built_in(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a built-in pattern is valid")
}

/// Whether any word of a text, in small letters, passes a test. A symbol outside ASCII is a word by itself.
pub fn any(text: &[u8], mut test: impl FnMut(&[char]) -> bool) -> bool {
    let (mut word, mut is_escaped) = (Vec::new(), false);
    for letter in String::from_utf8_lossy(text).chars().flat_map(char::to_lowercase).chain([' ']) {
        let is_line_break = std::mem::replace(&mut is_escaped, letter == '\\') && "nrt".contains(letter);
        if letter.is_alphanumeric() && letter < IDEOGRAPHS && !is_line_break {
            word.push(letter);
        } else if !word.is_empty() && test(&word) || !letter.is_ascii() && test(&[letter]) {
            return true;
        } else {
            word.clear();
        }
    }
    false
}

pub fn each(text: &[u8], mut visit: impl FnMut(&[char])) {
    any(text, |word| {
        visit(word);
        false
    });
}

/// A set of the pieces of words, of a fixed size. It may have a piece that it was not given, and lacks none.
pub struct Pieces(Vec<u64>);

impl Pieces {
    pub fn new() -> Self {
        Self(vec![0; 1 << (FILTER_BITS - 6)])
    }

    pub fn insert(&mut self, word: &[char]) {
        let shortest = if word.len() > LONGEST_WORD { PIECE } else { 1 };
        for (index, bit) in (shortest..=PIECE).flat_map(|length| word.windows(length)).map(place) {
            self.0[index] |= bit;
        }
    }

    /// Whether a word is part of one that was inserted, or has a long piece in common with one.
    pub fn overlap(&self, word: &[char]) -> bool {
        word.windows(word.len().clamp(1, PIECE)).map(place).any(|(index, bit)| self.0[index] & bit != 0)
    }
}

fn place(piece: &[char]) -> (usize, u64) {
    let hash = FxBuildHasher.hash_one(piece).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - FILTER_BITS);
    ((hash >> 6) as usize, 1 << (hash & 63))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_in_another_case_or_cut_anywhere_overlaps() {
        let mut pieces = Pieces::new();
        each("Alexandra\nZoë 東京".as_bytes(), |word| pieces.insert(word));
        let overlaps = |text: &str| any(text.as_bytes(), |word| pieces.overlap(word));
        assert!(["ALEXANDRA", "xan", "to:Alexandr…", r"hi\nZOË", "京都"].into_iter().all(overlaps));
        assert!(!["", "division by 0", "alert"].into_iter().any(overlaps));
    }

    #[test]
    fn names_are_those_of_code_and_not_of_strings() {
        let names = identifiers(r#"total = state["results"] + f"{RATE}" # last"#).filter(|name| !name.is_empty());
        assert_eq!(Vec::from_iter(names), ["total", "state", "RATE"]);
    }
}
