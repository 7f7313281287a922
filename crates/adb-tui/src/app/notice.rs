//! Replies in one line, for the bottom of the screen.

use adb_engine::{Found, LastChange, Logged, Movement, Reason, Reply, Shown};
use adb_text::units::{count, cut};
use adb_text::{BAD, FAINT, GOOD, NAME, PLAIN, Page, WARNING, live, mark};

/// The longest result of an `eval` that a notice shows.
const BRIEF: usize = 120;

/// What a reply says in one line, if that is enough. `left` is the level of the stack that was selected.
pub fn notice(page: &mut Page, reply: &Reply, left: &str) {
    match reply {
        Reply::Moved(movement) => moved(page, movement, left),
        Reply::LastChange(change) => changed(page, change),
        Reply::Found(found) => self::found(page, found),
        Reply::Breakpoint(row) if row.suspicion.is_some() => {
            page.put(
                WARNING,
                format!("Breakpoint {} is set, but {}", row.id, row.suspicion.as_deref().unwrap_or_default()),
            );
        }
        Reply::Breakpoint(_) | Reply::Deleted { .. } | Reply::Unwatched { .. } | Reply::Watch(_) => {
            adb_text::reply(page, reply)
        }
        Reply::Program { program } => _ = page.put(PLAIN, live::standing(program)),
        Reply::Answer { result, .. } if result.is_empty() => _ = page.put(PLAIN, "Done."),
        Reply::Answer { result, .. } if result.len() <= BRIEF && !result.contains('\n') => _ = page.put(PLAIN, result),
        Reply::Underway { logs } => logged(page, logs),
        _ => {}
    }
}

fn value(page: &mut Page, value: &Shown) {
    page.put(WARNING, mark(value.certainty).trim_start()).put(PLAIN, if value.certainty.certain { "" } else { " " });
    page.put(PLAIN, cut(&value.repr, 60));
}

fn moved(page: &mut Page, movement: &Movement, left: &str) {
    if let Some(trouble) = movement.conditions.first() {
        return adb_text::trouble(page, trouble);
    }
    match (movement.stop.reason, movement.stop.breakpoints.first()) {
        (Reason::Start, _) => page.put(PLAIN, "This is the start of the trace. "),
        // The line that opens says so.
        (Reason::Turn | Reason::Input, _) => page,
        _ if let Some(cause) = live::cause(movement) => page.put(PLAIN, format!("{cause} ")),
        (Reason::End, _) => page.put(PLAIN, "This is the end of the trace. "),
        (_, Some(0)) => page.put(BAD, "The node has failed; S goes to its last line. "),
        (_, Some(..0)) => page.put(BAD, "The program asks for a stop here. "),
        (_, Some(id)) => page.put(BAD, format!("Breakpoint {id}. ")),
        _ => page,
    };
    // After `finish` the result is that of what was left, and not of the line that is now shown.
    let has_left = movement.stop.reason == Reason::Finish && (movement.returned.is_some() || movement.raised.is_some());
    page.put(NAME, if has_left { format!("{left}: ") } else { String::new() });
    movement.returned.iter().for_each(|returned| value(page.put(GOOD, "Returned "), returned));
    let raising = if movement.returned.is_some() { ", then raised " } else { "Raised " };
    movement.raised.iter().for_each(|raised| value(page.put(BAD, raising), &raised.exception));
    logged(page, &movement.logs);
}

fn logged(page: &mut Page, logs: &[Logged]) {
    match logs {
        [] => {}
        [log] => _ = page.put(FAINT, " Logged").put(WARNING, mark(log.certainty)).put(PLAIN, format!(": {}", log.text)),
        logs => _ = page.put(FAINT, format!(" The console has {}.", count(logs.len(), "logged message"))),
    }
}

fn changed(page: &mut Page, LastChange { followed, change, .. }: &LastChange) {
    let part = change.differences.first();
    let (before, after) = part.map_or((&change.before, &change.after), |part| (&part.before, &part.after));
    if let Some([start, end]) = change.interval {
        page.put(WARNING, format!("Somewhere from @{start} to @{end}, "));
    }
    page.put(NAME, &followed.expression).put(NAME, part.map_or("", |part| &part.path));
    page.put(WARNING, mark(followed.certainty))
        .put(PLAIN, if change.changed { " changes here: " } else { " is written here, and stays " });
    for (side, arrow) in [(before, " → "), (after, "")].into_iter().skip(usize::from(!change.changed)) {
        match side {
            Some(side) => value(page, side),
            None => _ = page.put(FAINT, "nothing"),
        }
        page.put(FAINT, arrow);
    }
}

fn found(page: &mut Page, Found { total, appearances, stop, .. }: &Found) {
    let Some(match_) = appearances.iter().find(|it| it.position == stop.position) else { return };
    let before = &match_.excerpt.before;
    let before =
        before.char_indices().nth_back(20).map_or(before.clone(), |(start, _)| format!("…{}", &before[start..]));
    page.put(PLAIN, format!("Match {} of {total}", match_.number)).put(FAINT, " (* next, # previous) ");
    page.put(NAME, match_.expression.as_deref().filter(|it| !it.is_empty()).unwrap_or(&match_.subject));
    page.put(WARNING, mark(match_.certainty))
        .put(FAINT, ": ")
        .put(PLAIN, before)
        .put(WARNING.bold(), &match_.excerpt.matched);
    page.put(PLAIN, cut(&match_.excerpt.after, 20));
}
