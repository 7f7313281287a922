//! `why node`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use adb_trace::{Position, SpanId, Step, Value};

use crate::routes::{Arrival, Routes, Topology, Turn, Way, commanded};
use crate::{Cause, Error, Reply, Result, Scheduled, Scheduling, Session};

/// How many of a node's tasks are explained at once.
const SHOWN: usize = 5;

pub fn why(session: &mut Session, text: &str) -> Result<Reply> {
    let (word, name) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    if word != "node" && text != "$node" {
        return Ok(Reply::Origin(crate::origins::explain(session, text)?.into()));
    }
    let routes = session.routes()?;
    let scheduling = match name.trim().trim_matches(['"', '\'']) {
        "" => {
            let turn = current(session, routes)?;
            Scheduling { node: turn.node.clone(), tasks: vec![scheduled(session, turn)?], ..Scheduling::default() }
        }
        name => of_node(session, routes, name)?,
    };
    Ok(Reply::Scheduling(scheduling.into()))
}

/// The task at the cursor, or else the last one to have begun.
fn current<'a>(session: &Session, routes: &'a Routes) -> Result<&'a Turn> {
    let begun = &routes.turns()[..routes.turns().partition_point(|turn| turn.position <= session.cursor.position)];
    let running = session.timeline.strands.task(session.cursor.entry.span()).and_then(|task| routes.of_task(task));
    running.or(begun.last()).ok_or_else(|| {
        Error::NotFound(match routes.turns().is_empty() {
            true => "no graph ran, so there is no node; for a variable of that name, use `why (node)`".into(),
            false => "no node has begun yet; name one, as in `why node NAME`, or use `next-node`".into(),
        })
    })
}

fn of_node(session: &Session, routes: &Routes, name: &str) -> Result<Scheduling> {
    let turns: Vec<_> = routes.turns().iter().filter(|turn| turn.node == name).collect();
    if turns.is_empty() {
        return never_ran(session, routes, name);
    }
    let begun = turns.partition_point(|turn| turn.position <= session.cursor.position);
    let shown = &turns[begun.saturating_sub(SHOWN)..][..turns.len().min(SHOWN)];
    let tasks = shown.iter().map(|turn| scheduled(session, turn)).collect::<Result<_>>()?;
    Ok(Scheduling { node: name.into(), tasks, omitted: turns.len() - shown.len(), ..Scheduling::default() })
}

fn never_ran(session: &Session, routes: &Routes, name: &str) -> Result<Scheduling> {
    let Some(run) = routes.runs.values().rfind(|run| run.topology.nodes.iter().any(|node| node == name)) else {
        return Err(routes.no_such_node(name));
    };
    let mut scheduling = Scheduling { node: name.into(), ..Scheduling::default() };
    for source in sources(&run.topology, name) {
        session.timeline.trace.spend(size_of_val(routes.turns()))?;
        let is_of_the_graph =
            |turn: &Turn| routes.runs.get(&turn.run).is_some_and(|other| Arc::ptr_eq(&other.topology, &run.topology));
        let mut turns = routes.turns().iter();
        let Some(turn) = turns.rfind(|it| it.node == *source && it.written_at.is_some() && is_of_the_graph(it)) else {
            scheduling.awaited.push(source.clone());
            continue;
        };
        for departure in turn.departures.iter().take(SHOWN) {
            scheduling.instead.push(cause(session, Some(turn), &departure.to, departure.way, departure.position)?);
        }
    }
    Ok(scheduling)
}

/// The nodes that may lead to one. A router that declares no targets counts only if nothing else does.
fn sources<'a>(topology: &'a Topology, node: &str) -> BTreeSet<&'a String> {
    let direct = topology.edges.iter().chain(&topology.destinations).chain(&topology.error_handlers);
    let mut sources: BTreeSet<_> = direct.filter(|(_, target)| target == node).map(|(source, _)| source).collect();
    sources.extend(topology.joins.iter().filter(|(_, target)| target == node).flat_map(|(sources, _)| sources));
    let branches = topology.branches.iter();
    let declaring = branches.clone().filter(|it| it.targets.iter().flatten().any(|(_, target)| target == node));
    sources.extend(declaring.map(|branch| &branch.source));
    if sources.is_empty() {
        sources.extend(branches.filter(|branch| branch.targets.is_none()).map(|branch| &branch.source));
    }
    sources
}

fn scheduled(session: &Session, turn: &Turn) -> Result<Scheduled> {
    let routes = session.routes()?;
    let explain = |arrival: &Arrival| {
        let mut cause = cause(session, arrival.from.map(|id| &routes[id]), &turn.node, arrival.way, arrival.position)?;
        if let (Way::Send(_), Some(task)) = (arrival.way, turn.task) {
            cause.value = session.show_field(session.timeline.start_event(task)?.as_ref(), "input")?;
        }
        Ok(cause)
    };
    Ok(Scheduled {
        task: turn.task.and_then(|task| session.task_number(task)),
        position: turn.position,
        step: turn.step,
        causes: turn.arrivals.iter().map(explain).collect::<Result<_>>()?,
    })
}

fn cause(session: &Session, from: Option<&Turn>, to: &str, way: Way, decided: Position) -> Result<Cause> {
    let timeline = &session.timeline;
    let field = match way {
        Way::Goto => Some("output"),
        Way::Input => Some("input"),
        Way::Resume => Some("value"),
        Way::Update => Some("values"),
        Way::Error => Some("error"),
        Way::Edge | Way::Join(_) | Way::Router(_) | Way::Send(_) | Way::Unexplained | Way::Call => None,
    };
    let value =
        field.map(|name| session.show_field(timeline.trace.event(decided)?.as_ref(), name)).transpose()?.flatten();
    let router = match way {
        Way::Router(call) | Way::Send(Some(call)) => Some(session.router_call(call)?),
        _ => None,
    };
    let position = match (&router, way, from.and_then(|turn| Some((turn.task?, turn.position)))) {
        (Some(router), ..) => router.position,
        (_, Way::Goto | Way::Send(_), Some((task, start))) => {
            commanding_return(session, task, start..decided)?.unwrap_or(decided)
        }
        _ => decided,
    };
    let place = match way {
        Way::Input | Way::Resume | Way::Update => timeline.nearest_frame(timeline.innermost(position)?, position)?,
        Way::Goto | Way::Send(_) | Way::Router(_) | Way::Call => timeline.trace.step(position)?.and_then(|it| it.place),
        Way::Edge | Way::Join(_) | Way::Unexplained | Way::Error => None,
    };
    let (from, from_step) = from.map(|turn| (turn.node.clone(), turn.step)).unzip();
    Ok(Cause {
        kind: way.into(),
        from,
        from_step,
        to: to.into(),
        position,
        location: session.locate(place)?,
        value,
        router,
    })
}

/// Where a task's own code returned a `Command` or a `Send`. A library's node may have called other code last.
fn commanding_return(session: &Session, task: SpanId, within: Range<Position>) -> Result<Option<Position>> {
    let Some((position, Step { place: Some(place), .. })) = session.last_return(task, within)? else { return Ok(None) };
    let heap = session.heap();
    let result = match session.timeline.trace.frame(place.frame, position)?.result() {
        object @ Value::Object(_) => heap.load(object, position)?,
        _ => return Ok(None),
    };
    Ok((!commanded(&heap, result, position)?.is_empty()).then_some(position))
}
