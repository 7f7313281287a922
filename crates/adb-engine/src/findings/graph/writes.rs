//! The keys of a state, and who wrote what to them.

use adb_expr::{Datum, Heap};
use adb_trace::SpanId;
use rustc_hash::FxHashMap;

use super::case::Case;
use crate::changes::{ROOT, is_identical, same};
use crate::routes::{self, Turn};
use crate::{Result, Session};

/// The class of the channel of a key that has no reducer.
pub const LAST_VALUE: &str = "LastValue";

pub struct Write<'a> {
    pub turn: &'a Turn,
    pub key: String,
    pub value: Datum,
}

/// What a state has for a key, be it a dict, an object or a bare value.
pub fn entry(heap: &Heap<'_>, state: Option<&Datum>, key: &str) -> Result<Option<Datum>> {
    let Some(state) = state else { return Ok(None) };
    Ok(match key {
        ROOT => Some(state.clone()),
        _ if heap.is_instance(state, "dict")? => heap.get(state, key)?,
        _ => heap.attribute(state, key)?,
    })
}

/// The keys and values of a dict or an object.
pub fn entries(heap: &Heap<'_>, state: &Datum) -> Result<Vec<(String, Datum)>> {
    match heap.entries(state)? {
        Some(entries) => entries.into_iter().map(|(key, value)| Ok((heap.str(&key)?, value))).collect(),
        None => Ok(heap.attributes(state)?.unwrap_or_default()),
    }
}

/// Whether a state has this very value, or one just like it, for a key.
pub fn holds(heap: &Heap<'_>, state: Option<&Datum>, key: &str, value: &Datum) -> Result<bool> {
    let Some(held) = entry(heap, state, key)? else { return Ok(false) };
    Ok(is_identical(&held, value) || same(heap, &held, value)?)
}

/// A key as a sentence names it.
pub fn key_name(key: &str) -> String {
    if key == ROOT { "the state".into() } else { format!("`{key}`") }
}

/// The runs that each task began.
pub fn subgraph_runs(session: &Session) -> Result<FxHashMap<SpanId, Vec<SpanId>>> {
    let mut runs = FxHashMap::<_, Vec<_>>::default();
    for &run in session.routes()?.runs.keys() {
        if let Some(task) = calling_task(session, run) {
            runs.entry(task).or_default().push(run);
        }
    }
    Ok(runs)
}

pub fn calling_task(session: &Session, run: SpanId) -> Option<SpanId> {
    let strands = &session.timeline.strands;
    strands.task(strands.parent(run)?)
}

impl<'a> Case<'a> {
    /// The class of the channel of a key that the state declares.
    pub fn channel(&self, run: SpanId, key: &str) -> Result<Option<&'a str>> {
        let channels = &self.run(run)?.topology.channels;
        self.spend(channels.len())?;
        Ok(channels.iter().find(|(declared, _)| declared == key).map(|(_, class)| class.as_str()))
    }

    pub fn has_reducer(&self, run: SpanId, key: &str) -> Result<bool> {
        Ok(self.channel(run, key)?.is_some_and(|channel| channel != LAST_VALUE))
    }

    /// What a turn wrote, routing included, even if its router then failed.
    pub fn writes(&self, turn: &'a Turn) -> Result<Vec<Write<'a>>> {
        let timeline = &self.session.timeline;
        let event = match (turn.written_at, turn.task) {
            (Some(position), _) => timeline.trace.event(position)?,
            (_, Some(task)) => timeline.end_event(task)?,
            _ => None,
        };
        let writes = event.map(|event| routes::writes(&self.heap, &event)).transpose()?.unwrap_or_default();
        Ok(writes.into_iter().map(|(key, value)| Write { turn, key, value }).collect())
    }

    /// The turns of a run and of those before it on its thread, newest first.
    pub fn history(&self, run: SpanId) -> impl Iterator<Item = &'a Turn> + use<'a> {
        let routes = self.routes;
        let runs = routes.back_from(run).filter_map(|span| routes.runs.get(&span));
        runs.flat_map(move |run| run.turns.iter().rev().map(move |&id| &routes[id]))
    }

    /// The writes to a key in the newest step that has any.
    pub fn last_writes(&self, turns: impl Iterator<Item = &'a Turn>, key: &str) -> Result<Vec<Write<'a>>> {
        let mut found: Vec<Write<'a>> = Vec::new();
        for turn in turns {
            self.session.timeline.check_interrupt()?;
            if found.first().is_some_and(|last| (last.turn.run, last.turn.step) != (turn.run, turn.step)) {
                break;
            }
            found.extend(self.writes(turn)?.into_iter().rev().filter(|write| write.key == key));
        }
        found.reverse();
        Ok(found)
    }
}
