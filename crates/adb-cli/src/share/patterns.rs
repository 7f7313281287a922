//! What `--redact` takes, and what came of it.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::console;
use crate::settings::parse_pattern;

const EMAIL: &str = r"[\w.%+-]+@[\w-]+(?:\.[\w-]+)*\.\p{L}{2,}";

#[derive(Clone)]
pub struct Pattern {
    pub typed: String,
    pub expression: String,
}

impl Pattern {
    pub fn parse(typed: &str) -> anyhow::Result<Self> {
        let expression = parse_pattern(if ["email", "emails", "e-mail"].contains(&typed) { EMAIL } else { typed })?;
        Ok(Self { typed: typed.into(), expression })
    }

    /// Whether it may have been meant as the name of a kind, as `email` is.
    fn is_a_word(&self) -> bool {
        self.expression.chars().all(|letter| letter.is_ascii_alphabetic() || "-_".contains(letter))
    }
}

/// Warns of each pattern that may not have done what was meant. `matched` ends with a flag for each.
pub fn warn(patterns: &[Pattern], matched: &[AtomicBool]) {
    for (pattern, matched) in patterns.iter().zip(&matched[matched.len().saturating_sub(patterns.len())..]) {
        let typed = &pattern.typed;
        if !matched.load(Ordering::Relaxed) {
            console::say(&format!("warning: --redact `{typed}` matched nothing; check the pattern and its case"));
        }
        if pattern.is_a_word() {
            console::say(&format!(
                "--redact `{typed}` was taken as a regular expression, which matches only that word; only `email` is \
                 built in"
            ));
        }
    }
}
