//! What differs on every run, and so is no difference. `docs/diff.md` lists it.

use std::borrow::Cow;
use std::sync::LazyLock;

use adb_trace::{Metadata, Value};
use regex::bytes::{Captures, Regex, RegexBuilder, RegexSet};
use rustc_hash::FxHashSet;

use super::clock::{Clock, Written};
use super::hash;
use crate::{Error, Result};

/// What stands for noise in a text. No text of Python's has this byte.
const MASK: &[u8] = b"\xff";

/// A float with so many digits was measured or computed, and two are not equal by chance.
const MEASURED_DIGITS: usize = 9;

/// A shorter id or measured text is not looked for inside other texts, and a still shorter one not at all.
const SHORTEST_ID_IN_TEXT: usize = 8;
const SHORTEST_TEXT: usize = 4;

const TIMING: &str = "elapsed|latency|took|duration|runtime";

static ALWAYS: LazyLock<Regex> = LazyLock::new(|| {
    built_in(&[
        r"[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}",
        r"[0-9a-f]{12}[147][0-9a-f]{3}[89ab][0-9a-f]{15}\b",
        r"\b(?:call|toolu|tooluse|srvtoolu|chatcmpl|cmpl|msg|resp|req|fc|rs)[-_](?:[[:alnum:]]{24,}|[[:alpha:]]*\d[[:alnum:]]{12,})",
        r"\b0x[[:xdigit:]]{9,16}\b",
        r"(?:\b127\.0\.0\.1|\blocalhost|\[::1\]|\b0\.0\.0\.0)(?::|', )\d{4,5}\b",
        r"[/\\](?:tmp[a-z0-9_]{8}|pytest-\d+)\b",
        r"\b\d+:\d\d:\d\d\.\d{6}\b",
    ])
});

static DURATIONS: LazyLock<Regex> = LazyLock::new(|| {
    built_in(&[
        r"\b(\d+\.\d+(?:e-\d+)?)( ?(?:s|secs?|seconds|milliseconds))\b",
        r"\b(\d+(?:\.\d+)?)( ?ms|us| ?ns| ?\xc2\xb5s)\b",
        &format!(r#"(?i:{TIMING})\w*['"]?[:= ]+(\d+\.\d{{2,}}(?:e-\d+)?)()"#),
    ])
});

static TIMES: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(?<year>20\d\d)[-/]?(?<month>[01]\d)[-/]?(?<day>[0-3]\d)[T _-]";
    let in_words = r"(?:[A-Z][a-z]{2},? +(?:\d\d? [A-Z][a-z]{2} \d{4}|[A-Z][a-z]{2} +\d\d?) )?";
    let time = r"[:-]?(?<minute>[0-5]\d)(?:[:-]?(?<second>[0-5]\d)(?<fraction>[.,]\d{3,9})?)?";
    built_in(&[&format!(r"(?:{date}[0-2]\d|{in_words}\b(?<hour>[0-2]?\d):){time}(?:Z|[+-]\d\d:?\d\d| [AP]M)?")])
});

static LONG_NUMBERS: LazyLock<Regex> = LazyLock::new(|| built_in(&[r"\d+\.\d{3,}(?:e-\d+)?", r"\d{10,}"]));
static WORDS: LazyLock<Regex> = LazyLock::new(|| built_in(&[&format!(r"[\w-]{{{SHORTEST_ID_IN_TEXT},}}")]));
static TIMING_NAMES: LazyLock<Regex> =
    LazyLock::new(|| built_in(&[&format!("(?i){TIMING}|time|(?:^|_)(?:ms|us|ns|s|secs?|seconds)$")]));
static WHOLE_TIMING_NAMES: LazyLock<Regex> =
    LazyLock::new(|| built_in(&[&format!("(?i)elapsed|latency|^took|(?:{TIMING}|_time|^time)_?[mun]s$")]));

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests compile each")]
fn built_in(alternatives: &[&str]) -> Regex {
    RegexBuilder::new(&alternatives.join("|")).unicode(false).build().expect("a built-in pattern is valid")
}

/// The rules, which are the same for both traces.
pub struct Noise {
    /// Whether the built-in rules are off.
    pub is_strict: bool,
    pub clock: Clock,
    /// The user's patterns, and the working directories if those differ.
    patterns: Vec<Regex>,
    names: RegexSet,
    longest_micros: u64,
}

/// What one trace has shown to be noise.
#[derive(Default)]
pub struct Measured {
    /// The numbers that came from a clock: by their bits, or also by their name if they could be equal by chance.
    numbers: FxHashSet<u64>,
    ids: FxHashSet<Box<[u8]>>,
    has_long_id: bool,
}

impl Measured {
    pub fn learn_number(&mut self, name: &[u8], value: &Value) {
        self.numbers.extend(number_key(name, value));
    }

    pub fn learn_id(&mut self, id: &[u8]) {
        if id.len() >= SHORTEST_ID_IN_TEXT && !ALWAYS.is_match(id) {
            self.has_long_id |= self.ids.insert(id.into());
        }
    }

    /// Takes in a text that was made of measurements alone. One without a digit is a choice, such as "slow".
    pub fn learn_text(&mut self, text: &[u8]) {
        if text.len() >= SHORTEST_TEXT && text.iter().any(u8::is_ascii_digit) {
            self.learn_id(text);
            self.ids.insert(text.into());
        }
    }

    pub fn has_number(&self, name: &[u8], value: &Value) -> bool {
        !self.numbers.is_empty() && number_key(name, value).is_some_and(|key| self.numbers.contains(&key))
    }

    /// Whether a number is so unlike any other that it can be known by its value.
    pub fn is_distinctive(value: &Value) -> bool {
        match *value {
            Value::Int(number) => number >= 1_000_000,
            Value::Float(number) => format!("{number:e}").bytes().filter(u8::is_ascii_digit).count() > MEASURED_DIGITS,
            _ => false,
        }
    }
}

fn number_key(name: &[u8], value: &Value) -> Option<u64> {
    let bits = match *value {
        Value::Int(number) => number.cast_unsigned(),
        Value::Float(number) => number.to_bits(),
        _ => return None,
    };
    Some(if Measured::is_distinctive(value) { bits } else { hash((name, bits)) })
}

impl Noise {
    pub fn new(recordings: [&Metadata; 2], is_strict: bool, ignored: &[String]) -> Result<Self> {
        let invalid = |error: regex::Error| {
            Error::NotFound(format!(
                "--ignore takes a regular expression; escape what is meant literally with \\\n{error}"
            ))
        };
        let mut directories = Vec::from_iter(recordings.map(|it| regex::escape(&it.directory)));
        directories.sort_by_key(|directory| std::cmp::Reverse(directory.len()));
        if is_strict || directories[0] == directories[1] || directories[1].len() < 2 {
            directories.clear();
        }
        let patterns = ignored.iter().chain(&directories).map(|pattern| Regex::new(pattern).map_err(invalid));
        Ok(Self {
            is_strict,
            clock: Clock::of(recordings),
            patterns: patterns.collect::<Result<_>>()?,
            names: RegexSet::new(ignored.iter().map(|pattern| format!("^(?:{pattern})$"))).map_err(invalid)?,
            longest_micros: recordings[0].duration_micros.max(recordings[1].duration_micros),
        })
    }

    /// Whether the user has asked to leave out a variable, a key or an attribute.
    pub fn ignores(&self, name: &[u8]) -> bool {
        !self.names.is_empty() && self.names.is_match(name)
    }

    /// Whether a name is one that a duration may have.
    pub fn suggests_a_time(name: &[u8]) -> bool {
        TIMING_NAMES.is_match(name)
    }

    /// Whether a number that stands under a name is a time, a duration or a port that the system chose.
    pub fn has_number(&self, measured: &Measured, name: &[u8], value: &Value) -> bool {
        let (number, names) = match *value {
            _ if self.is_strict => return false,
            Value::Int(32_768..65_536) if name == b"port" || name.ends_with(b"_port") => return true,
            Value::Int(number) => (number as f64, &WHOLE_TIMING_NAMES),
            Value::Float(number) => (number, &TIMING_NAMES),
            _ => return false,
        };
        // A setting such as `timeout=2.5` is round.
        let is_named = || {
            (WHOLE_TIMING_NAMES.is_match(name) || Measured::is_distinctive(value)) && self.can_have_passed(number, name)
        };
        self.clock.is_epoch(number)
            || measured.has_number(name, value)
            || (name.len() >= 4 && names.is_match(name) && is_named())
    }

    /// Whether so much time fits into a recording, in the unit that a text ends in or else in milliseconds.
    pub fn can_have_passed(&self, amount: f64, unit: &[u8]) -> bool {
        let micros = match unit {
            [.., b'u' | 0xb5, b's'] => 1.0,
            [.., b'n', b's'] => 1e-3,
            b"s" | b"sec" | b"secs" | b"seconds" => 1e6,
            _ => 1e3,
        };
        (0.0..=self.longest_micros as f64).contains(&(amount * micros))
    }

    /// A text with a mask wherever it has noise.
    pub fn mask<'t>(&self, measured: &Measured, text: &'t [u8]) -> Cow<'t, [u8]> {
        if !self.is_strict && !measured.ids.is_empty() && measured.ids.contains(text) {
            return MASK.into();
        }
        let mut text = Cow::Borrowed(text);
        let mut apply = |pattern: &Regex, is_noise: &dyn Fn(&Captures<'_>) -> bool| {
            if pattern.is_match(&text) {
                let replace = |found: &Captures<'_>| if is_noise(found) { MASK.to_vec() } else { found[0].to_vec() };
                text = pattern.replace_all(&text, replace).into_owned().into();
            }
        };
        self.patterns.iter().for_each(|pattern| apply(pattern, &|found| !found[0].is_empty()));
        if !self.is_strict {
            if measured.has_long_id {
                apply(&WORDS, &|word| measured.ids.contains(&word[0]));
            }
            apply(&TIMES, &|time| self.clock.has_read(written(time)));
            apply(&ALWAYS, &|_| true);
            apply(&DURATIONS, &|duration| {
                let (_, [amount, unit]) = duration.extract();
                parse(amount).is_some_and(|amount| self.can_have_passed(amount, unit.trim_ascii()))
            });
            apply(&LONG_NUMBERS, &|digits| {
                let number = parse::<f64>(&digits[0]).unwrap_or(0.0);
                let value = parse(&digits[0]).map_or(Value::Float(number), Value::Int);
                self.clock.is_epoch(number) || measured.has_number(b"", &value)
            });
        }
        text
    }
}

fn written(time: &Captures<'_>) -> Written {
    let number = |name| parse::<i64>(time.name(name)?.as_bytes());
    let fraction = time.name("fraction").map_or(&[][..], |fraction| &fraction.as_bytes()[1..]);
    Written {
        date: number("year").zip(number("month")).zip(number("day")).map(|((year, month), day)| [year, month, day]),
        hour: number("hour"),
        minute: number("minute").unwrap_or(0),
        second: number("second"),
        has_fraction: fraction.iter().any(|&digit| digit != b'0'),
    }
}

fn parse<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For ten seconds from 2026-03-01 12:07:30 UTC.
    fn noise() -> Noise {
        let metadata =
            Metadata { started_micros: 1_772_366_850_000_000, duration_micros: 10_000_000, ..Default::default() };
        Noise::new([&metadata; 2], false, &[r"order-\d+".into()]).unwrap()
    }

    fn masked(text: &str) -> String {
        String::from_utf8_lossy(&noise().mask(&Measured::default(), text.as_bytes())).replace('\u{fffd}', "#")
    }

    #[test]
    fn what_every_run_has_otherwise_is_masked() {
        for text in [
            "1b4e28ba-2fa1-41d2-883f-0016d3cca427",
            "1b4e28ba2fa141d2883f0016d3cca427",
            "call_Ab3dEf6hIj9lMn2pQr5tUv8x",
            "0x7f3a5c2b1d90",
            "127.0.0.1:43121",
            "0.53s",
            "12 ms",
            "2026-03-01T12:07:31Z",
            "2026-03-01 17:37",
            "2031-01-01T00:07:33.123456+00:00",
            "2025-03-01T12:07:33Z",
            "12:07",
            "17:37",
            "20260301_120733",
            "Sun, 01 Mar 2026 12:07:35",
            "13:07:35",
            "1772366855.25318",
            "1772366855253",
            "order-17",
        ] {
            assert_eq!(masked(&format!("at {text}, then")), "at #, then", "{text}");
        }
    }

    #[test]
    fn data_of_the_same_shapes_is_kept() {
        for text in [
            "2026-03-02T10:00:00",
            "2019-05-06 07:08:09",
            "at 10:30",
            "wait 5 seconds",
            "2024-03-01T10:00:00.123Z",
            "2024-03-01T12:07:33.123Z",
            "95000 ms",
            "50 us states",
            "call_deleteCustomerAccount",
            "0.125",
            "5551234567",
            "0xdeadbeef",
        ] {
            assert_eq!(masked(text), text);
        }
    }

    #[test]
    fn a_number_is_a_time_by_its_size_or_its_name() {
        let is_time = |name: &str, value| noise().has_number(&Measured::default(), name.as_bytes(), &value);
        assert!(is_time("created", Value::Int(1_772_366_851)) && is_time("latency_ms", Value::Int(12)));
        assert!(is_time("duration", Value::Float(0.012_345_678_912)));
        assert!(!is_time("duration", Value::Int(30)) && !is_time("timeout", Value::Float(2.5)));
        assert!(!is_time("duration_ms", Value::Int(180_000)));
        assert!(!is_time("score", Value::Float(0.012_345_678_912)));
    }
}
