//! `dropped-key`: a node returned a key that the state does not declare.

use adb_expr::{Datum, Heap};
use adb_trace::SpanId;
use rustc_hash::FxHashMap;

use super::case::{Case, examine};
use super::reading::routers;
use super::writes::{entries, holds, subgraph_runs};
use crate::changes::ROOT;
use crate::findings::words::listed;
use crate::findings::{Rule, Sighting};
use crate::routes::{PARENT, START, Turn};
use crate::shown::{part, text_of};
use crate::suggest::{nearest_or, some_of};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "dropped-key",
    level: Severity::Problem,
    summary: "A node returned a key that the state does not declare, and LangGraph ignored it.",
    fix: "Return the key under the name that the state's schema gives it, or add it to the schema.",
    find,
};

/// Keys that LangGraph puts in a state or a result itself, and that come back with the rest of one.
const LANGGRAPHS_OWN: [&str; 3] = ["remaining_steps", "is_last_step", "__interrupt__"];

type Update = (String, Datum);

fn find(session: &Session) -> Result<Vec<Sighting>> {
    let (subgraphs, mut routed) = (subgraph_runs(session)?, FxHashMap::default());
    let turns = session.routes()?.turns().iter().filter(|turn| turn.node != START);
    examine(session, turns.filter_map(|turn| Some((turn, turn.task?))), |case, (turn, task)| {
        let subgraphs = subgraphs.get(&task).map_or(&[][..], Vec::as_slice);
        let mut dropped = Vec::new();
        for (key, value) in undeclared(case, turn, task)? {
            if is_passed_on(case, task, subgraphs, &key, &value)? {
                continue;
            }
            let subject = (&turn.node, key.clone());
            let is_routed = routed.get(&subject).copied().map_or_else(|| is_read_by_a_router(case, turn, &key), Ok)?;
            routed.insert(subject, is_routed);
            dropped.extend((!is_routed).then_some((key, value)));
        }
        let Some((first, _)) = dropped.first() else { return Ok(()) };
        case.report(case.return_of(turn)?, format!("{} {first}", turn.node), || tell(case, turn, &dropped))
    })
}

fn undeclared(case: &Case<'_>, turn: &Turn, task: SpanId) -> Result<Vec<Update>> {
    let (run, strands) = (case.run(turn.run)?, &case.session.timeline.strands);
    // An entrypoint, a `@task` and a root channel take any value whole.
    let has_keys = run.topology.successors(START).next().is_some() || !run.topology.branches.is_empty();
    if !has_keys || strands.parent(task) != Some(turn.run) || case.channel(turn.run, ROOT)?.is_some() {
        return Ok(Vec::new());
    }
    let Some(output) = case.output(task)? else { return Ok(Vec::new()) };
    let mut undeclared = Vec::new();
    for (key, value) in updates(&case.heap, &output)? {
        if case.channel(turn.run, &key)?.is_none() && !LANGGRAPHS_OWN.contains(&key.as_str()) {
            undeclared.push((key, value));
        }
    }
    Ok(undeclared)
}

/// What a node's return asks to have written. A command for the parent is judged as the return of the parent's node.
fn updates(heap: &Heap<'_>, output: &Datum) -> Result<Vec<Update>> {
    let several = heap.items(output)?;
    let mut updates = Vec::new();
    for one in several.unwrap_or_else(|| vec![output.clone()]) {
        if !heap.is_instance(&one, "Command")? {
            updates.extend(fields(heap, &one)?);
        } else if let Some(update) = part(heap, &one, "update")?
            && text_of(heap, &one, "graph")?.is_none_or(|graph| graph != PARENT)
        {
            updates.extend(fields(heap, &update)?);
            for pair in heap.items(&update)?.unwrap_or_default() {
                if let Some([key, value]) = heap.items(&pair)?.as_deref() {
                    updates.push((heap.str(key)?, value.clone()));
                }
            }
        }
    }
    Ok(updates)
}

/// All of a dict. An object has its fields whether or not they were given, so those that are `None` say nothing.
fn fields(heap: &Heap<'_>, update: &Datum) -> Result<Vec<Update>> {
    let mut fields = if heap.is_instance(update, "Send")? { Vec::new() } else { entries(heap, update)? };
    if !heap.is_instance(update, "dict")? {
        fields.retain(|(name, value)| !name.starts_with('_') && !value.is_none());
    }
    Ok(fields)
}

/// Whether a value only came along with the task's input, or with the state of a graph that it ran.
fn is_passed_on(case: &Case<'_>, task: SpanId, subgraphs: &[SpanId], key: &str, value: &Datum) -> Result<bool> {
    for &run in subgraphs {
        let end = case.session.timeline.trace.span(run)?.end.unwrap_or(0);
        for state in [case.output(run)?, case.state_before(run, end)?] {
            if holds(&case.heap, state.as_ref(), key, value)? {
                return Ok(true);
            }
        }
    }
    holds(&case.heap, case.input(Some(task))?.as_ref(), key, value)
}

/// A router that has no schema of its own is given whatever dict its node returned, on top of the state.
fn is_read_by_a_router(case: &Case<'_>, turn: &Turn, key: &str) -> Result<bool> {
    for router in routers(turn) {
        if case.reading(router)?.names(key) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn tell(case: &Case<'_>, turn: &Turn, dropped: &[Update]) -> Result<String> {
    let declared = Vec::from_iter(case.run(turn.run)?.topology.channels.iter().map(|(key, _)| key));
    let known = format!("its keys are {}.", some_of(&declared));
    let (lack, remedy) = match dropped {
        [(key, _)] => ("no such key, so LangGraph dropped it", nearest_or(key, &declared, &known)),
        _ => ("no such keys, so LangGraph dropped them", known),
    };
    let values = listed(dropped, |(key, value)| Ok(format!("`{key}` = {}", case.show(value)?)))?;
    let mut message = format!("`{}` returned {values}, but the state has {lack}; {remedy}", turn.node);
    if let Some(router) = routers(turn).next()
        && let reading = case.reading(router)?
        && reading.is_narrowed
    {
        message += &format!(" {}.", case.choice(turn, router, &reading)?);
    }
    Ok(message)
}
