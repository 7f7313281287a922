//! The part of `crash` that needs no run: the exception with which the program itself failed.

use adb_expr::Datum;
use adb_trace::{Chunk, EventKind, ObjectId, Place, Position, SpanId, Status, Step, StepKind, Value};

use super::case::Case;
use super::crash::REQUESTS_TO_STOP;
use crate::Result;
use crate::findings::words;
use crate::timeline::Direction::{Backward, Forward};
use crate::timeline::Timeline;

/// How many raises are gone back over, of code that runs as the interpreter exits.
const AFTERMATH: usize = 256;

/// These end a generator or a coroutine that was left unfinished.
const CLOSINGS: [&str; 2] = ["GeneratorExit", "CancelledError"];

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
    let (timeline, trace) = (&case.session.timeline, &case.session.timeline.trace);
    let Some((last, exception)) = last_uncaught(case)?.filter(|(_, id)| !told.contains(id)) else { return Ok(()) };
    let error = Datum::object(exception, last);
    if is_any(case, &error, &REQUESTS_TO_STOP)? {
        return Ok(());
    }
    let first = timeline.find_step(1..last + 1, Forward, has_raises, |position, step| {
        let frame = raised_in(step).and_then(|place| trace.frame(place.frame, position).ok());
        frame.is_some_and(|frame| *frame.result() == Value::Object(exception))
    })?;
    let Some((position, Step { place: Some(place), .. })) = first else { return Ok(()) };
    case.report(position, String::new(), || {
        let function = Some(&trace.code(place.code)?.name).filter(|name| *name != "<module>");
        let function = function.map(|name| format!(" in `{name}`")).unwrap_or_default();
        let (exception, line) = (words::exception(&case.heap, &error)?, case.line(place)?);
        Ok(format!("{exception} was raised{function} at {line}, and the program failed with it."))
    })
}

/// The last exception that the main thread's code did not catch, with a position that has it.
fn last_uncaught(case: &Case<'_>) -> Result<Option<(Position, ObjectId)>> {
    let (timeline, trace) = (&case.session.timeline, &case.session.timeline.trace);
    let mut until = trace.end();
    for _ in 0..AFTERMATH {
        let is_wanted = |_, step: &Step| raised_in(step).is_some() && is_main(timeline, step);
        let Some((position, step)) = timeline.find_step(1..until, Backward, has_raises, is_wanted)? else { break };
        let Some(place) = step.place else { break };
        let (frame, later) = (trace.frame(place.frame, position)?, position + 1..trace.end());
        until = position;
        let is_uncaught = match step.kind {
            // A test runner or a server catches what leaves a function, and goes on to call others.
            StepKind::Unwind => {
                let is_call = |_, step: &Step| step.kind == StepKind::Call && is_main(timeline, step);
                frame.caller.is_none()
                    && (trace.code(place.code)?.name == "<module>"
                        || timeline.find_step(later, Forward, |_| true, is_call)?.is_none())
            }
            // A recorded block ends with its exception while its frame is still running.
            _ => {
                let is_exit = |_, step: &Step| {
                    matches!(step.kind, StepKind::Return | StepKind::Yield | StepKind::Unwind)
                        && step.place.is_some_and(|it| it.frame == place.frame)
                };
                timeline.find_step(later, Forward, |chunk| chunk.may_have_frame(place.frame), is_exit)?.is_none()
            }
        };
        if let (true, &Value::Object(id)) = (is_uncaught, frame.result())
            && !is_any(case, &Datum::object(id, position), &CLOSINGS)?
        {
            return Ok(Some((position, id)));
        }
    }
    Ok(None)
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

fn has_raises(chunk: Chunk<'_>) -> bool {
    chunk.summary().raises > 0
}

fn raised_in(step: &Step) -> Option<Place> {
    step.place.filter(|_| matches!(step.kind, StepKind::Raise | StepKind::Unwind))
}

fn is_main(timeline: &Timeline, step: &Step) -> bool {
    timeline.strands.strand(step.span) == SpanId::PROCESS
}

fn is_any(case: &Case<'_>, error: &Datum, classes: &[&str]) -> Result<bool> {
    classes.iter().try_fold(false, |is, class| Ok(is || case.heap.is_instance(error, class)?))
}
