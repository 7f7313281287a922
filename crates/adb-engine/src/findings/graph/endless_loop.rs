//! `endless-loop`: a run went round a cycle until it reached its recursion limit.

use adb_trace::SpanId;
use rustc_hash::FxHashSet;

use super::case::{Case, examine};
use super::faults::{Fault, faults};
use super::reading::{Key, Reading, choosers};
use super::writes::{entry, key_name};
use crate::changes::same;
use crate::findings::words::{capitalized, listed};
use crate::findings::{Rule, Sighting};
use crate::routes::{Routes, Run, START, Turn, Way};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "endless-loop",
    level: Severity::Problem,
    summary: "A cycle ran to the recursion limit.",
    fix: "Make the cycle change what its router reads, or count its rounds and leave after a few. Writing an empty list \
          does not clear a key that has a reducer. If the work needs more steps, raise `recursion_limit`.",
    find,
};

/// How many nodes of a cycle, choices in it, and keys behind a choice a message tells of.
const NODES: usize = 12;
const CHOICES: usize = 3;
const KEYS: usize = 3;

/// For how many rounds a value is followed back.
const ROUNDS: usize = 10;

fn find(session: &Session) -> Result<Vec<Sighting>> {
    examine(session, faults(session)?, |case, fault| judge(case, &fault))
}

fn judge(case: &Case<'_>, fault: &Fault) -> Result<()> {
    if fault.origin != fault.run || !case.heap.is_instance(&fault.error(), "GraphRecursionError")? {
        return Ok(());
    }
    let Some(round) = last_round(case, case.run(fault.run)?)? else { return Ok(()) };
    let mut nodes = Vec::from_iter(round.iter().take(NODES).map(|turn| turn.node.as_str()));
    nodes.extend((round.len() > NODES).then_some("…").into_iter().chain(nodes.first().copied()));
    let cycle = nodes.join(" → ");

    let choices = round.iter().flat_map(|&turn| choosers(turn).into_iter().map(move |span| (turn, span)));
    let choices = choices.take(CHOICES).map(|(turn, span)| Ok((turn, span, case.reading(span)?)));
    let choices = choices.collect::<Result<Vec<_>>>()?;
    let position = choices.first().map_or(fault.position, |(.., reading)| reading.position);
    case.report(position, cycle.clone(), || {
        let limit = case.field(case.session.timeline.start_event(fault.run)?, "recursion_limit")?;
        let limit = limit.map(|limit| case.show(&limit).map(|limit| format!(" of {limit}"))).transpose()?;
        let mut message = format!("The cycle {cycle} ran to the recursion limit{}.", limit.unwrap_or_default());
        if choices.is_empty() {
            message += " It is made of plain edges, with no router to lead out of it.";
        }
        for (turn, span, reading) in &choices {
            message += &format!(" {}", case.choice(turn, *span, reading)?);
            message += &overriding_edge(&round, turn).unwrap_or_else(|| ".".into());
            message += &explain_keys(case, turn, *span, reading)?;
        }
        Ok(message)
    })
}

/// The turn that led to one, the turn that led to that, and so on.
fn ancestors<'a>(routes: &'a Routes, turn: &'a Turn) -> impl Iterator<Item = &'a Turn> {
    let source = move |turn: &&'a Turn| {
        let arrivals = turn.arrivals.iter().filter(|arrival| arrival.way != Way::Resume);
        arrivals.filter_map(|arrival| arrival.from).max().map(|id| &routes[id])
    };
    std::iter::successors(source(&turn), source)
}

/// The turns of the cycle's last round, beginning with the node that the run came to first.
fn last_round<'a>(case: &Case<'a>, run: &'a Run) -> Result<Option<Vec<&'a Turn>>> {
    let (routes, mut tried) = (case.routes, FxHashSet::default());
    let newest_first = || run.turns.iter().rev().map(|&id| &routes[id]);
    // The last step may hold only a branch off the cycle, or a node that the cycle had not taken before.
    let recent = newest_first().next().map_or(0, |last| last.step.saturating_sub(1));
    for last in newest_first().take_while(|turn| turn.step >= recent).filter(|turn| tried.insert(&turn.node)) {
        let mut round = vec![last];
        for turn in ancestors(routes, last) {
            case.spend(size_of::<Turn>())?;
            if turn.node != last.node {
                round.push(turn);
                continue;
            }
            round.reverse();
            let members: FxHashSet<_> = round.iter().map(|turn| &turn.node).collect();
            let entrance = newest_first().rfind(|turn| members.contains(&turn.node)).unwrap_or(last);
            let first = round.iter().position(|turn| turn.node == entrance.node);
            round.rotate_left(first.unwrap_or(0));
            return Ok(Some(round));
        }
    }
    Ok(None)
}

/// The end of a sentence on a choice that made no difference.
fn overriding_edge(round: &[&Turn], turn: &Turn) -> Option<String> {
    let next = round.iter().cycle().skip_while(|other| other.position != turn.position).nth(1)?;
    let has_edge = turn.departures.iter().any(|departure| departure.way == Way::Edge && departure.to == next.node);
    has_edge.then(|| format!(", but the edge {} → {} is taken whatever is chosen.", turn.node, next.node))
}

/// A sentence on how each key that a choice rests on came by its value.
fn explain_keys<'a>(case: &Case<'a>, turn: &'a Turn, span: SpanId, reading: &Reading) -> Result<String> {
    let mut sentences = String::new();
    for key in reading.keys.iter().filter(|key| reading.is_narrowed && !key.is_conversation).take(KEYS) {
        let name = key_name(&key.name);
        let (steadiness, it) = match steady_rounds(case, turn, span, key)? {
            1 => (String::new(), name),
            rounds => (format!("{name} was the same in the last {rounds} rounds: "), "it".into()),
        };
        let earlier = case.history(turn.run).skip_while(|other| other.position > turn.position);
        let writes = case.last_writes(earlier, &key.name)?;
        let Some(last) = writes.last().filter(|last| last.turn.node != START) else {
            sentences += &format!(" {}", capitalized(&format!("{steadiness}no node wrote {it}.")));
            continue;
        };
        let wrote = listed(&writes, |it| Ok(format!("{} last wrote {}", case.name(it.turn)?, case.show(&it.value)?)))?;
        let has_reducer = case.has_reducer(turn.run, &key.name)?;
        let merged = match has_reducer && !same(&case.heap, &last.value, &key.value)? {
            true => ", and its reducer merged that with what it held",
            false => "",
        };
        sentences += &format!(" {steadiness}{wrote} to {it}{merged}.");
    }
    Ok(sentences)
}

/// In how many rounds, up to and including this one, a choice has been given the same value.
fn steady_rounds(case: &Case<'_>, turn: &Turn, span: SpanId, key: &Key) -> Result<usize> {
    let rank = choosers(turn).iter().position(|&chooser| chooser == span).unwrap_or(0);
    let mut rounds = 1;
    for earlier in ancestors(case.routes, turn).filter(|earlier| earlier.node == turn.node).take(ROUNDS - 1) {
        let given = case.input(choosers(earlier).get(rank).copied())?;
        match entry(&case.heap, given.as_ref(), &key.name)? {
            Some(value) if same(&case.heap, &value, &key.value)? => rounds += 1,
            _ => break,
        }
    }
    Ok(rounds)
}
