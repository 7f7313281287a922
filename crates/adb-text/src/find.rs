//! `find`.

use adb_engine::{Appearance, Doubt, Found, Holder};

use super::code;
use super::page::*;
use super::units::count;
use super::values::mark;

/// `way_on` says how to get to the next appearance.
pub fn show(page: &mut Page, Found { stop, total, appearances, unsearched }: &Found, way_on: &str) {
    code::stop(page, stop);
    let indent = widest(appearances.iter().map(|appearance| format!("> @{}  ", appearance.position)));
    for appearance in appearances {
        page.put(STRONG, if appearance.position == stop.position { "> " } else { "  " });
        row(page.put(PLAIN, format!("@{}", appearance.position)).tab(indent), appearance);
    }
    let (first, last) = appearances.first().zip(appearances.last()).map_or((1, 0), |(a, b)| (a.number, b.number));
    let tally = match total - last {
        _ if *total == 1 => "That is its only appearance.".into(),
        _ if first == last => format!("Appearance {first} of {total}."),
        0 => format!("{}.", count(total, "appearance")),
        more => format!("{}, of which the list leaves out the last {more}.", count(total, "appearance")),
    };
    let next = if first < *total && first == 1 { way_on } else { "" };
    page.wrap(FAINT, format!("{tally} {next}").trim_end());
    if *unsearched == Some(Doubt::Cut) {
        page.wrap(WARNING, "Some long texts were recorded only in part, so there may have been more.");
    }
}

fn row(
    page: &mut Page,
    Appearance { holder, subject, expression, is_key, excerpt, location, node, certainty, .. }: &Appearance,
) {
    let indent = page.column();
    let what = match holder {
        Holder::Variable => format!("variable of {subject}"),
        Holder::Global => "global".into(),
        Holder::Exception => format!("exception in {subject}"),
        Holder::Result => format!("result of {subject}"),
        Holder::State => "state".into(),
        Holder::Input => format!("input of {subject}"),
        Holder::NodeReturn => format!("return of node {subject}"),
        Holder::Prompt => format!("prompt of {subject}"),
        Holder::Reply => format!("reply of {subject}"),
        Holder::ToolArguments => format!("arguments of {subject}"),
        Holder::ToolResult => format!("result of tool {subject}"),
        Holder::Error => format!("error of {subject}"),
        Holder::Output => format!("output to {subject}"),
        Holder::Log => format!("log record of {subject}"),
        Holder::Event => format!("event {subject}"),
        Holder::Object => "an object out of scope".into(),
    };
    let line = location.short_file.as_ref().zip(location.line).map(|(file, line)| format!("  {file}:{line}"));
    let node = node.as_ref().filter(|&node| node != subject).map(|node| format!("  in node {node}"));
    page.put(GRAPH, what).fit(FAINT, &(node.unwrap_or_default() + &line.unwrap_or_default()), 0).end().tab(indent);
    expression.iter().filter(|it| !it.is_empty()).for_each(|expression| {
        page.put(FAINT, if *is_key { "a key of " } else { "" }).put(NAME, expression).put(FAINT, ": ");
    });

    // The match itself must stay in sight, so what comes before it gives way first.
    let room = page.width().saturating_sub(page.column() + excerpt.matched.len() + 2);
    let room = room - excerpt.after.len().min(room / 2);
    match excerpt.before.char_indices().nth_back(room.max(8)) {
        Some((cut, _)) => page.put(PLAIN, format!("…{}", excerpt.before[cut..].trim_start_matches('…'))),
        None => page.put(PLAIN, &excerpt.before),
    };
    let mark = mark(*certainty);
    page.put(WARNING.bold(), &excerpt.matched).fit(PLAIN, &excerpt.after, mark.len()).put(WARNING, mark).end();
}
