//! Breakpoints, their hits and messages, and watches.

use adb_engine::{
    BreakpointKind, BreakpointRow, ChangedKey, ConditionTrouble, Happening, HitRow, Hits, Logged, Reading, Transition,
    Trigger, WatchRow,
};

use super::page::*;
use super::units::count;
use super::{code, none_if, values};

pub fn list(page: &mut Page, breakpoints: &[BreakpointRow]) {
    none_if(page, breakpoints.is_empty(), "No breakpoints are set.");
    breakpoints.iter().for_each(|row| breakpoint(page, row));
}

/// Goes on from a breakpoint's id with what it is on, and its settings.
pub fn definition<'a>(page: &'a mut Page, breakpoint: &BreakpointRow) -> &'a mut Page {
    let Trigger { kind, name, when, location } = &breakpoint.trigger;
    match kind {
        BreakpointKind::Line => code::place(page.put(PLAIN, " at "), location),
        BreakpointKind::Mark => code::place(page.put(PLAIN, " at the mark at "), location),
        BreakpointKind::Failure => page.put(PLAIN, " on any error that a node does not catch"),
        kind => page.put(PLAIN, if name.is_some() { " on " } else { " on any " }).put(GRAPH, <&str>::from(kind)),
    };
    let words = [
        name.clone(),
        when.map(|when| <&str>::from(when).into()),
        breakpoint.hit.map(|hit| format!("hit {hit}{}", if breakpoint.and_later { "+" } else { "" })),
        breakpoint.log.as_ref().map(|log| format!("log \"{log}\"")),
        breakpoint.condition.as_ref().map(|condition| format!("if {condition}")),
    ];
    for word in words.into_iter().flatten() {
        page.put(PLAIN, format!(" {word}"));
    }
    page
}

fn heading(page: &mut Page, breakpoint: &BreakpointRow) {
    definition(page.put(STRONG, format!("Breakpoint {}", breakpoint.id)), breakpoint);
    let subject = if breakpoint.trigger.kind == BreakpointKind::Line { "the line ran" } else { "it happened" };
    match &breakpoint.warning {
        Some(warning) => page.put(WARNING, format!("  (no hits: {warning})")),
        None if breakpoint.is_open && breakpoint.runs == 0 => page,
        None => {
            let when = if breakpoint.is_open { " so far" } else { "" };
            page.put(FAINT, format!("  ({subject} {}{when})", count(breakpoint.runs, "time")))
        }
    };
    breakpoint.stale.iter().for_each(|edit| _ = page.put(WARNING, format!("  stale: {edit}")));
    page.put(WARNING, if breakpoint.enabled { "" } else { "  disabled" }).end();
}

/// A breakpoint as it is listed or has just been set.
pub fn breakpoint(page: &mut Page, breakpoint: &BreakpointRow) {
    heading(page, breakpoint);
    for caution in breakpoint.suspicion.iter().chain(&breakpoint.caution) {
        page.put(WARNING, "warning: ").put(PLAIN, caution).end();
    }
}

pub fn hits(page: &mut Page, Hits { breakpoint, hits, omitted, conditions }: &Hits) {
    heading(page, breakpoint);
    none_if(page, hits.is_empty() && breakpoint.warning.is_none(), "Its condition never held often enough for a hit.");
    let number_width = widest(hits.last().map(|hit| hit.number.to_string()));
    let position_width = widest(hits.last().map(|hit| format!("@{}  ", hit.stop.position)));
    for HitRow { number, stop, log, happening } in hits {
        page.put(FAINT, format!("{number:>number_width$}  ")).put(STRONG, format!("@{}", stop.position));
        let indent = number_width + 2 + position_width;
        page.tab(indent);
        let is_named = [BreakpointKind::Tool, BreakpointKind::Llm].contains(&breakpoint.trigger.kind);
        if let Some(name) = stop.name.as_ref().filter(|_| is_named && breakpoint.trigger.name.is_none()) {
            page.put(STRONG, name).put(PLAIN, "  ");
        }
        if breakpoint.trigger.kind == BreakpointKind::Exception && stop.location.line.is_some() {
            code::place(page, &stop.location).put(PLAIN, "  ");
        }
        code::task(page, stop);
        hit(page, log.as_ref(), happening, indent);
    }
    left_out(page, *omitted, "more hit");
    conditions.iter().for_each(|condition| trouble(page, condition));
}

/// Short values share the hit's line, so that a loop's hits read as a table.
fn hit(page: &mut Page, log: Option<&Logged>, happening: &Happening, indent: usize) {
    let has_story = log.is_some() || happening.transition.is_some() || !happening.changes.is_empty();
    if !has_story && let Some(values) = short(&happening.values) {
        for (expression, repr) in values {
            page.put(NAME, expression).put(FAINT, " = ").put(PLAIN, repr).put(PLAIN, "  ");
        }
        page.end();
        return;
    }
    match log {
        Some(log) => message(page, log),
        None if !has_story && happening.values.len() > 1 && page.column() > indent => _ = page.end(),
        None => {}
    }
    self::happening(page, happening, indent);
}

/// Each expression with its value, if all are certain and together they are short.
fn short(readings: &[Reading]) -> Option<Vec<(&String, &String)>> {
    const SHORT: usize = 80;
    let values =
        readings.iter().map(|it| Some((&it.expression, &it.value.as_ref().filter(|it| it.certainty.certain)?.repr)));
    let values: Vec<_> = values.collect::<Option<_>>()?;
    (values.iter().map(|(expression, repr)| expression.len() + repr.len()).sum::<usize>() <= SHORT).then_some(values)
}

/// Each part ends a line, and begins at `indent` unless it goes on with one.
pub fn happening(page: &mut Page, happening: &Happening, indent: usize) {
    happening.transition.iter().for_each(|it| transition(page.tab(indent), it));
    happening.changes.iter().for_each(|it| change(page.tab(indent), it));
    happening.values.iter().for_each(|it| reading(page.tab(indent), it));
}

fn transition(page: &mut Page, Transition { from, to }: &Transition) {
    let sources = from.iter().map(|source| match (&source.node, source.way.map(<&str>::from)) {
        (Some(node), None | Some("edge" | "unexplained")) => node.clone(),
        (Some(node), Some(way)) => format!("{node} ({way})"),
        (None, way) => format!("({})", way.unwrap_or("unknown")),
    });
    let sources = if from.is_empty() { "(unknown)".into() } else { Vec::from_iter(sources).join(", ") };
    page.put(GRAPH, sources).put(FAINT, " → ").put(GRAPH, to).end();
}

fn change(page: &mut Page, change: &ChangedKey) {
    page.put(NAME, &change.key);
    change.within.iter().for_each(|host| _ = page.put(PLAIN, " of the subgraph in ").put(GRAPH, host));
    let what = match (change.in_place, change.by.is_empty()) {
        (true, _) => " was changed in place",
        (_, true) => " was cleared by LangGraph",
        _ => " was written",
    };
    page.put(PLAIN, what);
    if !change.by.is_empty() {
        page.put(PLAIN, " by ").put(GRAPH, change.by.join(", "));
    }
    if let Some(since) = change.unseen_since {
        page.put(WARNING, format!(" at some point after @{since}"));
    }
    if change.location.line.is_some() {
        code::place(page.put(PLAIN, " at "), &change.location);
    }
    page.end();
}

fn reading(page: &mut Page, reading: &Reading) {
    page.put(NAME, &reading.expression);
    match (&reading.value, &reading.missing) {
        (Some(value), _) => values::brief(page.put(FAINT, " = "), PLAIN, value),
        (None, missing) => {
            page.put(FAINT, " has no value here: ").fit(FAINT, missing.as_deref().unwrap_or_default(), 0).end();
        }
    }
}

pub fn logs(page: &mut Page, logs: &[Logged], omitted: u64) {
    let width = widest(logs.iter().map(|log| format!("@{}  ", log.position)));
    for log in logs {
        message(page.put(FAINT, format!("@{}", log.position)).tab(width), log);
    }
    left_out(page, omitted, "more message");
}

fn message(page: &mut Page, log: &Logged) {
    page.block(PLAIN, &format!("{}{}", log.text, values::mark(log.certainty)));
}

fn left_out(page: &mut Page, omitted: u64, noun: &str) {
    if omitted > 0 {
        page.put(WARNING, format!("… {} left out; a condition would narrow them", count(omitted, noun))).end();
    }
}

/// Warns that a condition failed or was uncertain.
pub fn trouble(page: &mut Page, trouble: &ConditionTrouble) {
    let owner = if trouble.breakpoint == 0 { "the".into() } else { format!("breakpoint {}'s", trouble.breakpoint) };
    let mut warn = |what: &str, hits: u64, first: u64, why: &str| {
        let text = format!("{owner} condition {what} at {}, first at @{first}{why}", count(hits, "hit"));
        page.put(WARNING, "warning: ").put(PLAIN, text).end();
    };
    if let Some(first) = trouble.first_failed {
        warn("failed", trouble.failed, first, &trouble.error.as_ref().map(|it| format!(": {it}")).unwrap_or_default());
    }
    if let Some(first) = trouble.first_uncertain {
        warn("read an uncertain value", trouble.uncertain, first, "");
    }
}

pub fn watch(page: &mut Page, watch: &WatchRow) {
    page.put(FAINT, format!("watch {}: ", watch.id));
    let indent = page.column();
    reading(page, &watch.reading);
    if let Some(before) = &watch.before {
        values::brief(page.tab(indent).put(WARNING, "changed from "), FAINT, before);
    }
}
