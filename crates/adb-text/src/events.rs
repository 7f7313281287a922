//! Events, and what the program printed and logged.

use adb_engine::{EventRow, Fields, Output};

use super::none_if;
use super::page::*;
use super::values::{brief, failure, mark};

/// Deeper events are indented no further.
const DEEPEST_INDENT: usize = 12;

/// One event, in a list whose positions go up to `end`.
pub fn row(page: &mut Page, event: &EventRow, end: u64, fields: Fields) {
    let (width, seconds) = (end.to_string().len() + 1, event.micros as f64 / 1e6);
    page.put(STRONG, format!("{:>width$}", format!("@{}", event.position)));
    page.put(FAINT, format!(" {seconds:>7.3}s  "));
    let indent = page.column() + 2 * event.nesting.min(DEEPEST_INDENT);
    page.tab(indent).put(GRAPH, <&str>::from(event.kind)).put(PLAIN, " ").put(STRONG, &event.name);
    if let Some(outcome) = event.outcome.filter(|&outcome| outcome != "done") {
        page.put(if outcome == "failed" { BAD } else { WARNING }, format!("  {outcome}"));
    }
    let values = event.fields.as_ref().map_or(&[][..], |fields| &fields.0);
    if let ([(_, value)], Fields::Principal) = (values, fields) {
        return brief(page.put(PLAIN, "  "), FAINT, value);
    }
    page.end();
    let width = indent + 2 + widest(values.iter().map(|(name, _)| name));
    for (name, value) in values {
        page.tab(indent + 2).put(NAME, name).tab(width).put(FAINT, " = ");
        match &event.error {
            Some(error) if name == "error" => failure(page, error, width + 5),
            _ => brief(page, PLAIN, value),
        }
    }
}

/// What the program printed and logged.
pub fn output(page: &mut Page, output: &[Output]) {
    none_if(page, output.is_empty(), "Nothing has been printed or logged up to here.");
    let width = widest(output.iter().map(|item| format!("@{}  ", item.position)));
    for item in output {
        page.put(STRONG, format!("@{}", item.position)).tab(width);
        page.put(if item.stream == "stdout" { FAINT } else { WARNING }, &item.stream).tab(width + 8);
        if let (Some(level), Some(logger)) = (&item.level, &item.logger) {
            page.put(WARNING, level).put(FAINT, format!(" {logger}: "));
        }
        page.block(PLAIN, &item.text);
        if !item.certainty.certain {
            page.tab(width + 6).put(WARNING, mark(item.certainty)).end();
        }
        item.error.iter().for_each(|error| failure(page.tab(width + 8), error, width + 10));
    }
}
