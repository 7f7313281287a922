//! `repeated-on-resume`.

use std::collections::VecDeque;

use adb_expr::{Datum, Heap};
use adb_trace::{CodeId, Outcome, Span, SpanId, SpanKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::prompts::Prompt;
use super::sequels::Episodes;
use super::{around, callers, ended_with, given, phrases, spans};
use crate::conversation::Envelope;
use crate::findings::{Rule, Sighting, words};
use crate::shown::part;
use crate::{Error, Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "repeated-on-resume",
    level: Severity::Problem,
    summary: "A model or tool call before `interrupt()` ran again on resume.",
    fix: "Move the call to an earlier node, or after `interrupt()`, or into a `@task`, whose result is kept.",
    find,
};

/// What a call has in common with its repetition.
#[derive(PartialEq, Eq, Hash)]
struct Address<'s> {
    episode: SpanId,
    path: &'s str,
    name: &'s str,
    /// The lines that lead to it from its node, if they were recorded.
    lines: Vec<(CodeId, u32)>,
}

/// A call that had ended when a task around it paused.
struct Earlier {
    call: SpanId,
    paused: SpanId,
    outermost_run: SpanId,
}

fn find(session: &Session) -> Result<Vec<Sighting>> {
    if !spans(session, &[SpanKind::Task]).any(|(_, task)| task.outcome == Some(Outcome::Interrupted)) {
        return Ok(Vec::new());
    }
    let episodes = Episodes::new(session)?;
    let (mut earlier, mut sightings) = (FxHashMap::<_, VecDeque<Earlier>>::default(), Vec::new());
    let mut repeating = FxHashSet::default();
    for (call, span) in spans(session, &[SpanKind::Model, SpanKind::Tool]).filter(|(_, span)| is_done(span)) {
        let outer = around(session, call)?;
        let Some(&(run, _)) = outer.iter().rfind(|(_, span)| span.kind == SpanKind::Run) else { continue };
        let mut tasks = outer.iter().filter(|(_, span)| span.kind == SpanKind::Task);
        let Some(&(task, Span { path: Some(path), .. })) = tasks.clone().next() else { continue };
        let lines = callers(session, call)?.iter().map(|place| (place.code, place.line)).collect();
        let address = Address { episode: episodes.of(run), path, name: &span.name, lines };
        let has_lines = !address.lines.is_empty();
        let waiting = earlier.entry(address).or_default();
        // Without lines, the task may have passed over that call and be making a later one.
        if let Some(first) = waiting.front().filter(|first| first.outermost_run < run)
            && (has_lines || repeating.contains(&task) || has_same_input(session, first.call, call)?)
        {
            repeating.insert(task);
            sightings.push(sighting(session, first, call)?);
            waiting.pop_front();
        }
        // A tool that ran to its end stands for all that it called.
        if !outer.iter().any(|(_, span)| span.kind == SpanKind::Tool && is_done(span))
            && let Some(&(paused, _)) = tasks.find(|(_, task)| task.outcome == Some(Outcome::Interrupted))
        {
            waiting.push_back(Earlier { call, paused, outermost_run: run });
        }
    }
    Ok(sightings)
}

fn is_done(span: &Span) -> bool {
    span.outcome == Some(Outcome::Done)
}

/// A tool's arguments, or the last message of a prompt.
fn input(session: &Session, heap: &Heap<'_>, call: SpanId) -> Result<Datum> {
    Ok(given(session, heap, call, "args")?.or(Prompt::of(session, call)?.tail(heap, 1)?.pop()).unwrap_or(Datum::None))
}

fn has_same_input(session: &Session, first: SpanId, second: SpanId) -> Result<bool> {
    let heap = session.heap();
    is_same(&heap, &input(session, &heap, first)?, &input(session, &heap, second)?)
}

/// Two messages that say the same still have different ids.
fn is_same(heap: &Heap<'_>, first: &Datum, second: &Datum) -> Result<bool> {
    let essence = |value: &Datum| -> Result<Datum> {
        if !heap.is_instance(value, "BaseMessage")? {
            return Ok(value.clone());
        }
        let message = Envelope::read(heap, value)?;
        let mut parts = vec![Datum::str(&message.text(heap)?)];
        for request in message.requests {
            parts.extend(request.name.as_deref().map(Datum::str).into_iter().chain(request.args));
        }
        Ok(Datum::list(parts))
    };
    Ok(heap.same(&essence(first)?, &essence(second)?)?)
}

fn sighting(session: &Session, first: &Earlier, second: SpanId) -> Result<Sighting> {
    let (trace, heap) = (&session.timeline.trace, session.heap());
    let (callee, node) = (phrases::callee(session, second)?, &trace.span(first.paused)?.name);
    let output = |call| Ok::<_, Error>(ended_with(session, &heap, call, "output")?.unwrap_or(Datum::None));
    let (input, second_input) = (&input(session, &heap, first.call)?, &input(session, &heap, second)?);
    let (output, second_output) = (&output(first.call)?, &output(second)?);
    let sameness = (is_same(&heap, input, second_input)?, is_same(&heap, output, second_output)?);
    let (input, second_input) = (phrases::said(&heap, input)?, phrases::said(&heap, second_input)?);
    let (output, second_output) = (phrases::said(&heap, output)?, phrases::said(&heap, second_output)?);
    let again = match sameness {
        (true, true) => "and on resume it did the same".into(),
        (true, false) => format!("but on resume it gave {second_output}"),
        (false, _) => format!("but on resume it was given {second_input} and gave {second_output}"),
    };
    let mut message = format!(
        "The {callee} ran twice, since `{node}` starts again from its first line on resume. \
         Before `interrupt()` (@{}) it was given {input} and gave {output}, {again}.",
        trace.span(first.call)?.start
    );
    let interrupts = ended_with(session, &heap, first.paused, "interrupts")?.map(|all| heap.items(&all));
    if let Some(interrupt) = interrupts.transpose()?.flatten().unwrap_or_default().first()
        && let Some(value) = part(&heap, interrupt, "value")?
    {
        message += &format!(" The interrupt had shown {}.", words::show(&heap, &value)?);
    }
    Ok(Sighting { position: trace.span(second)?.start, message, subject: callee, doubt: heap.doubt() })
}
