//! The part of `crash` that needs no run: the exception with which the program itself failed.

use adb_expr::Datum;
use adb_trace::{EventKind, ObjectId, Status};

use super::case::Case;
use super::crash::REQUESTS_TO_STOP;
use crate::Result;
use crate::findings::words;
use crate::timeline::{Uncaught, is_any};

const TRACEBACK: &str = "Traceback (most recent call last):";

/// `told` has the exceptions that ended runs, and are reported with those.
pub fn judge(case: &Case<'_>, told: &[ObjectId]) -> Result<()> {
    let timeline = &case.session.timeline;
    match timeline.trace.metadata().status {
        Status::Failed if timeline.has_lines => judge_steps(case, told),
        Status::Failed if told.is_empty() => judge_output(case),
        _ => Ok(()),
    }
}

fn judge_steps(case: &Case<'_>, told: &[ObjectId]) -> Result<()> {
    let uncaught = case.session.timeline.uncaught(&case.heap)?.filter(|it| !told.contains(&it.exception));
    let Some(Uncaught { exception, raised_at: position, place, last }) = uncaught else { return Ok(()) };
    let (trace, error) = (&case.session.timeline.trace, Datum::object(exception, last));
    if is_any(&case.heap, &error, &REQUESTS_TO_STOP)? {
        return Ok(());
    }
    case.report(position, String::new(), || {
        let function = Some(&trace.code(place.code)?.name).filter(|name| *name != "<module>");
        let function = function.map(|name| format!(" in `{name}`")).unwrap_or_default();
        let (exception, line) = (words::exception(&case.heap, &error)?, case.line(place)?);
        Ok(format!("{exception} was raised{function} at {line}, and the program failed with it."))
    })
}

/// Without lines, all that a trace has of the exception is what Python printed.
fn judge_output(case: &Case<'_>) -> Result<()> {
    let (timeline, mut printed, mut start) = (&case.session.timeline, String::new(), None);
    for event in timeline.events(timeline.whole(), |kind| kind == EventKind::Output) {
        let Some(event) = Some(event?).filter(|event| event.name == "stderr") else { continue };
        let position = event.position;
        let text = case.field(Some(event), "text")?.map(|text| case.heap.as_text(&text)).transpose()?.flatten();
        let text = text.unwrap_or_default();
        if let Some((_, rest)) = text.rsplit_once(TRACEBACK) {
            (printed, start) = (rest.into(), Some(position));
        } else if start.is_some() {
            case.spend(text.len())?;
            printed += &text;
        }
    }
    let ending = printed.lines().find(|line| line.starts_with(char::is_alphabetic));
    let ending = ending.filter(|line| !REQUESTS_TO_STOP.iter().any(|request| line.starts_with(request)));
    let Some((position, ending)) = start.zip(ending) else { return Ok(()) };
    case.report(position, String::new(), || {
        Ok(format!("The program failed after printing a traceback of `{}`.", words::gist(ending)))
    })
}
