//! A breakpoint's hit count, message and condition, from an editor's words to those of the commands.

use crate::error::{Result, refuse};

/// Each option's word, with its value or an empty text.
pub struct Settings([(&'static str, String); 3]);

impl Settings {
    pub fn new(hit: Option<&str>, log: Option<&str>, condition: Option<&str>) -> Result<Self> {
        let (hit, condition) = (hit_count(hit.unwrap_or_default().trim())?, condition.unwrap_or_default().trim());
        let log = log.filter(|it| !it.is_empty()).map(quoted).unwrap_or_default();
        Ok(Self([("hit", hit), ("log", log), ("if", condition.into())]))
    }

    /// Those that are given, each after a space.
    pub fn for_break(&self) -> String {
        self.0.iter().filter(|(_, value)| !value.is_empty()).map(written).collect()
    }

    /// All, since a word without its value clears an option.
    pub fn for_edit(&self) -> String {
        self.0.iter().map(written).collect()
    }
}

fn written((word, value): &(&str, String)) -> String {
    format!(" {word} {value}")
}

/// An editor's hit condition, as `hit` takes it.
fn hit_count(condition: &str) -> Result<String> {
    let number = condition.trim_start_matches(['=', '>', ' ']);
    match (condition[..condition.len() - number.len()].trim(), number.parse::<u64>()) {
        _ if condition.is_empty() => Ok(String::new()),
        ("" | "=" | "==", Ok(number)) => Ok(number.to_string()),
        (">=", Ok(number)) => Ok(format!("{}+", number.max(1))),
        (">", Ok(number)) => Ok(format!("{}+", number.saturating_add(1))),
        _ => refuse("write a hit count as 3, >= 3 or > 3; it counts over the whole run"),
    }
}

fn quoted(message: &str) -> String {
    // A backslash at the end would escape the closing quote.
    let padding = if message.ends_with('\\') { " " } else { "" };
    format!("\"{}{padding}\"", message.replace('"', "\\\""))
}
