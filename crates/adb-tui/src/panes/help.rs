//! The help screen.

use adb_engine::browse::Standing;
use adb_engine::{Doubt, Severity};
use adb_text::{BAD, FAINT, GOOD, NAME, PLAIN, Page, STRONG, WARNING};
use anstyle::Style;

use super::signs;
use crate::keys::TOPICS;

/// The column at which what a key does begins, and the width of one column of keys.
const MEANING: usize = 31;
const COLUMN: usize = 80;

/// A row with its first part's style. A heading has no second part.
type Row = (Style, String, &'static str);

pub fn help(page: &mut Page) {
    let keys = TOPICS.iter().map(|(topic, bindings)| {
        section(topic, bindings.iter().map(|binding| (NAME, binding.keys(|key| key), binding.help)))
    });
    let sections = Vec::from_iter(keys.chain([mouse(), signs()]));
    let half = if page.width() >= 2 * COLUMN { sections.len() / 2 } else { sections.len() };
    let (left, right) = (sections[..half].concat(), sections[half..].concat());
    for index in 0..left.len().max(right.len()) {
        for (start, (style, first, meaning)) in
            [(0, left.get(index)), (COLUMN, right.get(index))].into_iter().filter_map(|(at, row)| Some((at, row?)))
        {
            page.tab(start + usize::from(!meaning.is_empty()))
                .put(*style, first)
                .tab(start + MEANING)
                .put(PLAIN, meaning);
        }
        page.end();
    }
}

fn section(heading: &str, rows: impl IntoIterator<Item = Row>) -> Vec<Row> {
    [(STRONG, heading.into(), "")].into_iter().chain(rows).chain([(PLAIN, String::new(), "")]).collect()
}

fn mouse() -> Vec<Row> {
    let rows = [
        ("Click / double click", "Select a tab or a row / as Enter"),
        ("Click a line's number", "Set or clear a breakpoint"),
        ("Click or drag the timeline", "Go there; the wheel zooms it"),
        ("Shift and drag", "Select text, in most terminals"),
    ];
    section("The mouse", rows.map(|(what, meaning)| (NAME, what.into(), meaning)))
}

fn signs() -> Vec<Row> {
    use Standing::*;
    let pair = |a: Standing, b: Standing, meaning| {
        (signs::standing(a).0, format!("{} / {}", signs::standing(a).1, signs::standing(b).1), meaning)
    };
    let doubt = |doubt: Doubt, meaning| (WARNING, signs::doubt(Some(doubt).into()).1.into(), meaning);
    let [problem, hint] = [Severity::Problem, Severity::Hint].map(|level| signs::severity(level).1);
    let rows = [
        pair(Running, Next, "Running / scheduled next"),
        pair(Done, Cached, "Done / served from the cache"),
        pair(Failed, Cancelled, "Failed / cancelled"),
        pair(Interrupted, Waiting, "Interrupted / waiting on a join"),
        pair(Pending, Skipped, "Pending / skipped: no way leads there now"),
        (GOOD, "━ / ┄".into(), "An edge that was taken / not taken"),
        (FAINT, "◇ ○ * & ⊞ ↺".into(), "Router, goto, Send, join, subgraph, own loop"),
        (BAD, format!("{problem} / {hint}"), "A problem / a hint"),
        (BAD, format!("{} / {}", signs::BREAKPOINT, signs::BOOKMARK), "A breakpoint or its hit / a bookmark"),
        (WARNING, "+ / ~".into(), "New / changed since the previous stop"),
        doubt(Doubt::Interval, "It may have changed unseen"),
        doubt(Doubt::Cut, "It was past a size limit"),
        doubt(Doubt::Opaque, "Its contents were not all recorded"),
        doubt(Doubt::Redacted, "A secret in it was replaced"),
    ];
    section("Signs", rows)
}
