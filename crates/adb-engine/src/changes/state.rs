//! Every change of a run's state, key by key.

use std::collections::BTreeMap;

use adb_expr::Heap;
use adb_trace::{Event, Position, SpanId, Value};

use super::follower::Follower;
use super::{Edit, Write, state_keys};
use crate::Result;
use crate::timeline::Timeline;

#[derive(Clone, Debug)]
pub struct StateChange {
    /// [`ROOT`](super::ROOT) for a state that has no keys.
    pub key: String,
    /// The first position at which `$state` shows it.
    pub position: Position,
    pub how: How,
}

#[derive(Clone, Debug)]
pub enum How {
    /// By the checkpoint at the position.
    Committed {
        /// None for what the run found there: an empty list, or its thread's saved state.
        writes: Vec<Write>,
        /// False if the writes left the value as it was just before, perhaps as a reducer had changed it in place.
        changed: bool,
    },
    /// At any depth. [`Timeline::author`] tells by which line.
    InPlace(Edit),
}

impl Timeline {
    /// In order of position, from the run's first checkpoint to its end.
    pub fn state_changes(&self, run: SpanId) -> Result<Vec<StateChange>> {
        let until = self.trace.span(run)?.end.unwrap_or(self.trace.end()).saturating_add(1);
        let mut state = State { timeline: self, until, keys: BTreeMap::new(), changes: Vec::new() };
        let commits = self.commits(&[run])?;
        let mut commits = commits.iter().filter_map(|it| Some((it.checkpoint.as_ref()?, &it.writes))).peekable();
        while let Some((checkpoint, writes)) = commits.next() {
            let position = checkpoint.position;
            state.pass(position)?;
            for (key, changed) in state.read(checkpoint, position)? {
                let writes = Vec::from_iter(writes.iter().filter(|write| write.is_for(&key)).cloned());
                if changed || !writes.is_empty() {
                    state.changes.push(StateChange { key, position, how: How::Committed { writes, changed } });
                }
            }
            state.follow_own_keys(checkpoint, commits.peek().map_or(until, |(next, _)| next.position))?;
        }
        state.pass(until)?;
        state.changes.sort_by_key(|change| change.position);
        Ok(state.changes)
    }
}

struct State<'t> {
    timeline: &'t Timeline,
    until: Position,
    keys: BTreeMap<String, Follower<'t>>,
    changes: Vec<StateChange>,
}

impl State<'_> {
    /// Notes the changes in place up to and at a position.
    fn pass(&mut self, last: Position) -> Result<()> {
        for (key, follower) in &mut self.keys {
            while let Some(position) = follower.reach.next().filter(|&next| next <= last) {
                let objects = follower.reach.advance(position)?;
                if !objects.is_empty() {
                    let how = How::InPlace(Edit { position, objects });
                    self.changes.push(StateChange { key: key.clone(), position, how });
                }
            }
        }
        Ok(())
    }

    /// Gives each key the value that a checkpoint has for it at a position, and says whether that is another.
    fn read(&mut self, checkpoint: &Event, position: Position) -> Result<Vec<(String, bool)>> {
        let mut values: BTreeMap<_, _> = self.keys.keys().map(|key| (key.clone(), None)).collect();
        let keys = state_keys(&Heap::new(&self.timeline.trace), checkpoint, position)?;
        values.extend(keys.into_iter().map(|key| (key.name, Some(key.value))));
        let verdicts = values.into_iter().map(|(key, value)| {
            self.timeline.trace.spend(size_of::<Follower>() + key.len())?;
            let follower = self.keys.entry(key.clone()).or_insert_with(|| Follower::new(self.timeline, self.until));
            Ok((key, follower.replace(value, position, position)?))
        });
        verdicts.collect()
    }

    /// A root channel can hold a dict of the program's own, whose very keys are then set in place.
    fn follow_own_keys(&mut self, checkpoint: &Event, until: Position) -> Result<()> {
        let (Some(&Value::Object(id)), mut after) = (checkpoint.field("state"), checkpoint.position) else {
            return Ok(());
        };
        while let Some(position) = self.timeline.trace.next_splice(id, after + 1..until, |_| true)? {
            self.pass(position)?;
            for (key, _) in self.read(checkpoint, position)?.into_iter().filter(|&(_, changed)| changed) {
                self.changes.push(StateChange {
                    key,
                    position,
                    how: How::InPlace(Edit { position, objects: vec![id] }),
                });
            }
            after = position;
        }
        Ok(())
    }
}
