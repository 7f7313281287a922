//! Where the keys of a state changed, in any run.

use std::collections::BTreeSet;

use adb_trace::{Position, SpanId};
use rustc_hash::FxHashSet;

use crate::changes::{How, StateChange, Write, Writer, state_expression, state_keys};
use crate::digest::digest;
use crate::ranges::within_by;
use crate::scope::View;
use crate::timeline::Direction;
use crate::{ChangedKey, Result, Session};

impl Session {
    /// Every change, in order, each at a position where `$state` is its run's and has the new value.
    pub(super) fn state_hits(&self) -> Result<&[StateChange]> {
        if let Some(hits) = self.breakpoints.state_hits.get() {
            return Ok(hits);
        }
        let (timeline, mut hits, mut hidden) = (&self.timeline, Vec::new(), Vec::new());
        for (&run, details) in &self.routes()?.runs {
            timeline.trace.renew_allowance();
            for change in self.real_changes(run, details.previous)? {
                match timeline.strands.run(timeline.innermost(change.position)?.span()) == Some(run) {
                    true => hits.push(change),
                    false => hidden.push((run, change)),
                }
            }
        }
        // A subgraph that changes in place what it shares with its parent has made one change.
        let shown: FxHashSet<_> = hits.iter().map(|hit| (hit.position, hit.key.clone())).collect();
        for (run, change) in hidden.into_iter().filter(|(_, it)| !shown.contains(&(it.position, it.key.clone()))) {
            hits.extend(self.next_step_of(run, change.position)?.map(|position| StateChange { position, ..change }));
        }
        hits.sort_by_key(|hit| hit.position);
        Ok(self.breakpoints.state_hits.get_or_init(|| hits))
    }

    /// What a run finds at its start is no change, unless `update_state` has made it since the run before.
    fn real_changes(&self, run: SpanId, previous: Option<SpanId>) -> Result<Vec<StateChange>> {
        let mut changes = self.timeline.state_changes(run)?;
        let commits = self.timeline.commits(&Vec::from_iter(previous.into_iter().chain([run])))?;
        let first = commits.into_iter().find_map(|it| Some((it.checkpoint.filter(|it| it.span == run)?, it.writes)));
        changes.retain_mut(|StateChange { key, position, how }| {
            let How::Committed { writes, changed } = how else { return true };
            let Some((_, taken)) = first.as_ref().filter(|(first, _)| first.position == *position) else {
                return *changed;
            };
            *writes = taken.iter().filter(|write| write.is_for(key)).cloned().collect();
            !writes.is_empty()
        });
        Ok(changes)
    }

    /// The first step from a position on that is a run's own, and no subgraph's.
    fn next_step_of(&self, run: SpanId, from: Position) -> Result<Option<Position>> {
        let is_own = |span| self.timeline.strands.run(span) == Some(run);
        let found = self.timeline.find_step(
            from..self.timeline.strands.extent(run).end,
            Direction::Forward,
            |chunk| chunk.summary().spans.iter().copied().any(is_own),
            |_, step| is_own(step.span),
        )?;
        Ok(found.map(|(position, _)| position))
    }

    pub(super) fn key_changes(&self, key: Option<&str>) -> Result<Vec<Position>> {
        Ok(self.state_hits()?.iter().filter(|hit| is_for(hit, key)).map(|hit| hit.position).collect())
    }

    /// Who changed a key, or any, at one of those positions.
    pub(super) fn changed_keys(&self, key: Option<&str>, position: Position) -> Result<Vec<ChangedKey>> {
        let hits = within_by(self.state_hits()?, &(position..position + 1), |hit| hit.position);
        hits.iter().filter(|hit| is_for(hit, key)).map(|hit| self.changed_key(hit)).collect()
    }

    fn changed_key(&self, StateChange { key, position, how }: &StateChange) -> Result<ChangedKey> {
        let (timeline, strands) = (&self.timeline, &self.timeline.strands);
        let outer = strands.run(timeline.innermost(*position)?.span()).and_then(|run| strands.parent(run));
        let host = outer.and_then(|outer| strands.call(outer).or(strands.task(outer)));
        let within = host.map(|host| timeline.trace.span(host)).transpose()?.map(|host| host.name.clone());
        let mut change = ChangedKey { key: key.clone(), within, ..ChangedKey::default() };
        match how {
            How::Committed { writes, .. } => change.by = Vec::from_iter(BTreeSet::from_iter(writes.iter().map(writer))),
            How::InPlace(edit) => {
                let author = self.timeline.author(edit)?;
                (change.in_place, change.unseen_since) = (true, author.interval.map(|interval| interval.start));
                // Of a change that was only bracketed, the line that was running is a guess.
                if let (Some(line), None) = (author.line, change.unseen_since) {
                    let entry = self.timeline.innermost(line)?;
                    change.by.extend(self.timeline.node(entry.span())?);
                    change.location = self.locate(entry.place())?;
                }
            }
        }
        Ok(change)
    }

    /// The expressions that show a key's new value. What is new in a long list is mostly at its end.
    pub(super) fn sights_of_key(&self, view: View<'_>, key: &str) -> Result<Vec<String>> {
        const LONG: usize = 100;
        let heap = self.heap();
        let whole = state_expression(&heap, key)?;
        let value = state_keys(&heap, &view.checkpoint()?, view.position)?.into_iter().find(|it| it.name == key);
        if let Some(list) = value.map(|key| key.value)
            && heap.is_instance(&list, "list")?
            && digest(&heap, &list, LONG).is_ok_and(|text| text.chars().count() >= LONG)
        {
            return Ok(vec![format!("len({whole})"), format!("{whole}[-1]")]);
        }
        Ok(vec![whole])
    }
}

fn is_for(hit: &StateChange, key: Option<&str>) -> bool {
    key.is_none_or(|key| hit.key == key)
}

fn writer(write: &Write) -> String {
    match &write.writer {
        Writer::Node(node) => node.clone(),
        Writer::Input => "__input__".into(),
        Writer::Update => "update_state".into(),
    }
}
