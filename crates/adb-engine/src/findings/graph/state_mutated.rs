//! `state-mutated`: the program's code in a node, a router or a reducer changed in place the state that it was given.

use adb_expr::Doubt;
use adb_trace::{EventKind, Place, Position, SpanId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::case::{Case, examine};
use super::mutations::{Fate, Mutation, in_own_copies, in_shared_state};
use super::reading::routers;
use super::writes::{entry, key_name};
use crate::findings::words::{capitalized, listed};
use crate::findings::{Rule, Sighting};
use crate::routes::{START, Turn};
use crate::timeline::Entry;
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "state-mutated",
    level: Severity::Problem,
    summary: "A node, a router or a reducer changed its input state in place.",
    fix: "Leave the state as it was given. Build a new value, as in `old + [item]` or `{**old, key: value}`, and return \
          that from a node or a reducer. A router cannot update the state.",
    find,
};

/// A mutation, with the line of the program's that made it.
struct Deed<'a> {
    mutation: Mutation,
    line: Position,
    place: Place,
    culprit: Culprit<'a>,
    is_bracketed: bool,
}

#[derive(Clone, Copy)]
enum Culprit<'a> {
    Node(&'a Turn),
    Router(&'a Turn),
    /// A reducer that tries out a turn's writes, for its router to see.
    Rehearsal(&'a Turn),
    /// A reducer or a validator, after the step that this turn is of.
    Commit(Option<&'a Turn>),
}

impl Culprit<'_> {
    /// A reducer makes the same change on every occasion, and only the gravest kind of those is told of.
    fn gravity(self) -> u8 {
        match self {
            Self::Commit(turn) => turn.is_some_and(|turn| turn.node != START).into(),
            _ => 2,
        }
    }
}

fn find(session: &Session) -> Result<Vec<Sighting>> {
    if !session.timeline.has_lines {
        return Ok(Vec::new());
    }
    let (mut deeds, mut seen) = (Vec::new(), FxHashSet::default());
    // Graphs share values, and the innermost has the best name for one. Its run comes later.
    examine(session, session.routes()?.runs.iter().rev(), |case, (&span, run)| {
        let mut mutations = in_shared_state(case, span)?;
        for &id in &run.turns {
            mutations.extend(in_own_copies(case, &case.routes[id])?);
        }
        for mutation in mutations {
            let edit = (mutation.edit.position, mutation.edit.objects.first().copied());
            if !seen.contains(&edit) {
                deeds.extend(attribute(case, mutation)?.inspect(|_| _ = seen.insert(edit)));
            }
        }
        Ok(())
    })?;

    let mut gravest = FxHashMap::default();
    for Deed { place, culprit, .. } in &deeds {
        let gravity = gravest.entry((place.code, place.line)).or_default();
        *gravity = culprit.gravity().max(*gravity);
    }
    deeds.retain(|deed| gravest.get(&(deed.place.code, deed.place.line)) == Some(&deed.culprit.gravity()));
    deeds.sort_by_key(|deed| deed.line);
    examine(session, deeds, |case, deed| {
        if deed.is_bracketed {
            case.heap.note(Doubt::Interval);
        }
        let subject = match deed.culprit {
            // To assign to the input and return it is a habit, and its many lines must not bury the graver findings.
            Culprit::Node(turn) if deed.mutation.fate == Fate::Returned => turn.node.clone(),
            _ => format!("{} {:?} {}", deed.mutation.key, deed.place.code, deed.place.line),
        };
        case.report(deed.line, subject, || tell(case, &deed))
    })
}

/// None if it is a library's work, or that of code outside the run.
fn attribute<'a>(case: &Case<'a>, mutation: Mutation) -> Result<Option<Deed<'a>>> {
    let (timeline, run) = (&case.session.timeline, mutation.run);
    let author = timeline.author(&mutation.edit)?;
    let Some(line) = author.line.filter(|_| author.by_user) else { return Ok(None) };
    let Some((span, Some(place))) = timeline.trace.step(line)?.map(|step| (step.span, step.place)) else {
        return Ok(None);
    };
    case.spend(timeline.strands.nesting(span))?;
    if !timeline.strands.lineage(span).any(|strand| strand == run)
        || mutation.is_stamp(case)?
        || mutation.is_in_a_runnable(case)?
    {
        return Ok(None);
    }
    let culprit = culprit(case, span, line)?;
    Ok(Some(Deed { mutation, line, place, culprit, is_bracketed: author.interval.is_some() }))
}

fn culprit<'a>(case: &Case<'a>, span: SpanId, line: Position) -> Result<Culprit<'a>> {
    let (timeline, routes) = (&case.session.timeline, case.routes);
    let Some((task, turn)) = timeline.strands.task(span).and_then(|task| Some((task, routes.of_task(task)?))) else {
        let turns = &case.run(timeline.strands.run(span).unwrap_or_default())?.turns;
        let begun = &turns[..turns.partition_point(|&id| routes[id].position < line)];
        return Ok(Culprit::Commit(begun.last().map(|&id| &routes[id])));
    };
    let returned = timeline.last_event(EventKind::NodeReturn, turn.position..line, |event| event.span == task)?;
    let retried = |since| timeline.last_event(EventKind::NodeRetry, since..line, |event| event.span == task);
    if returned.map(|event| retried(event.position)).transpose()?.is_none_or(|retry| retry.is_some()) {
        return Ok(Culprit::Node(turn));
    }
    for router in routers(turn) {
        let call = timeline.trace.span(router)?;
        if call.start < line && call.end.is_none_or(|end| line < end) {
            return Ok(Culprit::Router(turn));
        }
    }
    // A router that raised has chosen nothing, and is known only by its name.
    let function = function(case, line)?;
    let branches = &case.run(turn.run)?.topology.branches;
    let is_router = turn.written_at.is_none() && branches.iter().any(|branch| branch.router == function);
    Ok(if is_router { Culprit::Router(turn) } else { Culprit::Rehearsal(turn) })
}

/// The function that LangGraph called, and that a line is in or was called from.
fn function(case: &Case<'_>, line: Position) -> Result<String> {
    let (timeline, mut outermost) = (&case.session.timeline, None);
    for level in timeline.stack(timeline.innermost(line)?, line) {
        let Entry::Frame(place, _) = level? else { break };
        outermost = Some(place.code);
    }
    Ok(outermost.map(|code| timeline.trace.code(code)).transpose()?.map(|code| code.name.clone()).unwrap_or_default())
}

fn tell<'a>(case: &Case<'a>, deed: &Deed<'a>) -> Result<String> {
    let (Deed { mutation, culprit, .. }, function) = (deed, function(case, deed.line)?);
    let has_reducer = case.has_reducer(mutation.run, &mutation.key)?;
    let (who, named) = match culprit {
        Culprit::Node(turn) => (case.name(turn)?, &turn.node),
        Culprit::Router(turn) => (format!("The router `{function}` of {}", case.name(turn)?), &function),
        _ if has_reducer => (format!("The reducer `{function}`"), &function),
        _ => (format!("The validator `{function}`"), &function),
    };
    let inner = &case.session.timeline.trace.code(deed.place.code)?.name;
    let helper = if inner == named { String::new() } else { format!(", in `{inner}`") };
    let (key, line) = (key_name(&mutation.key), case.line(deed.place)?);
    let sequel = match *culprit {
        Culprit::Node(_) if mutation.fate == Fate::Returned => {
            " It took effect only through the node's return, and a retry would begin with the changed input.".into()
        }
        Culprit::Node(_) if mutation.fate == Fate::Lost => {
            " The change is lost: the node has a copy, and did not return it.".into()
        }
        Culprit::Router(_) if mutation.fate == Fate::Lost => {
            " The change is lost: a router has a copy, and writes nothing.".into()
        }
        Culprit::Node(_) | Culprit::Router(_) => {
            " That bypasses LangGraph: all who share the object see it at once.".into()
        }
        Culprit::Rehearsal(turn) if has_reducer => second_application(case, mutation, turn)?,
        Culprit::Rehearsal(turn) | Culprit::Commit(Some(turn)) => after_whose_write(case, deed, turn)?,
        Culprit::Commit(None) => String::new(),
    };
    Ok(format!("{} changed {key} in place{helper} at {line}: {}.{sequel}", capitalized(&who), mutation.tell(case)?))
}

fn second_application(case: &Case<'_>, mutation: &Mutation, turn: &Turn) -> Result<String> {
    let state = case.state_after(turn.run, mutation.edit.position)?;
    let result = entry(&case.heap, state.as_ref(), &mutation.key)?.map(|value| case.show(&value)).transpose()?;
    Ok(format!(
        " LangGraph applies the write of {} twice to the same object, here for its router and again to commit it{}.",
        case.name(turn)?,
        result.map(|result| format!(", which left {result}")).unwrap_or_default(),
    ))
}

fn after_whose_write<'a>(case: &Case<'a>, deed: &Deed<'a>, turn: &'a Turn) -> Result<String> {
    let step = case.history(turn.run).skip_while(|other| other.position > deed.line);
    let writes = case.last_writes(step.take_while(|other| other.step == turn.step), &deed.mutation.key)?;
    let nodes = if writes.is_empty() { case.name(turn)? } else { listed(&writes, |write| case.name(write.turn))? };
    Ok(format!(
        " It was called for the write of {nodes} in step {}, and so rewrote the state before that too.",
        turn.step
    ))
}
