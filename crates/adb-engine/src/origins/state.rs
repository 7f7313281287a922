//! From a part of a graph's state back through the reducer to the write that contributed it.

use std::rc::Rc;

use adb_expr::Datum;
use adb_trace::{Event, Position, SpanId};

use super::chain::{Draft, Other};
use super::likeness::Likeness;
use super::part::{Key, Part, is_identical, is_same};
use super::results::Produced;
use super::{Next, Site, Walker, end, known, stop};
use crate::changes::{Commit, ROOT, Write, Writer};
use crate::scope::field;
use crate::{LinkKind, Result, SourceKind};

/// The channels that keep the last value that they were given.
const REPLACING: [&str; 5] = ["LastValue", "LastValueAfterFinish", "EphemeralValue", "AnyValue", "UntrackedValue"];

/// What one step did to one key.
struct Merge {
    run: SpanId,
    key: String,
    /// Where its result shows.
    position: Position,
    /// The checkpoint before, and the key's value there.
    before: Option<(Position, Datum)>,
    /// In the order in which LangGraph applies them.
    writes: Vec<(Write, Datum)>,
}

impl Walker<'_> {
    pub(super) fn state(&mut self, run: SpanId, position: Position, mut part: Part) -> Result<Next> {
        let commits = self.commits_until(run)?;
        let count = commits.partition_point(|it| it.checkpoint.as_ref().is_some_and(|it| it.position <= position));
        let (mut run, mut key) = (run, None::<String>);
        for (index, commit) in commits.iter().enumerate().take(count).rev() {
            self.timeline.check_interrupt()?;
            self.trace.spend(size_of_val(commit) + size_of_val(&commit.writes[..]))?;
            let Some(checkpoint) = &commit.checkpoint else { continue };
            let is_written = key.as_ref().is_none_or(|key| commit.writes.iter().any(|write| write.is_for(key)));
            if !is_written && checkpoint.span == run {
                continue;
            }
            if let Some(next) = self.altered(&part, checkpoint.position)? {
                return Ok(next);
            }
            let Some(state) = field(&self.heap(), checkpoint, "state", 0)? else { continue };
            if checkpoint.span != run {
                // A run that went on from an older checkpoint passes over the later ones.
                let Some(restored) = self.restored(&part, &state)? else { continue };
                let start = self.trace.span(run)?.start;
                self.chain.push(Draft::new(LinkKind::Restored, start, run, "$state", &part));
                (part, run) = (restored, checkpoint.span);
            }
            part = self.settle(part, &state)?;
            if part.steps.is_empty() && !self.is_keyless(&commits) {
                let Some(write) = commit.writes.last() else { continue };
                part = Part::default().under(Key::text(&write.key)).in_value(&self.heap(), &state)?.unwrap_or(part);
            }
            let name = self.key_of(&commits, &part)?;
            let earlier = index.checked_sub(1).and_then(|index| commits.get(index)?.checkpoint.as_ref());
            let merge = self.merge(run, &name, checkpoint.position, earlier, &commit.writes)?;
            key = Some(name);
            if let Some(next) = self.contribution(&merge, &part)? {
                return Ok(next);
            }
        }
        let first = commits.first().and_then(|commit| commit.checkpoint.as_ref());
        if let Some(next) = first.map(|first| self.altered(&part, first.position)).transpose()?.flatten() {
            return Ok(next);
        }
        let is_empty = part.value.as_ref().map(|it| known(self.heap().truth(it))).transpose()?.flatten() == Some(false);
        let kind = if is_empty && part.steps.len() < 2 { SourceKind::Initial } else { SourceKind::BeforeRecording };
        Ok(end(kind, part.spell(&self.heap(), "$state")?))
    }

    /// A parameter of a router, which sees its task's writes, or of a reducer or a validator.
    pub(super) fn given_between_steps(
        &mut self,
        run: SpanId,
        task: Option<SpanId>,
        position: Position,
        part: Part,
    ) -> Result<Next> {
        let commits = self.commits_until(run)?;
        let count = commits.partition_point(|it| it.checkpoint.as_ref().is_some_and(|it| it.position <= position));
        let earlier = count.checked_sub(1).and_then(|index| commits.get(index)?.checkpoint.as_ref());
        let pending = commits.get(count).into_iter().flat_map(|commit| &commit.writes);
        let writes: Vec<_> = pending.filter(|write| task.is_none() || write.task == task).cloned().collect();
        let Some(whole) = part.root().cloned() else { return Ok(Next::Follow(Site::State(run, position), part)) };

        let is_router = self.is_routing(task, position)?;
        let state = earlier.map(|earlier| field(&self.heap(), earlier, "state", 0)).transpose()?.flatten();
        if is_router {
            let part = if self.is_keyless(&commits) { part } else { part.or_last_item(&self.heap())? };
            let merge = self.merge(run, &self.key_of(&commits, &part)?, position, earlier, &writes)?;
            return Ok(self.contribution(&merge, &part)?.unwrap_or(Next::Follow(Site::State(run, position), part)));
        }
        let mut candidates = Vec::new();
        for write in writes.iter().rev() {
            let value = self.timeline.written(&self.heap(), write)?;
            if is_identical(&value, &whole) {
                return self.written(write, part);
            }
            candidates.push((Some(write), value));
        }
        candidates.extend(state.map(|state| (None, state)));
        match self.best(&part, candidates)?.map(|(write, found)| (write, self.accept(found))) {
            Some((Some(write), part)) => self.written(write, part),
            Some((None, part)) => Ok(Next::Follow(Site::State(run, position), part)),
            None => Ok(stop("it is what the reducer made of another write of the same step")),
        }
    }

    /// Whether a router of a task is running, and not a reducer that prepares the router's state.
    fn is_routing(&self, task: Option<SpanId>, position: Position) -> Result<bool> {
        let Some(task) = task else { return Ok(false) };
        let returned = self.timeline.result_event(task)?.map_or(position, |event| event.position);
        let spans = self.trace.spans();
        let begun = spans.iter().take(spans.partition_point(|span| span.start < position)).rev();
        let mut later = begun.take_while(|span| span.start > returned);
        Ok(later.any(|span| {
            span.end.is_none_or(|end| end > position)
                && span.parent.is_some_and(|it| self.timeline.strands.strand(it) == task)
        }))
    }

    fn commits_until(&mut self, run: SpanId) -> Result<Rc<[Commit]>> {
        if let Some(commits) = self.commits.get(&run) {
            return Ok(commits.clone());
        }
        let routes = self.session.routes()?;
        let earlier = |run: &SpanId| routes.runs.get(run)?.previous.filter(|previous| previous < run);
        let mut runs: Vec<_> = std::iter::successors(Some(run), earlier).collect();
        runs.reverse();
        let commits: Rc<[Commit]> = self.timeline.commits(&runs)?.into();
        self.commits.extend(runs.into_iter().map(|run| (run, commits.clone())));
        Ok(commits)
    }

    fn is_keyless(&self, commits: &[Commit]) -> bool {
        commits.iter().flat_map(|commit| &commit.writes).next().is_some_and(|write| write.key == ROOT)
    }

    fn key_of(&self, commits: &[Commit], part: &Part) -> Result<String> {
        let key = part.first_key().filter(|_| !self.is_keyless(commits)).map(|key| key.as_name(&self.heap()));
        Ok(key.transpose()?.flatten().unwrap_or_else(|| ROOT.into()))
    }

    /// The part in the state that a checkpointer saved, which gives back copies that need not be quite the same.
    fn restored(&self, part: &Part, state: &Datum) -> Result<Option<Part>> {
        let Some(there) = part.in_value(&self.heap(), state)? else { return Ok(None) };
        let Some((ours, theirs)) = part.value.as_ref().zip(there.value.as_ref()) else { return Ok(Some(there)) };
        let is_alike = is_same(&self.heap(), ours, theirs)?
            || (ours.identity().is_some() && self.find(&Part::whole(ours.clone()), theirs)?.is_some());
        Ok(is_alike.then_some(there))
    }

    fn merge(
        &self,
        run: SpanId,
        key: &str,
        position: Position,
        earlier: Option<&Event>,
        all: &[Write],
    ) -> Result<Merge> {
        let (heap, mut writes) = (self.heap(), Vec::new());
        for write in all.iter().filter(|write| write.key == key) {
            let span = write.task.map(|task| self.trace.span(task)).transpose()?;
            // Nodes come by name, and then `Send`s by index.
            let index =
                span.and_then(|it| it.path.as_ref()?.strip_suffix(']')?.rsplit_once('[')?.1.parse::<u64>().ok());
            writes.push(((index, span.map(|span| &span.name)), write.clone(), self.timeline.written(&heap, write)?));
        }
        writes.sort_by_key(|(rank, ..)| *rank);
        let state =
            earlier.filter(|_| !writes.is_empty()).map(|it| field(&heap, it, "state", 0)).transpose()?.flatten();
        let before = if key == ROOT { state } else { state.map_or(Ok(None), |it| Key::text(key).of(&heap, &it))? };
        let (before, writes) = (earlier.map(|it| it.position).zip(before), writes.into_iter().map(|it| (it.1, it.2)));
        Ok(Merge { run, key: key.into(), position, before, writes: writes.collect() })
    }

    /// Follows the write that a part of the state is from; nothing if the part is older.
    fn contribution(&mut self, merge: &Merge, in_state: &Part) -> Result<Option<Next>> {
        let Some((last, value)) = merge.writes.last() else { return Ok(None) };
        let part = in_state.after(usize::from(merge.key != ROOT));
        let routes = self.session.routes()?;
        let channels = routes.runs.get(&merge.run).into_iter().flat_map(|run| &run.topology.channels);
        let mut channel = channels.filter(|(key, _)| *key == merge.key);
        if channel.next().is_none_or(|(_, class)| REPLACING.contains(&&class[..])) {
            let part = self.settle(part, value)?;
            return self.written(last, part).map(Some);
        }
        let since = merge.writes.iter().map(|(write, _)| write.position).max().unwrap_or(0);
        if let Some(next) = self.altered(&part, since)? {
            return Ok(Some(next));
        }
        let kept = merge.before.as_ref().map(|(_, before)| self.at_same_keys(&part, before)).transpose()?.flatten();
        let newest_first = merge.writes.iter().rev().map(|(write, value)| (write, value.clone()));
        let (write, inner) = match (self.appended(merge, &part)?, kept) {
            (Some(appended), _) => appended,
            (None, Some(_)) if part.steps.is_empty() => {
                if self.chain.last_kind() != Some(LinkKind::Unchanged) && last.writer != Writer::Input {
                    self.chain.push(self.write_link(
                        LinkKind::Unchanged,
                        merge.run,
                        last,
                        &Part::whole(value.clone()),
                    )?);
                }
                // An input that leaves a key as it began has still given it its value.
                let is_given = last.writer == Writer::Input && self.at_same_keys(&part, value)?.is_some();
                return is_given.then(|| self.written(last, part)).transpose();
            }
            (None, Some(kept)) => match self.best(&part, newest_first)? {
                // A write under the same keys has replaced the value with its equal.
                Some((write, found))
                    if found.likeness > kept.likeness.max(Likeness::Equal(0))
                        || (found.likeness == kept.likeness && part.first_key().and_then(Key::as_index).is_none()) =>
                {
                    (write, self.accept(found))
                }
                _ => return Ok(None),
            },
            (None, None) => {
                let before = merge.before.iter().map(|(_, before)| (None, before.clone()));
                let candidates = newest_first.map(|(write, value)| (Some(write), value));
                let best = self.best(&part, candidates.chain(before.filter(|_| !part.steps.is_empty())))?;
                match (best, self.reducer(merge, since, &part)?) {
                    // The reducer has moved it.
                    (Some((None, found)), _) if found.is_whole() => {
                        let (moved, position) = (self.accept(found), merge.before.as_ref().map_or(0, |it| it.0));
                        let moved = if merge.key == ROOT { moved } else { moved.under(Key::text(&merge.key)) };
                        return Ok(Some(Next::Follow(Site::State(merge.run, position), moved)));
                    }
                    (Some((Some(write), found)), _) if found.is_whole() => (write, self.accept(found)),
                    (_, Some(reducer)) if !part.steps.is_empty() || !self.is_collection(&part)? => {
                        return Ok(Some(Next::Follow(reducer.site, part)));
                    }
                    (Some((Some(write), found)), _) if !part.steps.is_empty() => (write, self.accept(found)),
                    _ => (last, Part::whole(value.clone())),
                }
            }
        };
        self.note_reducer(merge, since, in_state, &inner)?;
        self.written(write, inner).map(Some)
    }

    fn is_collection(&self, part: &Part) -> Result<bool> {
        Ok(part.value.as_ref().is_some_and(|value| value.identity().is_some()))
    }

    /// The write that an item is from, if the reducer put lists end to end. Counting tells equal items apart.
    fn appended<'m>(&self, merge: &'m Merge, part: &Part) -> Result<Option<(&'m Write, Part)>> {
        let heap = self.heap();
        let length =
            |value: &Datum| Ok::<_, crate::Error>(known(heap.len(value))?.filter(|_| value.identity().is_some()));
        let (Some(index), Some(after)) = (part.first_key().and_then(Key::as_index), part.root()) else {
            return Ok(None);
        };
        let (mut next, mut found) = (merge.before.as_ref().map_or(Ok(None), |it| length(&it.1))?.unwrap_or(0), None);
        for (write, value) in &merge.writes {
            let Some(count) = length(value)? else { return Ok(None) };
            if let Some(offset) = index.checked_sub(next).filter(|&offset| offset < count) {
                found = self.at_same_keys(&part.after(1).under(Key::index(offset)), value)?.map(|it| (write, it.part));
            }
            next += count;
        }
        Ok(found.filter(|_| length(after).is_ok_and(|length| length == Some(next))))
    }

    /// The return of the user's reducer that made a key's value.
    fn reducer(&self, merge: &Merge, since: Position, part: &Part) -> Result<Option<Produced>> {
        let Some(after) = part.root() else { return Ok(None) };
        // For a router, the reducer has run in the task, before the task's writes were taken.
        let task = merge.writes.first().and_then(|(write, _)| write.task).filter(|_| since > merge.position);
        let since =
            task.map(|task| self.timeline.result_event(task)).transpose()?.flatten().map_or(since, |it| it.position);
        for returned in self.outermost_returns(task.unwrap_or(merge.run), since..merge.position)? {
            if is_same(&self.heap(), &returned.value, after)? {
                return Ok(Some(returned));
            }
        }
        Ok(None)
    }

    /// Adds a link for the reducer, if it is the user's or if it made more of the write than the write itself.
    fn note_reducer(&mut self, merge: &Merge, since: Position, in_state: &Part, written: &Part) -> Result<()> {
        let part = in_state.after(usize::from(merge.key != ROOT));
        let returned = self.reducer(merge, since, &part)?.map(|reducer| reducer.position);
        let position = returned.unwrap_or(merge.position);
        let is_all_of_it = part.value.as_ref().zip(written.value.as_ref()).map(|(a, b)| is_same(&self.heap(), a, b));
        let is_all_of_it = is_all_of_it.transpose()? == Some(true) || !part.steps.is_empty();
        if returned.is_some() || !is_all_of_it {
            let link = Draft::new(LinkKind::Reduced, position, merge.run, "$state", in_state);
            self.chain
                .push(link.at(self.trace.step(position)?.and_then(|step| step.place).filter(|_| returned.is_some())));
        }
        if let Some((position, value)) = merge.before.clone().filter(|_| !is_all_of_it) {
            self.chain.note_other(Other { expression: in_state.spell(&self.heap(), "$state")?, position, value });
        }
        Ok(())
    }

    /// Follows a part of a write's value to whoever made the write.
    fn written(&mut self, write: &Write, part: Part) -> Result<Next> {
        let Some(event) = self.trace.event(write.position)? else { return Ok(stop("the write was not recorded")) };
        let keyed = if write.key == ROOT { part.clone() } else { part.clone().under(Key::text(&write.key)) };
        match &write.writer {
            Writer::Input => Ok(Next::Follow(Site::Input(event.span), keyed)),
            Writer::Update => {
                let execution = self.execution_at(write.position)?;
                let link = self.write_link(LinkKind::Updated, event.span, write, &part)?;
                self.chain.push(link.at(execution.as_ref().and_then(|it| it.entry.place())));
                let Some(execution) = execution else { return Ok(end(SourceKind::Update, "")) };
                self.handed(&execution, write.position, &["update_state", "aupdate_state"], 1, keyed)
            }
            Writer::Node(node) => {
                self.chain.push(self.write_link(LinkKind::Written, event.span, write, &part)?);
                let task = write.task.map_or_else(|| self.first_run_of(&event), |task| Ok(Some(task)))?;
                let returned = task.map(|task| self.timeline.result_event(task)).transpose()?.flatten();
                Ok(match (task, returned) {
                    (Some(task), Some(returned)) => Next::Follow(Site::Inside(task, returned.position), keyed),
                    // A subgraph that ends with `Command.PARENT` leaves its node without a return.
                    (Some(task), None) => Next::Follow(Site::Inside(task, write.position), keyed),
                    (None, _) => end(SourceKind::BeforeRecording, format!("the cached result of {node}")),
                })
            }
        }
    }

    /// A node's write is placed where the node returned, since its routers see it before the run takes it.
    fn write_link(&self, kind: LinkKind, run: SpanId, write: &Write, part: &Part) -> Result<Draft> {
        let returned = write.task.map(|task| self.timeline.result_event(task)).transpose()?.flatten();
        let (position, key) =
            (returned.map_or(write.position, |it| it.position), if write.key == ROOT { "" } else { &write.key });
        let link = Draft::new(kind, position, write.task.unwrap_or(run), key, part);
        Ok(if let Writer::Node(node) = &write.writer { link.named(node) } else { link })
    }
}
