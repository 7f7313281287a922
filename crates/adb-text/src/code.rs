//! Stops, the stack and listings.

use adb_engine::{ChatKind, Level, Listing, Location, Movement, Reason, Stop};

use super::page::*;
use super::{breakpoints, live, values};

const MODIFIED: &str = "saved after the program started, so it may not be what ran";

/// What a movement has met before its stop.
pub fn on_the_way(page: &mut Page, movement: &Movement) {
    breakpoints::logs(page, &movement.logs, movement.logs_omitted);
    movement.conditions.iter().for_each(|condition| breakpoints::trouble(page, condition));
    let said = movement.chat.iter().filter(|entry| entry.kind != ChatKind::User && !entry.is_open);
    said.for_each(|entry| live::chat_entry(page, entry));
}

pub fn movement(page: &mut Page, movement: &Movement) {
    on_the_way(page, movement);
    // After `finish` the result is that of the frame that was left, which comes before the stop in time.
    let is_at_the_result = movement.stop.kind.is_some_and(|kind| kind != "line");
    if is_at_the_result {
        position(page, &movement.stop);
    }
    if let Some(value) = &movement.returned {
        values::brief(page.put(GOOD, "returned "), PLAIN, value);
    }
    if let Some(failure) = &movement.raised {
        values::failure(page.put(BAD, "raised "), failure, 2);
    }
    if !is_at_the_result {
        position(page, &movement.stop);
    }
    movement.hits.iter().for_each(|hit| breakpoints::happening(page, hit, 2));
    watches(page, &movement.stop);
    live::cause(movement).iter().for_each(|cause| _ = page.wrap(FAINT, cause));
}

pub fn stop(page: &mut Page, stop: &Stop) {
    position(page, stop);
    watches(page, stop);
}

fn watches(page: &mut Page, stop: &Stop) {
    stop.watches.iter().for_each(|watch| breakpoints::watch(page, watch));
}

fn position(page: &mut Page, stop: &Stop) {
    page.put(STRONG, format!("@{}", stop.position)).put(PLAIN, "  ");
    live::tense(page, stop.tense);
    match (stop.reason, stop.kind) {
        (Reason::Start, _) => page.put(PLAIN, "the start of the trace"),
        (Reason::End, _) => page.put(PLAIN, "the end of the trace"),
        (_, None | Some("line")) => page,
        (_, Some(kind)) => {
            let name =
                stop.name.as_ref().filter(|name| !name.is_empty()).map(|name| format!(" {name}")).unwrap_or_default();
            page.put(GRAPH, kind).put(STRONG, name).put(PLAIN, "  ")
        }
    };
    if stop.location.line.is_some() {
        place(page, &stop.location).put(PLAIN, "  ");
    }
    task(page, stop);
    if !stop.breakpoints.is_empty() {
        let ids: Vec<_> = stop.breakpoints.iter().map(ToString::to_string).collect();
        page.put(BAD, format!("breakpoint {}", ids.join(", ")));
    }
    source_line(page.end(), &stop.location);
}

pub fn task(page: &mut Page, stop: &Stop) {
    if let Some(node) = &stop.node {
        let number = stop.task.map(|number| format!(" {number}")).unwrap_or_default();
        page.put(GRAPH, format!("[task{number}: {node}]  "));
    }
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
