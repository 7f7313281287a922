//! The syntax of `break` and `edit`.

use std::fmt;
use std::num::NonZeroU64;

use adb_expr::{Expr, Template};

use crate::{BreakpointKind, Error, Moment, Result};

/// The kinds that `break` takes by name.
pub const KINDS: [BreakpointKind; 8] = {
    use BreakpointKind::*;
    [Line, Node, Tool, Llm, State, Change, Transition, Exception]
};

/// The words that begin a [`Setting`].
pub const SETTINGS: [&str; 3] = ["hit", "log", "if"];

const QUOTES: [char; 2] = ['"', '\''];

/// Something that was parsed, with the text that the user gave for it.
#[derive(Clone)]
pub struct Typed<T> {
    pub text: String,
    pub parsed: T,
}

impl Typed<Expr> {
    pub fn expression(text: &str) -> Result<Self> {
        Ok(Self { text: text.into(), parsed: Expr::parse(text)? })
    }
}

/// The hits that a breakpoint acts at: `N` or `N+`.
#[derive(Clone, Copy)]
pub struct HitCount {
    pub number: NonZeroU64,
    pub and_later: bool,
}

impl HitCount {
    fn parse(text: &str) -> Result<Self> {
        let (number, and_later) = text.strip_suffix('+').map_or((text, false), |number| (number, true));
        Ok(Self { number: number.parse().map_err(|_| Error::usage(NO_NUMBER))?, and_later })
    }
}

impl fmt::Display for HitCount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.number, if self.and_later { "+" } else { "" })
    }
}

/// One of a breakpoint's options. Without a value it clears the option.
#[derive(Clone)]
pub enum Setting {
    Hit(Option<HitCount>),
    Log(Option<Typed<Template>>),
    Condition(Option<Typed<Expr>>),
}

impl Setting {
    /// Reads `[hit [N[+]]] [log ["TEXT"]] [if [EXPR]]`.
    pub fn parse_all(mut text: &str) -> Result<Vec<Self>> {
        let mut settings = Vec::new();
        while !text.is_empty() {
            let setting;
            (setting, text) = Self::parse(text)?;
            settings.push(setting);
        }
        Ok(settings)
    }

    fn parse(text: &str) -> Result<(Self, &str)> {
        if let Some(rest) = after_keyword(text, "hit") {
            if is_at_settings(rest) {
                return Ok((Self::Hit(None), rest));
            }
            let (number, rest) = split_word(rest);
            return Ok((Self::Hit(Some(HitCount::parse(number)?)), rest));
        }
        if let Some(rest) = after_keyword(text, "log") {
            if is_at_settings(rest) {
                return Ok((Self::Log(None), rest));
            }
            let (text, rest) = split_quoted(rest, is_at_settings).ok_or_else(|| Error::usage(NO_MESSAGE))?;
            return Ok((Self::Log(Some(Typed { parsed: Template::parse(&text)?, text })), rest));
        }
        // pdb puts a comma between a line and its condition.
        let condition = after_keyword(text, "if").or(text.strip_prefix(',').map(str::trim));
        Ok((Self::condition(condition.ok_or_else(|| Error::usage(format!("unexpected `{text}`")))?)?, ""))
    }

    pub fn condition(text: &str) -> Result<Self> {
        let is_followed = |word| text.split_once(word).is_some_and(|(condition, _)| Expr::parse(condition).is_ok());
        match (!text.is_empty()).then(|| Typed::expression(text)).transpose() {
            Err(_) if [" hit ", " log "].into_iter().any(is_followed) => {
                Err(Error::usage("`if` comes last, after `hit` and `log`"))
            }
            condition => Ok(Self::Condition(condition?)),
        }
    }

    /// The variables that it reads.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Log(Some(log)) => log.parsed.names(),
            Self::Condition(Some(condition)) => condition.parsed.names(),
            _ => Vec::new(),
        }
    }

    /// A new breakpoint has nothing to clear, so there a bare word is a mistake.
    pub fn with_value(self) -> Result<Self> {
        match self {
            Self::Hit(None) => Err(Error::usage(NO_NUMBER)),
            Self::Log(None) => Err(Error::usage(NO_MESSAGE)),
            Self::Condition(None) => Err(Error::usage("the condition is missing")),
            setting => Ok(setting),
        }
    }
}

const NO_NUMBER: &str = "`hit` needs a number from 1 up, as in `hit 3`, or `hit 3+` for that hit and the later ones";
const NO_MESSAGE: &str = "`log` needs a message in quotes, as in `log \"n is {n}\"`";

/// Splits the word that names a kind from what follows it.
pub fn split_kind(text: &str) -> Option<(BreakpointKind, &str)> {
    let (word, rest) = split_word(text);
    KINDS.into_iter().find(|&kind| word == <&str>::from(kind)).map(|kind| (kind, rest))
}

/// Splits a name, if there is one, from what follows it.
///
/// A name needs no quotes, even one such as `log` or `ask if unsure`, since those that are `known` come first.
pub fn split_name<'a>(text: &'a str, kind: BreakpointKind, known: &[String]) -> (Option<String>, &'a str) {
    let is_end = |rest| {
        let rest = if kind == BreakpointKind::Node { split_moment(rest).1 } else { rest };
        // After a name, a comma more likely leads to another name than to a condition.
        is_at_settings(rest) && !rest.starts_with(',')
    };
    let word_ends = text.match_indices([' ', '\t']).map(|(end, _)| end).chain([text.len()]);
    let splits = [0].into_iter().chain(word_ends).map(|end| (text[..end].trim_end(), text[end..].trim_start()));
    let mut splits = splits.filter(|&(_, rest)| is_end(rest));
    if let Some((name, rest)) = splits.clone().rfind(|(name, _)| known.iter().any(|known| known == name)) {
        return (Some(name.into()), rest);
    }
    if let Some((name, rest)) = split_quoted(text, is_end) {
        return (Some(name), rest);
    }
    let (name, rest) = splits.next().unwrap_or((text, ""));
    ((!name.is_empty()).then(|| name.into()), rest)
}

/// Splits `before`, `after` or `[on] error`, if it is there, from what follows it.
pub fn split_moment(text: &str) -> (Option<Moment>, &str) {
    let (word, rest) = split_word(text.strip_prefix("on ").unwrap_or(text));
    word.parse().map_or((None, text), |moment| (Some(moment), rest))
}

/// Splits `[FILE:]LINE` from what follows it. A file's name may hold spaces and colons.
pub fn split_location(text: &str) -> Option<(Option<&str>, u32, &str)> {
    let in_file = text.match_indices(':').find_map(|(colon, _)| {
        let (line, rest) = split_number(&text[colon + 1..])?;
        Some((Some(text[..colon].trim()), line, rest))
    });
    let bare = split_number(text).map(|(line, rest)| (None, line, rest));
    // In `2 agents.py:7` the number is part of a name; in `2 if a[1:7]` it is a line.
    bare.filter(|(_, _, rest)| is_at_settings(rest)).or(in_file).or(bare)
}

fn split_number(text: &str) -> Option<(u32, &str)> {
    let (number, rest) = split_word(text);
    Some((number.parse().ok()?, rest))
}

pub fn split_word(text: &str) -> (&str, &str) {
    let end = text.find(|letter: char| letter.is_whitespace() || letter == ',');
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// Splits a quoted text from what follows it. Within braces the same quotes may be used again, as in an f-string.
fn split_quoted<'a>(text: &'a str, is_end: impl Fn(&'a str) -> bool) -> Option<(String, &'a str)> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let splits = text.match_indices(quote).skip(1).map(|(end, _)| (&text[1..end], text[end + 1..].trim_start()));
    let is_escaping = |inside: &str| inside.bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let mut splits = splits.filter(|&(inside, rest)| is_end(rest) && !is_escaping(inside));
    let balanced = splits.clone().find(|(inside, _)| inside.matches('{').count() == inside.matches('}').count());
    let (inside, rest) = balanced.or_else(|| splits.next())?;
    Some((inside.replace(&format!("\\{quote}"), &quote.to_string()), rest))
}

/// Whether nothing but settings can follow.
pub fn is_at_settings(text: &str) -> bool {
    text.is_empty() || text.starts_with(',') || SETTINGS.iter().any(|word| after_keyword(text, word).is_some())
}

fn after_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let rest = text.strip_prefix(keyword)?;
    (!rest.starts_with(|letter: char| letter.is_alphanumeric() || "_.".contains(letter))).then(|| rest.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(text: &str) -> Vec<String> {
        let written = |setting| match setting {
            Setting::Hit(hit) => format!("hit {}", hit.map_or("0".into(), |hit| hit.to_string())),
            Setting::Log(log) => format!("log {}", log.map(|it| it.text).unwrap_or_default()),
            Setting::Condition(condition) => format!("if {}", condition.map(|it| it.text).unwrap_or_default()),
        };
        Setting::parse_all(text).unwrap().into_iter().map(written).collect()
    }

    #[test]
    fn settings_come_in_any_order_before_the_condition() {
        assert_eq!(settings("log 'a if {b}' hit 3 if hit > 1"), ["log a if {b}", "hit 3", "if hit > 1"]);
        assert_eq!(settings("if(a[1:2 ])"), ["if (a[1:2 ])"]);
        assert_eq!(settings("hit 2, x"), ["hit 2", "if x"]);
        assert_eq!(settings("hit 2+ if x"), ["hit 2+", "if x"]);
        assert_eq!(settings("hit log if"), ["hit 0", "log ", "if "]);
    }

    #[test]
    fn a_message_may_hold_its_own_quotes() {
        assert_eq!(
            settings(r#"log "{"a" if x else "b"}" if y == "c""#),
            [r#"log {"a" if x else "b"}"#, r#"if y == "c""#]
        );
        assert_eq!(settings(r#"log "say \"{d[\"k\"]}\" if so""#), [r#"log say "{d["k"]}" if so"#]);
    }

    #[test]
    fn wrong_settings_are_refused() {
        for text in ["hit 0", "hit x", "hit +", "hit 2++", "iffy", "4", "log n", "log 'open", "log 'a' b"] {
            assert!(matches!(Setting::parse_all(text), Err(Error::Usage { .. })), "{text}");
        }
    }

    #[test]
    fn a_file_may_have_any_name() {
        assert_eq!(split_location("12 if a[1:2 ]"), Some((None, 12, "if a[1:2 ]")));
        assert_eq!(split_location("what if é.py:7 if x"), Some((Some("what if é.py"), 7, "if x")));
        assert_eq!(split_location("2 agents.py:7"), Some((Some("2 agents.py"), 7, "")));
        assert_eq!(split_location(r"C:\app\a.py:7, x"), Some((Some(r"C:\app\a.py"), 7, ", x")));
        assert_eq!(["a.py", "a.py:x", "a.py:-1"].map(split_location), [None; 3]);
    }

    #[test]
    fn a_node_may_have_any_name() {
        let known = ["log", "after", "ask", "ask if unsure", "it's", "\"x\""].map(String::from);
        for (text, name, rest) in [
            ("log error hit 2", Some("log"), "error hit 2"),
            ("log 'a'", None, "log 'a'"),
            ("ask if unsure after", Some("ask if unsure"), "after"),
            ("ask if sure", Some("ask"), "if sure"),
            ("'ask' if unsure", Some("ask"), "if unsure"),
            ("it's", Some("it's"), ""),
            ("\"x\"", Some("\"x\""), ""),
            ("a.b  c after if x", Some("a.b  c"), "after if x"),
            ("error", None, "error"),
            ("after", Some("after"), ""),
            ("on after", None, "on after"),
            ("", None, ""),
        ] {
            assert_eq!(split_name(text, BreakpointKind::Node, &known), (name.map(String::from), rest), "{text}");
        }
    }
}
