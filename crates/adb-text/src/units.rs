//! Numbers, sizes, times, paths and long texts as people read them.

use std::borrow::Cow;
use std::fmt::Display;

/// A number with its noun: `1 task`, `12,000 tasks`.
pub fn count(number: impl Display, noun: &str) -> String {
    let digits = grouped(number);
    let plural = if digits == "1" { "" } else { "s" };
    format!("{digits} {noun}{plural}")
}

/// A number with commas between its thousands.
pub fn grouped(number: impl Display) -> String {
    let mut digits = number.to_string();
    for index in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(index, ',');
    }
    digits
}

/// A size in bytes.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..999_500 => format!("{:.0} kB", bytes as f64 / 1e3),
        999_500..999_950_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// A time that something took.
pub fn duration(micros: u64) -> String {
    let seconds = micros / 1_000_000;
    match micros {
        ..10_000 => format!("{:.1} ms", micros as f64 / 1e3),
        10_000..1_000_000 => format!("{} ms", micros / 1_000),
        1_000_000..60_000_000 => format!("{:.1} s", micros as f64 / 1e6),
        _ => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}

/// The first `length` characters of a text, and `…` if it has more.
pub fn cut(text: &str, length: usize) -> String {
    text.chars().take(length).chain(text.chars().nth(length).map(|_| '…')).collect()
}

/// A word as it must be typed into a shell.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_grouped_and_agree_with_their_noun() {
        let counts = [0, 1, 999, 1_000, 1_234_567].map(|number| count(number, "task"));
        assert_eq!(counts, ["0 tasks", "1 task", "999 tasks", "1,000 tasks", "1,234,567 tasks"]);
    }

    #[test]
    fn sizes_round_into_the_next_unit() {
        assert_eq!([999, 43_008, 999_600].map(size), ["999 B", "43 kB", "1.0 MB"]);
    }
}
