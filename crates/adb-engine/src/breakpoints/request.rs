//! The syntax of `break`.

use std::num::NonZeroU64;

use crate::{Error, Result};

/// `[FILE:]LINE [hit N] [if EXPR]`
#[derive(Debug, PartialEq, Eq)]
pub struct Request<'a> {
    pub file: Option<&'a str>,
    pub line: u32,
    pub hit: Option<NonZeroU64>,
    pub condition: Option<&'a str>,
}

impl<'a> Request<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (file, line, mut rest) =
            split_location(text).ok_or_else(|| Error::usage(format!("`{text}` does not begin with a line")))?;
        let mut hit = None;
        if let Some(after) = after_keyword(rest, "hit") {
            let (number, after) = after.split_once(char::is_whitespace).unwrap_or((after, ""));
            let number = number.parse().map_err(|_| Error::usage("`hit` needs a number from 1 up"));
            (hit, rest) = (Some(number?), after.trim_start());
        }
        // pdb puts a comma before the condition.
        let condition = match after_keyword(rest, "if").or(rest.strip_prefix(',').map(str::trim)) {
            Some("") => return Err(Error::usage("the condition is missing")),
            None if !rest.is_empty() => return Err(Error::usage(format!("unexpected `{rest}`"))),
            condition => condition,
        };
        Ok(Self { file, line, hit, condition })
    }
}

/// Splits `[FILE:]LINE` from what follows it. A file's name may hold spaces and colons.
pub fn split_location(text: &str) -> Option<(Option<&str>, u32, &str)> {
    let in_file = text.match_indices(':').find_map(|(colon, _)| {
        let (line, rest) = split_number(&text[colon + 1..])?;
        Some((Some(text[..colon].trim()), line, rest))
    });
    let bare = split_number(text).map(|(line, rest)| (None, line, rest));
    // In `2 agents.py:7` the number is part of a name; in `2 if a[1:7]` it is a line.
    let is_complete = |(_, _, rest): &(_, _, &str)| {
        rest.starts_with(',') || ["if", "hit"].iter().any(|word| after_keyword(rest, word).is_some())
    };
    bare.filter(is_complete).or(in_file).or(bare)
}

fn split_number(text: &str) -> Option<(u32, &str)> {
    let end = text.find(|letter: char| letter.is_whitespace() || letter == ',');
    let (number, rest) = text.split_at(end.unwrap_or(text.len()));
    Some((number.parse().ok()?, rest.trim_start()))
}

fn after_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let rest = text.strip_prefix(keyword)?;
    (!rest.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_')).then(|| rest.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, file: Option<&str>, line: u32, hit: u64, condition: Option<&str>) {
        let expected = Request { file, line, hit: NonZeroU64::new(hit), condition };
        assert_eq!(Request::parse(text).unwrap(), expected);
    }

    #[test]
    fn reads_every_form() {
        check("12", None, 12, 0, None);
        check("a.py:12 hit 3", Some("a.py"), 12, 3, None);
        check("a.py:12 hit 3 if hit > 1", Some("a.py"), 12, 3, Some("hit > 1"));
        check("12 if(a[1:2 ])", None, 12, 0, Some("(a[1:2 ])"));
        check("a.py:12, x", Some("a.py"), 12, 0, Some("x"));
    }

    #[test]
    fn a_file_may_have_any_name() {
        check("what if é.py:7 if x", Some("what if é.py"), 7, 0, Some("x"));
        check("2 agents.py:7", Some("2 agents.py"), 7, 0, None);
        check(r"C:\app\a.py:7", Some(r"C:\app\a.py"), 7, 0, None);
    }

    #[test]
    fn refuses_the_rest() {
        for text in ["a.py", "a.py:x", "a.py:-1", "3 hit", "3 hit 0", "3 if", "3 iffy", "3 4"] {
            assert!(matches!(Request::parse(text), Err(Error::Usage { .. })), "{text}");
        }
    }
}
