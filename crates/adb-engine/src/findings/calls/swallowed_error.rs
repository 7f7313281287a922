//! `swallowed-error`.

use adb_expr::{Datum, Heap};
use adb_trace::{Outcome, Span, SpanId, SpanKind};
use rustc_hash::FxHashSet;

use super::attempts::Attempts;
use super::parsing::failed_in_parsing;
use super::retries::Successes;
use super::{around, ended_with, given, letters, phrases, spans};
use crate::conversation::Envelope;
use crate::findings::raises::Raises;
use crate::findings::{Rule, Sighting, words};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "swallowed-error",
    level: Severity::Problem,
    summary: "A tool or model call raised, was not retried with success, and the run went on.",
    fix: "Fix what raised. Catch only the errors that you expect, and pass their text on, \
          so that the model or the caller can act on it.",
    find,
};

const CALLS: [SpanKind; 2] = [SpanKind::Tool, SpanKind::Model];

fn find(session: &Session) -> Result<Vec<Sighting>> {
    if !spans(session, &CALLS).any(|(_, span)| span.kind == SpanKind::Tool || span.outcome == Some(Outcome::Failed)) {
        return Ok(Vec::new());
    }
    let (mut failures, mut troubled) = (Vec::new(), FxHashSet::default());
    for (call, span) in spans(session, &CALLS) {
        session.timeline.check_interrupt()?;
        let heap = session.heap();
        let answer = answer(session, &heap, call, span)?;
        // A tool that handles its own error ends well, and one that merely returns an error message has none.
        let has_ended = matches!(span.outcome, Some(Outcome::Failed | Outcome::Done));
        let raised = if has_ended { ended_with(session, &heap, call, "error")? } else { None };
        if raised.is_some() || answer.as_ref().is_some_and(is_error) {
            troubled.insert(call);
        }
        failures.extend(raised.map(|raised| (call, span.kind, raised)));
    }
    if failures.is_empty() {
        return Ok(Vec::new());
    }
    let done = spans(session, &CALLS).filter(|(_, span)| span.outcome == Some(Outcome::Done));
    let successes = Successes::new(session, done.map(|(call, _)| call).filter(|call| !troubled.contains(call)))?;
    let (raises, mut sightings) = (Raises::new(session)?, Vec::new());
    for (call, kind, raised) in failures {
        let Some(survivor) = survivor(session, call)? else { continue };
        let is_excused = match kind {
            SpanKind::Tool => successes.make_good_tool(call)?,
            _ => failed_in_parsing(session, call)? || successes.make_good_model(call, |_| false)?,
        };
        if !is_excused {
            sightings.push(sighting(session, &raises, &successes.attempts, call, &raised, survivor)?);
        }
    }
    Ok(sightings)
}

/// A tool's result, if that is a tool message, as it is when a model asked for the call.
fn answer(session: &Session, heap: &Heap<'_>, call: SpanId, span: &Span) -> Result<Option<Envelope>> {
    let output = if span.kind == SpanKind::Tool { ended_with(session, heap, call, "output")? } else { None };
    match output {
        Some(output) if heap.is_instance(&output, "ToolMessage")? => Envelope::read(heap, &output).map(Some),
        _ => Ok(None),
    }
}

fn is_error(answer: &Envelope) -> bool {
    answer.status.as_deref() == Some("error")
}

/// The innermost task or run that outlived the error. There is none if the error also ended a tool, which then
/// stands for it.
fn survivor(session: &Session, call: SpanId) -> Result<Option<SpanId>> {
    for (id, span) in around(session, call)? {
        match (span.kind, span.outcome) {
            (SpanKind::Tool, Some(Outcome::Failed)) => break,
            (SpanKind::Task | SpanKind::Run, Some(Outcome::Done | Outcome::Interrupted)) => return Ok(Some(id)),
            _ => {}
        }
    }
    Ok(None)
}

fn sighting(
    session: &Session,
    raises: &Raises,
    attempts: &Attempts<'_>,
    call: SpanId,
    error: &Datum,
    survivor: SpanId,
) -> Result<Sighting> {
    let (heap, span) = (session.heap(), session.timeline.trace.span(call)?);
    let (class, callee) = (heap.type_name(error)?, phrases::callee(session, call)?);
    let mut message = format!("The {callee} raised {}", words::exception(&heap, error)?);
    let origin = raises.origin(error, span.start..span.end.unwrap_or(span.start));
    if let Some(origin) = origin {
        message += &format!(" in {}", phrases::place(session, origin.place)?);
    }
    if let Some(arguments) = given(session, &heap, call, "args")? {
        message += &format!(", given {}", words::show(&heap, &arguments)?);
    }
    let catcher = match raises.catcher(error) {
        Some(place) => format!("{} caught it", phrases::place(session, place)?),
        None => caught_unseen(session, attempts, call, survivor)?,
    };
    message += &match told(session, &heap, call, survivor)? {
        Some(answer) => format!(". {catcher}, and the model was told {answer}."),
        None => format!(". {catcher}, and the run went on."),
    };
    let position = origin.map_or(span.end.unwrap_or(span.start), |origin| origin.position);
    Ok(Sighting { position, message, subject: format!("{callee} {class}"), doubt: heap.doubt() })
}

/// What can be said of who caught an error, if no recorded line did.
fn caught_unseen(session: &Session, attempts: &Attempts<'_>, call: SpanId, survivor: SpanId) -> Result<String> {
    let (trace, node) = (&session.timeline.trace, phrases::node(session, survivor)?);
    Ok(match (trace.span(call)?, trace.span(survivor)?.kind) {
        (span, _) if span.outcome == Some(Outcome::Done) => "The tool's own error handling caught it".into(),
        _ if attempts.fallback_end(call)?.is_some() => "`with_fallbacks` caught it".into(),
        (_, SpanKind::Run) => "The node's error handler took it".into(),
        _ if !trace.metadata().lines => format!("It was caught in {node}"),
        _ if given(session, &session.heap(), call, "tool_call_id")?.is_some() => {
            format!("`ToolNode` or a library's middleware caught it in {node}")
        }
        _ => format!("Library code in {node} caught it"),
    })
}

/// What the model got in place of a tool's result.
fn told(session: &Session, heap: &Heap<'_>, call: SpanId, task: SpanId) -> Result<Option<String>> {
    let id = given(session, heap, call, "tool_call_id")?.map(|id| heap.as_text(&id)).transpose()?.flatten();
    let answer = id.map(|id| letters::answer_by(session, heap, task, &id)).transpose()?.flatten();
    answer.map(|answer| words::show_text(heap, &answer.text(heap)?)).transpose()
}
