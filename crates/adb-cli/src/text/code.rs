//! Stops, breakpoints, the stack and listings.

use adb_engine::{BreakpointRow, ConditionTrouble, Level, Listing, Location, Movement, Reason, Stop};

use super::page::*;
use super::units::count;
use super::values;

const MODIFIED: &str = "saved after the program started, so it may not be what ran";

pub fn movement(page: &mut Page, movement: &Movement) {
    movement.conditions.iter().for_each(|condition| trouble(page, condition));
    // After `finish` the result is that of the frame that was left, which comes before the stop in time.
    let is_at_the_result = movement.stop.kind.is_some_and(|kind| kind != "line");
    if is_at_the_result {
        stop(page, &movement.stop);
    }
    if let Some(value) = &movement.returned {
        values::brief(page.put(GOOD, "returned "), PLAIN, value);
    }
    if let Some(failure) = &movement.raised {
        values::failure(page.put(BAD, "raised "), failure, 2);
    }
    if !is_at_the_result {
        stop(page, &movement.stop);
    }
}

pub fn stop(page: &mut Page, stop: &Stop) {
    page.put(STRONG, format!("@{}", stop.position)).put(PLAIN, "  ");
    match (stop.reason, stop.kind) {
        (Reason::Start, _) => page.put(PLAIN, "the start of the trace"),
        (Reason::End, _) => page.put(PLAIN, "the end of the trace"),
        (_, None | Some("line")) => page,
        (_, Some(kind)) => {
            let name = stop.name.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
            page.put(GRAPH, kind).put(STRONG, name).put(PLAIN, "  ")
        }
    };
    if stop.location.line.is_some() {
        place(page, &stop.location).put(PLAIN, "  ");
    }
    if let Some(node) = &stop.node {
        let number = stop.task.map(|number| format!(" {number}")).unwrap_or_default();
        page.put(GRAPH, format!("[task{number}: {node}]  "));
    }
    if !stop.breakpoints.is_empty() {
        let ids: Vec<_> = stop.breakpoints.iter().map(u32::to_string).collect();
        page.put(BAD, format!("breakpoint {}", ids.join(", ")));
    }
    source_line(page.end(), &stop.location);
}

pub fn breakpoint(page: &mut Page, breakpoint: &BreakpointRow) {
    page.put(STRONG, format!("Breakpoint {}", breakpoint.id)).put(PLAIN, " at ");
    place(page, &breakpoint.location);
    if let Some(hit) = breakpoint.hit {
        page.put(PLAIN, format!(" hit {hit}"));
    }
    if let Some(condition) = &breakpoint.condition {
        page.put(PLAIN, format!(" if {condition}"));
    }
    page.put(FAINT, format!("  (the line ran {})", count(breakpoint.runs, "time"))).end();
}

pub fn stack(page: &mut Page, stack: &[Level]) {
    let width = widest(stack.iter().map(|level| format!("> #{}  ", level.index)));
    let places = stack.iter().filter_map(|Level { location, name, .. }| {
        Some(format!("{}:{} in {name}", location.short_file.as_ref()?, location.line?))
    });
    let source_column = width + widest(places);
    for entry in stack {
        page.put(STRONG, if entry.selected { "> " } else { "  " });
        level(page, entry, width);
        if let Some(source) = &entry.location.source {
            page.tab(source_column).put(PLAIN, "  ").fit(FAINT, source.trim(), 0);
        }
        page.end();
    }
}

pub fn selected(page: &mut Page, frame: &Level) {
    level(page, frame, 4);
    source_line(page.end(), &frame.location);
}

pub fn listing(page: &mut Page, listing: &Listing) {
    page.put(NAME, &listing.file);
    if listing.modified {
        page.put(WARNING, format!("  ({MODIFIED})"));
    }
    page.end();
    let runs = |runs| if runs == 0 { String::new() } else { format!("{runs}×") };
    let runs_width = widest(listing.lines.iter().map(|line| runs(line.runs)));
    let number_width = widest(listing.lines.iter().map(|line| line.line.to_string()));
    for line in &listing.lines {
        let style = if line.current { STRONG } else { PLAIN };
        page.put(FAINT, format!("{:>runs_width$} ", runs(line.runs)))
            .put(BAD, if line.breakpoint { "●" } else { " " })
            .put(STRONG, if line.current { ">" } else { " " })
            .put(style, format!(" {:>number_width$}", line.line))
            .put(FAINT, " │ ")
            .put(style, &line.source)
            .end();
    }
}

fn level(page: &mut Page, level: &Level, width: usize) {
    page.put(FAINT, format!("#{} ", level.index)).tab(width);
    if level.location.line.is_some() {
        place(page, &level.location);
        return;
    }
    let number = level.task.map(|number| format!(" {number}")).unwrap_or_default();
    page.put(GRAPH, format!("{}{number}: {}", level.kind, level.name));
    if let Some(step) = level.step {
        page.put(FAINT, format!("  step {step}"));
    }
}

pub fn place<'a>(page: &'a mut Page, location: &Location) -> &'a mut Page {
    if let (Some(file), Some(line)) = (&location.short_file, location.line) {
        page.put(NAME, format!("{file}:{line}"));
    }
    match &location.function {
        Some(function) => page.put(FAINT, " in ").put(PLAIN, function),
        None => page,
    }
}

pub fn source_line(page: &mut Page, location: &Location) {
    let (Some(line), Some(source)) = (location.line, &location.source) else { return };
    page.put(FAINT, format!("{line:>5} │ ")).put(PLAIN, source);
    if location.modified {
        page.put(WARNING, format!("  ({MODIFIED})"));
    }
    page.end();
}

fn trouble(page: &mut Page, trouble: &ConditionTrouble) {
    let mut warn = |what: &str, hits: u64, first: u64, why: &str| {
        let (id, hits) = (trouble.breakpoint, count(hits, "hit"));
        let text = format!("breakpoint {id}'s condition {what} at {hits}, first at @{first}{why}");
        page.put(WARNING, "warning: ").put(PLAIN, text).end();
    };
    if let (Some(first), Some(error)) = (trouble.first_failed, &trouble.error) {
        warn("failed", trouble.failed, first, &format!(": {error}"));
    }
    if let Some(first) = trouble.first_uncertain {
        warn("read an uncertain value", trouble.uncertain, first, "");
    }
}
