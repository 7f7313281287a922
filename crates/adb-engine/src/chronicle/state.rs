//! The state on either side of a node.

use adb_expr::{Datum, Heap};
use adb_trace::{Event, EventKind, Position};
use rustc_hash::FxHashMap;

use super::{Activity, Chronicle, Json};
use crate::changes::{same, state_keys};
use crate::commands::appended;
use crate::routes::writes;
use crate::scope::{Binding, unread_keys};
use crate::{Doubt, Result};

/// The step that a node ran in. LangGraph commits the writes of all its nodes at once.
#[derive(Clone, Default)]
pub struct StateStep {
    /// The state at the checkpoint before it.
    pub before: Json,
    /// The state at the checkpoint after it, or `null` if the step was never committed.
    pub after: Json,
    /// How the two differ, if there are both.
    pub diff: Option<StateDiff>,
    /// How many nodes ran in it.
    pub nodes: usize,
}

/// How two states differ.
#[derive(Clone)]
pub struct StateDiff {
    /// The keys that do.
    pub keys: Vec<(String, KeyChange)>,
    /// Why the list may be wrong.
    pub doubt: Option<Doubt>,
}

/// What became of one key.
#[derive(Clone)]
pub enum KeyChange {
    /// It is new, with this value.
    Added(Json),
    /// It is gone, and had this value.
    Removed(Json),
    /// It is a list that got these items, and is otherwise the same.
    Appended(Json),
    /// It went from the first value to the second.
    Changed(Json, Json),
}

/// The step that was read last, between its checkpoints. Its other nodes share it, and the next step one state.
pub(super) type Recent = Option<([Option<Position>; 2], StateStep)>;

impl Chronicle<'_> {
    /// The step of a node. A `@task` has none, as it neither reads nor writes the state.
    pub fn state_step(&self, node: &Activity) -> Result<StateStep> {
        let turn = node.turn.filter(|turn| !turn.is_call());
        let Some(turn) = turn else { return Ok(StateStep::default()) };
        let checkpoints = self.marks(turn.run, EventKind::Checkpoint);
        let (earlier, later) = checkpoints.split_at(checkpoints.partition_point(|&it| it < node.position));
        let sides = [earlier.last().copied(), later.first().copied()];

        let known = match self.recent.take() {
            Some((recent, step)) if recent == sides && sides != [None; 2] => {
                self.recent.replace(Some((sides, step.clone())));
                return Ok(step);
            }
            Some(([_, after], step)) if after == sides[0] => Some(step.after),
            _ => None,
        };
        let event = |side: Option<Position>| side.map_or(Ok(None), |it| self.session.timeline.trace.event(it));
        let (old, new) = (event(sides[0])?, event(sides[1])?);
        let turns = self.route(node).map_or(&[][..], |route| &route.turns);
        let before_step = |step| turns.partition_point(|&id| self.routes[id].step < step);
        let step = StateStep {
            before: known.map_or_else(|| self.state(old.as_ref()), Ok)?,
            after: self.state(new.as_ref())?,
            diff: old.zip(new).map(|(old, new)| self.state_diff(&old, &new)).transpose()?,
            nodes: before_step(turn.step.saturating_add(1)).saturating_sub(before_step(turn.step)),
        };
        self.recent.replace(Some((sides, step.clone())));
        Ok(step)
    }

    fn state(&self, checkpoint: Option<&Event>) -> Result<Json> {
        let unread = checkpoint.map(|it| unread_keys(&self.session.heap(), it)).transpose()?.unwrap_or_default();
        Ok(self.field(checkpoint, "state")?.doubted((!unread.is_empty()).then_some(Doubt::Opaque)))
    }

    fn state_diff(&self, old: &Event, new: &Event) -> Result<StateDiff> {
        let heap = &self.session.heap();
        let (before, after) = (state_keys(heap, old, 0)?, state_keys(heap, new, 0)?);
        let mut gone: FxHashMap<_, _> = before.iter().map(|key| (&key.name, key)).collect();
        let mut keys = Vec::new();
        for new in &after {
            let change = match gone.remove(&new.name) {
                None => KeyChange::Added(json(heap, new)?),
                Some(old) if same(heap, &old.value, &new.value)? => continue,
                Some(old) => match appended(heap, &old.value, &new.value)? {
                    Some(items) => KeyChange::Appended(heap.json(&Datum::list(items))?.doubted(new.doubt)),
                    None => KeyChange::Changed(json(heap, old)?, json(heap, new)?),
                },
            };
            keys.push((new.name.clone(), change));
        }
        for old in before.iter().filter(|old| gone.contains_key(&old.name)) {
            keys.push((old.name.clone(), KeyChange::Removed(json(heap, old)?)));
        }
        Ok(StateDiff { keys, doubt: heap.doubt() })
    }

    /// What a node that never began wrote to the keys of the state.
    pub(super) fn cached_writes(&self, node: &Activity) -> Result<Json> {
        let event = self.session.timeline.trace.event(node.position)?;
        let (Some((event, route)), heap) = (event.zip(self.route(node)), self.session.heap()) else {
            return Ok(Json::Null);
        };
        let written = writes(&heap, &event)?;
        let mut keys = Vec::new();
        for (key, _) in &route.topology.channels {
            if let Some((_, value)) = written.iter().rfind(|(channel, _)| channel == key) {
                keys.push((key.as_str(), heap.json(value)?));
            }
        }
        Ok(Json::object(keys).doubted(heap.doubt()))
    }
}

pub(super) fn json(heap: &Heap<'_>, binding: &Binding) -> Result<Json> {
    Ok(heap.json(&binding.value)?.doubted(binding.doubt))
}
