//! The signs and styles that mean the same in every pane. None of them needs its colour to be told from the others.

use adb_engine::browse::Standing;
use adb_engine::{Certainty, Doubt, Severity, Tokens};
use adb_text::units::grouped;
use adb_text::{BAD, FAINT, GOOD, GRAPH, NAME, PLAIN, Page, WARNING};
use anstyle::Style;

pub const BREAKPOINT: &str = "●";
pub const DISABLED: &str = "○";
pub const BOOKMARK: &str = "◆";
pub const HERE: &str = "►";

pub fn standing(standing: Standing) -> (Style, &'static str) {
    match standing {
        Standing::Pending => (FAINT, "·"),
        Standing::Skipped => (FAINT, "-"),
        Standing::Waiting => (WARNING, "◔"),
        Standing::Next => (NAME, "→"),
        Standing::Cached => (GOOD, "≡"),
        Standing::Done => (GOOD, "✓"),
        Standing::Cancelled => (WARNING, "⊘"),
        Standing::Interrupted => (WARNING, "‖"),
        Standing::Failed => (BAD, "✗"),
        Standing::Running => (GRAPH, HERE),
    }
}

pub fn severity(level: Severity) -> (Style, &'static str) {
    (adb_text::findings::style(level).bold(), if level == Severity::Problem { "▲" } else { "△" })
}

/// The style of a value that has a doubt, and the tag that goes beside it.
pub fn doubt(certainty: Certainty) -> (Style, &'static str) {
    match certainty.doubt {
        None => (PLAIN, ""),
        Some(Doubt::Interval) => (WARNING.italic(), "≈ uncertain"),
        Some(Doubt::Cut) => (WARNING.underline(), "… cut"),
        Some(Doubt::Opaque) => (FAINT.italic(), "? opaque"),
        Some(Doubt::Redacted) => (GRAPH.italic(), "■ redacted"),
    }
}

/// Adds the tag of any doubt.
pub fn tag(page: &mut Page, certainty: Certainty) {
    let style = if certainty.doubt == Some(Doubt::Opaque) { FAINT } else { WARNING.bold() };
    page.put(style, doubt(certainty).1);
}

/// What some calls used, if they said. A `+` shows that some did not.
pub fn tokens(tokens: Tokens) -> Option<String> {
    let more = if tokens.reported < tokens.calls { "+" } else { "" };
    (tokens.reported > 0).then(|| format!("{}{more}", grouped(tokens.input.saturating_add(tokens.output))))
}

/// An engine's message as a sentence of its own.
pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    let is_word = message.split(' ').next().is_some_and(|word| word.chars().all(char::is_alphabetic));
    let first = letters.next().map(|first| if is_word { first.to_ascii_uppercase() } else { first });
    first.into_iter().chain(letters).chain((!message.ends_with(['.', '?'])).then_some('.')).collect()
}
