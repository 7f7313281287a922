//! `crash`: an exception ended a run, and nothing around the run made up for it; or one ended the program.

use adb_trace::{EventKind, ObjectId, Outcome, SpanId, SpanKind, Value};
use rustc_hash::FxHashSet;

use super::case::{Case, examine};
use super::faults::{Fault, faults};
use super::uncaught;
use super::writes::calling_task;
use crate::findings::raises::Raises;
use crate::findings::words::{self, capitalized, listed};
use crate::findings::{Rule, Sighting};
use crate::shown::part;
use crate::timeline::is_any;
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "crash",
    level: Severity::Problem,
    summary: "An exception ended a run or the program.",
    fix: "Look at the values where it was raised, and at any other finding of the same run. If a node has met a \
          fault that passes, such as a timeout, give it a `retry_policy`.",
    find,
};

/// These stop a program because someone wants it to stop.
pub const REQUESTS_TO_STOP: [&str; 3] = ["KeyboardInterrupt", "SystemExit", "RerunStopped"];

fn find(session: &Session) -> Result<Vec<Sighting>> {
    let (recovered, mut fatal) = (recovered_by_chains(session)?, Vec::new());
    for fault in faults(session)? {
        if !recovered.contains(&fault.exception) && is_fatal(session, &fault)? {
            fatal.push(fault);
        }
    }
    let raises = if fatal.is_empty() { Raises::default() } else { Raises::new(session)? };
    let mut sightings = examine(session, &fatal, |case, fault| judge(case, fault, &raises))?;
    let told = Vec::from_iter(fatal.iter().map(|fault| fault.exception));
    sightings.extend(examine(session, [&told], |case, told| uncaught::judge(case, told))?);
    Ok(sightings)
}

/// It is not if work around the run went on, as a retry or a handler does, or if that failed in another way.
fn is_fatal(session: &Session, fault: &Fault) -> Result<bool> {
    let trace = &session.timeline.trace;
    let mut span = trace.span(fault.outermost)?;
    if span.kind != SpanKind::Run {
        return Ok(false);
    }
    while let Some(parent) = span.parent.filter(|&parent| parent != SpanId::PROCESS) {
        trace.spend(size_of::<SpanId>())?;
        span = trace.span(parent)?;
        match (span.kind, span.outcome) {
            (SpanKind::Thread | SpanKind::Coroutine, _) => {}
            (SpanKind::Run, Some(Outcome::Failed)) | (_, Some(Outcome::Done | Outcome::Interrupted)) => {
                return Ok(false);
            }
            _ => {}
        }
    }
    Ok(true)
}

/// The exceptions that a runnable outside any graph got over, as `with_retry` and `with_fallbacks` do.
/// A run is no child of such a chain, so only the exception connects the two.
fn recovered_by_chains(session: &Session) -> Result<FxHashSet<ObjectId>> {
    let (timeline, mut recovered) = (&session.timeline, FxHashSet::default());
    for (id, span) in (0..).map(SpanId).zip(timeline.trace.spans()) {
        if (span.kind, span.outcome, timeline.strands.run(id)) == (SpanKind::Chain, Some(Outcome::Failed), None)
            && let outer = timeline.trace.span(span.parent.unwrap_or_default())?
            && (outer.kind, outer.outcome) == (SpanKind::Chain, Some(Outcome::Done))
            && let Some(&Value::Object(exception)) = timeline.end_event(id)?.as_ref().and_then(|it| it.field("error"))
        {
            recovered.insert(exception);
        }
    }
    Ok(recovered)
}

fn judge(case: &Case<'_>, fault: &Fault, raises: &Raises) -> Result<()> {
    let (error, trace) = (fault.error(), &case.session.timeline.trace);
    if is_any(&case.heap, &error, &REQUESTS_TO_STOP)? {
        return Ok(());
    }
    let origin = trace.span(fault.origin)?;
    let raised = raises.origin(&error, origin.start..fault.position).map(|raise| (raise.position, raise.place));
    let place = raised.map(|(_, place)| (place.code, place.line));
    let subject = format!("{} {} {place:?}", origin.name, case.heap.type_name(&error)?);
    case.report(raised.map_or(fault.position, |(position, _)| position), subject, || {
        let place = match raised {
            Some((_, place)) if trace.code(place.code)?.name == origin.name => format!(" at {}", case.line(place)?),
            Some((_, place)) => format!(" in `{}` at {}", trace.code(place.code)?.name, case.line(place)?),
            None => place_in_traceback(case, fault)?.unwrap_or_default(),
        };
        let (exception, turns) = (words::exception(&case.heap, &error)?, case.last_step(fault)?);
        let nodes = listed(&turns, |turn| case.name(turn))?;
        let caller = calling_task(case.session, fault.run).map(|task| trace.span(task)).transpose()?;
        let run = caller.map_or("the run".into(), |task| format!("the subgraph of `{}`", task.name));
        let mut message = match turns.first() {
            Some(turn) if turn.task == Some(fault.origin) => {
                format!(
                    "{} raised {exception}{place}, which ended the run.",
                    capitalized(&culprit(case, fault, &nodes)?)
                )
            }
            Some(turn) => format!("{exception}{place} ended {run} after {nodes} in step {}.", turn.step),
            None => format!("{exception}{place} ended {run} before any node had finished."),
        };
        if let Some(cause) = part(&case.heap, &error, "__cause__")? {
            message += &format!(" Its cause was {}.", words::exception(&case.heap, &cause)?);
        }
        Ok(message)
    })
}

/// The part of a task that raised: a node's routers, and the checks of what it returned, run in its task too.
fn culprit(case: &Case<'_>, fault: &Fault, node: &str) -> Result<String> {
    let (timeline, task) = (&case.session.timeline, fault.origin);
    let within = timeline.trace.span(task)?.start..fault.position;
    let last =
        |kind| timeline.last_event(kind, within.clone(), |event| event.span == task).map(|it| it.map(|it| it.position));
    let traceback = case.session.show_exception(&fault.error())?.traceback;
    let passes = |functions: &[&str]| {
        traceback.iter().any(|entry| entry.file.ends_with("_branch.py") && functions.contains(&entry.function.as_str()))
    };
    Ok(if last(EventKind::NodeReturn)? <= last(EventKind::NodeRetry)? {
        node.into()
    } else if passes(&["_finish"]) {
        format!("the router of {node} gave an answer that names no destination, so LangGraph")
    } else if passes(&["_route", "_aroute"]) {
        format!("{node} returned, and then routing from it")
    } else {
        format!("{node} returned, and then writing its result")
    })
}

/// The innermost line outside installed packages and the standard library, for code whose lines were not recorded.
fn place_in_traceback(case: &Case<'_>, fault: &Fault) -> Result<Option<String>> {
    let is_library = |file: &str| ["/lib/python", "-packages/", "/adb/_", "<frozen"].iter().any(|it| file.contains(it));
    let traceback = case.session.show_exception(&fault.error())?.traceback;
    Ok(traceback.iter().rfind(|entry| !is_library(&entry.file)).map(|entry| {
        let file = entry.file.rsplit('/').next().unwrap_or_default();
        format!(" in `{}` at {file}:{}", entry.function, entry.line)
    }))
}
