//! `join-ran-twice`: branches of different lengths each set off the node at which they meet.

use adb_trace::SpanId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::case::{Case, examine};
use super::writes::{entries, entry};
use crate::changes::same;
use crate::findings::words::{listed, quoted};
use crate::findings::{Rule, Sighting};
use crate::routes::{Routes, Run, Turn, Way};
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "join-ran-twice",
    level: Severity::Hint,
    summary: "A node ran again in a later step of the same run, with no cycle leading to it.",
    fix: "To have it run once, after all its branches, add the node with `defer=True`, or join them with one edge, as \
          in `add_edge([\"a\", \"b\"], \"node\")`.",
    find,
};

fn find(session: &Session) -> Result<Vec<Sighting>> {
    let routes = session.routes()?;
    examine(session, sittings(routes), |case, runs| {
        let outside_cycles = outside_cycles(routes, &runs);
        runs.iter().try_for_each(|run| judge(case, run, &outside_cycles))
    })
}

/// Each run with those that resumed it, since a cycle may have begun before an interrupt.
fn sittings(routes: &Routes) -> Vec<Vec<&Run>> {
    let (mut sittings, mut indexes) = (Vec::<Vec<&Run>>::new(), FxHashMap::<SpanId, usize>::default());
    for (&span, run) in &routes.runs {
        let resumed = run.previous.filter(|_| run.resumed_at.is_some()).and_then(|previous| indexes.get(&previous));
        let index = resumed.copied().unwrap_or(sittings.len());
        match sittings.get_mut(index) {
            Some(sitting) => sitting.push(run),
            None => sittings.push(vec![run]),
        }
        indexes.insert(span, index);
    }
    sittings
}

/// The turns that led to one.
fn sources<'a>(routes: &'a Routes, turn: &'a Turn) -> impl Iterator<Item = &'a Turn> {
    let arrivals = turn.arrivals.iter().filter(|arrival| arrival.way != Way::Resume);
    arrivals.filter_map(|arrival| Some(&routes[arrival.from?]))
}

/// The nodes that no cycle among the ways taken leads to: those that a topological sort reaches.
fn outside_cycles<'a>(routes: &'a Routes, runs: &[&'a Run]) -> FxHashSet<&'a str> {
    let mut successors = FxHashMap::<&str, FxHashSet<&str>>::default();
    let mut waiting = FxHashMap::<&str, usize>::default();
    for turn in runs.iter().flat_map(|run| &run.turns).map(|&id| &routes[id]) {
        for source in sources(routes, turn) {
            waiting.entry(&source.node).or_default();
            let is_new = successors.entry(&source.node).or_default().insert(&turn.node);
            *waiting.entry(&turn.node).or_default() += usize::from(is_new);
        }
    }
    let mut ready = Vec::from_iter(waiting.iter().filter(|(_, count)| **count == 0).map(|(node, _)| *node));
    let mut reached = FxHashSet::default();
    while let Some(node) = ready.pop() {
        reached.insert(node);
        for next in successors.remove(node).unwrap_or_default() {
            let count = waiting.entry(next).and_modify(|count| *count -= 1).or_default();
            ready.extend((*count == 0).then_some(next));
        }
    }
    reached
}

fn judge(case: &Case<'_>, run: &Run, outside_cycles: &FxHashSet<&str>) -> Result<()> {
    // A `Send` is a job of its own, and a handler answers one error.
    let is_triggered = |turn: &&Turn| turn.arrivals.iter().all(|it| !matches!(it.way, Way::Send(_) | Way::Error));
    let turns = run.turns.iter().map(|&id| &case.routes[id]);
    let (mut firsts, mut repeats) = (FxHashMap::default(), FxHashSet::default());
    for turn in turns.filter(|turn| outside_cycles.contains(turn.node.as_str())).filter(is_triggered) {
        let first: &Turn = firsts.entry(&turn.node).or_insert(turn);
        if first.step == turn.step {
            continue;
        }
        repeats.insert(turn.position);
        // What follows a repeat repeats too, and is the same fault.
        if sources(case.routes, turn).any(|source| !repeats.contains(&source.position)) {
            case.report(turn.position, turn.node.clone(), || tell(case, first, turn))?;
        }
    }
    Ok(())
}

fn tell(case: &Case<'_>, first: &Turn, again: &Turn) -> Result<String> {
    let when = |turn| -> Result<String> {
        let sources = Vec::from_iter(sources(case.routes, turn).map(|source| &source.node));
        let after = if sources.is_empty() { String::new() } else { format!(" after {}", quoted(sources)?) };
        Ok(format!("in step {}{after}", turn.step))
    };
    let mut message = format!("`{}` ran {}, and again {}", first.node, when(first)?, when(again)?);
    message += &match detour(case.routes, first, again) {
        Some(node) => format!(", on a longer branch through `{node}`."),
        None => ", on a longer branch.".into(),
    };

    let (before, after) = (case.input(first.task)?, case.input(again.task)?);
    let mut changes = Vec::new();
    for (key, new) in after.map(|after| entries(&case.heap, &after)).transpose()?.unwrap_or_default() {
        match entry(&case.heap, before.as_ref(), &key)? {
            Some(old) if same(&case.heap, &old, &new)? => {}
            old => changes.push((key, old, new)),
        }
    }
    if !changes.is_empty() {
        let told = listed(&changes, |(key, old, new)| match old {
            Some(old) => Ok(format!("`{key}` {}", case.change(old, new)?)),
            None => Ok(format!("`{key}` was set to {}", case.show(new)?)),
        });
        message += &format!(" Between the two, {}.", told?);
    }
    Ok(message)
}

/// Where the later turn's branch parts from the earlier one's, if both end in the same node.
fn detour<'a>(routes: &'a Routes, first: &'a Turn, again: &'a Turn) -> Option<&'a String> {
    let way_to = |turn: &'a Turn| std::iter::successors(Some(turn), |turn| sources(routes, turn).next());
    let mut pairs = way_to(again).zip(way_to(first)).enumerate();
    let (distance, (own, _)) = pairs.find(|(_, (own, other))| own.node != other.node)?;
    (distance > 1).then_some(&own.node)
}
