//! `invalid-tool-call`.

use adb_expr::{Datum, Heap};
use adb_trace::{Position, SpanId, SpanKind};
use rustc_hash::FxHashMap;

use super::letters::{self, Letters};
use super::prompts::Prompt;
use super::sequels::{Episodes, Sequels};
use super::{ended_with, given, phrases, spans};
use crate::conversation::{Envelope, Request, Turn};
use crate::findings::{Rule, Sighting, words};
use crate::routes::{END, Way};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "invalid-tool-call",
    level: Severity::Problem,
    summary: "A reply's `invalid_tool_calls` were never answered.",
    fix: "Look at `reply.invalid_tool_calls` as well as `reply.tool_calls`. Answer each with a tool message \
          that gives the error, and call the model again.",
    find,
};

fn find(session: &Session) -> Result<Vec<Sighting>> {
    let mut requests = Vec::new();
    for (call, _) in spans(session, &[SpanKind::Model]) {
        session.timeline.check_interrupt()?;
        let heap = session.heap();
        // Structured output is parsed and not answered.
        if given(session, &heap, call, "structured_output")?.is_none()
            && let Some(reply) = ended_with(session, &heap, call, "output")?
        {
            let read = Envelope::read(&heap, &reply)?.requests;
            requests.extend(read.into_iter().map(|request| (call, request, heap.doubt())));
        }
    }
    let (invalid, valid): (Vec<_>, Vec<_>) = requests.iter().partition(|(_, request, _)| request.invalid);
    if invalid.is_empty() {
        return Ok(Vec::new());
    }
    let (answers, episodes, mut retries) = (last_answers(session)?, Episodes::new(session)?, Sequels::new(session)?);
    for (call, request, _) in valid {
        retries.add(*call, &[request.name.as_deref()])?;
    }
    let mut sightings = Vec::new();
    for (call, request, doubt) in invalid {
        let position = session.timeline.trace.span(*call)?.end.unwrap_or_default();
        let is_answered = request.id.as_ref().and_then(|id| answers.get(id)).is_some_and(|&last| last > position);
        let is_asked_again = !retries.after(*call, request.name.as_deref())?.is_empty();
        if !is_answered && !is_asked_again && episodes.is_over(session, *call)? {
            let heap = session.heap();
            doubt.iter().for_each(|&doubt| heap.note(doubt));
            sightings.push(sighting(session, &heap, *call, request, position)?);
        }
    }
    Ok(sightings)
}

/// For each call's id, the last position at which its answer came into a prompt or a task wrote it.
fn last_answers(session: &Session) -> Result<FxHashMap<String, Position>> {
    let (mut letters, mut answers) = (Letters::new(session), FxHashMap::<String, Position>::default());
    let mut note = |messages: Vec<Datum>, position: Position| -> Result<()> {
        for id in letters.read_all(&messages)?.iter().flat_map(|letter| &letter.answers) {
            let last = answers.entry(id.clone()).or_default();
            *last = position.max(*last);
        }
        Ok(())
    };
    for Turn { call, previous, .. } in session.timeline.turns()? {
        let prompt = Prompt::of(session, call)?;
        let new = prompt.added_to(session, previous)?.map_or_else(|| prompt.all(&session.heap()), Ok)?;
        note(new, session.timeline.trace.span(call)?.start)?;
    }
    for (task, span) in spans(session, &[SpanKind::Task]) {
        note(letters::written_by(session, &session.heap(), task)?, span.end.unwrap_or_default())?;
    }
    Ok(answers)
}

fn sighting(
    session: &Session,
    heap: &Heap<'_>,
    call: SpanId,
    request: &Request,
    position: Position,
) -> Result<Sighting> {
    let callee = phrases::callee(session, call)?;
    let (tool, arguments) = (phrases::tool(request.name.as_ref()), phrases::arguments(heap, request)?);
    // LangChain's own complaint repeats the arguments, and gives the parser's after them.
    let error = request.error.as_deref().map(|error| error.rsplit("Received ").next().unwrap_or(error));
    let error = error.map(|error| format!(" ({})", words::gist(error))).unwrap_or_default();
    let ending = ending(session, call)?.unwrap_or_default();
    Ok(Sighting {
        position,
        message: format!(
            "The {callee} asked for {tool} with arguments that do not parse: {arguments}{error}. The call is in \
             `invalid_tool_calls` and not in `tool_calls`, so the tool never ran and nothing answered it.{ending}"
        ),
        subject: format!("{callee} {tool}"),
        doubt: heap.doubt(),
    })
}

/// A sentence about the router that ended the run after the call's task, if one did.
fn ending(session: &Session, call: SpanId) -> Result<Option<String>> {
    let (timeline, routes) = (&session.timeline, session.routes()?);
    let Some(turn) = timeline.strands.task(call).and_then(|task| routes.of_task(task)) else { return Ok(None) };
    let router = turn.departures.iter().find_map(|departure| match departure.way {
        Way::Router(router) if departure.to == END => Some(router),
        _ => None,
    });
    router.map(|router| Ok(format!(" `{}` then routed to END.", timeline.trace.span(router)?.name))).transpose()
}
