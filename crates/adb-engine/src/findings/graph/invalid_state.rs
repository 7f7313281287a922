//! `invalid-state`: the state's schema refused what the channels held.

use adb_expr::Datum;
use adb_trace::{EventKind, Position};

use super::case::{Case, examine};
use super::faults::{Fault, faults};
use super::writes::{Write, calling_task, entry, holds};
use crate::findings::words::{self, Complaint, capitalized, complaints, listed, quoted};
use crate::findings::{Rule, Sighting};
use crate::routes::{self, START};
use crate::scope::field;
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "invalid-state",
    level: Severity::Problem,
    summary: "The state failed validation.",
    fix: "Have the writer give a value that the schema accepts, or give the field a default or a wider type. LangGraph \
          validates what a node or a router is given, not what a node returns, so the error comes after the fault.",
    find,
};

/// LangGraph's function that makes an instance of the schema for a node or a router.
const COERCION: &str = "_coerce_state";

/// Who last wrote a field.
struct Author {
    position: Position,
    who: String,
    when: String,
}

fn find(session: &Session) -> Result<Vec<Sighting>> {
    examine(session, faults(session)?, |case, fault| judge(case, &fault))
}

fn judge(case: &Case<'_>, fault: &Fault) -> Result<()> {
    let error = fault.error();
    if !case.session.show_exception(&error)?.traceback.iter().any(|entry| entry.function == COERCION) {
        return Ok(());
    }
    let mut complaints = complaints(&case.heap, &error)?;
    if complaints.is_empty() {
        complaints = lacking_arguments(case, fault)?;
    }
    if complaints.iter().all(|complaint| complaint.field.is_none()) {
        return judge_whole(case, fault);
    }
    for Complaint { field, path, reason, value } in complaints {
        let Some(field) = field else { continue };
        let author = author(case, fault, &field)?;
        let subject = format!("{field} {}", author.as_ref().map_or("", |author| &author.who));
        case.report(author.as_ref().map_or(fault.position, |author| author.position), subject, || {
            let value = value.map_or(Ok("has no value".into()), |it| case.show(&it).map(|it| format!("= {it}")))?;
            let blame = match author {
                Some(Author { who, when, .. }) => format!("{} last wrote it{when}", capitalized(&who)),
                None => format!("Nothing wrote it{}", reader(case, fault)?),
            };
            Ok(format!("The state failed validation: `{path}` {value} ({reason}). {blame}."))
        })?;
    }
    Ok(())
}

/// A dataclass validates only that each field without a default is given.
fn lacking_arguments(case: &Case<'_>, fault: &Fault) -> Result<Vec<Complaint>> {
    let text = words::text(&case.heap, &fault.error())?.unwrap_or_default();
    let names = text.split_once("__init__() missing ").map_or("", |(_, names)| names);
    let lacking = |name: &str| Complaint {
        field: Some(name.into()),
        path: name.into(),
        reason: "Field required".into(),
        value: None,
    };
    Ok(names.split('\'').skip(1).step_by(2).map(lacking).collect())
}

/// A validator of the whole state names no field, so the fault is in whatever has just changed.
fn judge_whole(case: &Case<'_>, fault: &Fault) -> Result<()> {
    let mut writes = Vec::new();
    for turn in case.last_step(fault)? {
        for write in case.writes(turn)? {
            writes.extend(case.channel(fault.run, &write.key)?.map(|_| write));
        }
    }
    let position = writes.first().map_or(Ok(fault.position), |write| case.return_of(write.turn))?;
    case.report(position, writes.first().map(|write| write.turn.node.clone()).unwrap_or_default(), || {
        let wrote =
            |it: &Write<'_>| Ok(format!("{} wrote `{}` = {}", case.name(it.turn)?, it.key, case.show(&it.value)?));
        let blame = if writes.is_empty() { String::new() } else { format!(" just after {}", listed(&writes, wrote)?) };
        Ok(format!("The state failed validation with {}{blame}.", words::exception(&case.heap, &fault.error())?))
    })
}

/// Who needed a field that has no writer to name.
fn reader(case: &Case<'_>, fault: &Fault) -> Result<String> {
    let turns = case.last_step(fault)?;
    let due = Vec::from_iter(turns.iter().flat_map(|turn| &turn.departures).map(|departure| &departure.to));
    Ok(match turns.first() {
        Some(turn) if fault.origin != fault.run => format!(" before the router of {} needed it", case.name(turn)?),
        _ if due.is_empty() => String::new(),
        _ => format!(" before {} needed it", quoted(due)?),
    })
}

fn author(case: &Case<'_>, fault: &Fault, key: &str) -> Result<Option<Author>> {
    let mut writes = case.last_writes(case.history(fault.run), key)?;
    let since = writes.last().map_or(0, |write| write.turn.position);
    if let Some(author) = outsider(case, fault, key, since)? {
        return Ok(Some(author));
    }
    while let Some(outer) = writes.last().map(|write| in_the_parent(case, write)).transpose()?.flatten() {
        writes = outer;
    }
    let Some(last) = writes.last() else { return Ok(None) };
    let when = if last.turn.node == START { String::new() } else { format!(", in step {}", last.turn.step) };
    Ok(Some(Author { position: case.return_of(last.turn)?, who: listed(&writes, |it| case.name(it.turn))?, when }))
}

/// Where a subgraph's input had its value from, if that was the parent's state.
fn in_the_parent<'a>(case: &Case<'a>, write: &Write<'a>) -> Result<Option<Vec<Write<'a>>>> {
    let caller = calling_task(case.session, write.turn.run).and_then(|task| case.routes.of_task(task));
    let Some(caller) = caller.filter(|_| write.turn.node == START) else { return Ok(None) };
    if !holds(&case.heap, case.input(caller.task)?.as_ref(), &write.key, &write.value)? {
        return Ok(None);
    }
    let earlier = case.history(caller.run).skip_while(|it| it.run == caller.run && it.step >= caller.step);
    Ok(Some(case.last_writes(earlier, &write.key)?).filter(|writes| !writes.is_empty()))
}

/// A write that no task made: by `update_state` between the thread's runs, or by a `Command` given as input.
fn outsider(case: &Case<'_>, fault: &Fault, key: &str, since: Position) -> Result<Option<Author>> {
    let (timeline, heap) = (&case.session.timeline, &case.heap);
    let Some(thread) = case.field(timeline.start_event(fault.run)?, "thread_id")? else { return Ok(None) };
    let mut last = None;
    for event in timeline.events(since..fault.position, |it| matches!(it, EventKind::UpdateState | EventKind::Writes)) {
        let event = event?;
        let who = match event.kind {
            EventKind::UpdateState => {
                let its_thread = field(heap, &event, "thread_id", 0)?.unwrap_or(Datum::None);
                let has_key = entry(heap, field(heap, &event, "values", 0)?.as_ref(), key)?.is_some();
                (has_key && heap.str(&its_thread)? == heap.str(&thread)?).then_some("`update_state`")
            }
            _ if event.span != fault.run || event.name != "__input__" => None,
            _ => routes::writes(heap, &event)?.iter().any(|(it, _)| it == key).then_some("the input's `Command`"),
        };
        last = who.map(|who| Author { position: event.position, who: who.into(), when: String::new() }).or(last);
    }
    Ok(last)
}
