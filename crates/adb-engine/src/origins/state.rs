//! From a part of a graph's state back through its checkpoints to whoever wrote it.

use std::rc::Rc;

use adb_expr::Datum;
use adb_trace::{Position, SpanId};

use super::chain::Draft;
use super::part::{Key, Part, is_same};

use super::reducers::Merge;
use super::{Next, Site, Walker, end, known, stop};
use crate::changes::{Commit, ROOT, Write, Writer, committed_by, is_identical};
use crate::scope::field;
use crate::{LinkKind, Result, SourceKind};

impl Walker<'_> {
    pub(super) fn state(&mut self, run: SpanId, position: Position, mut part: Part) -> Result<Next> {
        let commits = self.commits_until(run)?;
        let count = committed_by(&commits, position).len();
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
                // The thread may have been changed where the trace does not see.
                let Some(restored) = self.restored(&part, &state)? else { continue };
                let start = self.trace.span(run)?.start;
                self.chain.push(Draft::new(LinkKind::Restored, start, run, "$state", &part));
                (part, run) = (restored, checkpoint.span);
            }
            // A dataclass or a model fills in what no channel has.
            if let Some(absent) = part.first_key().filter(|_| key.is_none() && !self.is_keyless(&commits))
                && absent.as_name(&self.heap())?.is_some()
                && absent.of(&self.heap(), &state)?.is_none()
            {
                return Ok(end(SourceKind::Initial, part.spell(&self.heap(), "$state")?));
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

    /// A part of what `get_state` gave, which the latest checkpoint of some thread has.
    pub(super) fn snapshot(&mut self, position: Position, part: &Part) -> Result<Option<Next>> {
        if !part.first_key().map_or(Ok(false), |key| key.matches(&self.heap(), &Key::text("values")))? {
            return Ok(None);
        }
        let (part, runs) = (part.after(1), &self.session.routes()?.runs);
        let outermost = runs.keys().rev().filter(|&&run| self.timeline.strands.depth(run) == 0);
        for &run in outermost {
            let checkpoint = self.timeline.checkpoint_before(run, position)?;
            let state = checkpoint.map(|it| field(&self.heap(), &it, "state", 0)).transpose()?.flatten();
            if let Some(part) = state.map(|state| self.restored(&part, &state)).transpose()?.flatten() {
                self.chain.note_inference("the thread's state");
                return Ok(Some(Next::Follow(Site::State(run, position), part)));
            }
        }
        Ok(None)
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
        let count = committed_by(&commits, position).len();
        let earlier = count.checked_sub(1).and_then(|index| commits.get(index)?.checkpoint.as_ref());
        let pending = commits.get(count).into_iter().flat_map(|commit| &commit.writes);
        let writes: Vec<_> = pending.filter(|write| task.is_none() || write.task == task).cloned().collect();
        let Some(whole) = part.root().cloned() else { return Ok(Next::Follow(Site::State(run, position), part)) };

        let is_router = self.is_routing(task, position)?;
        let state = earlier.map(|earlier| field(&self.heap(), earlier, "state", 0)).transpose()?.flatten();
        if is_router {
            let part = if self.is_keyless(&commits) { part } else { part.or_last_item(&self.heap())? };
            let merge =
                Merge { within: task, ..self.merge(run, &self.key_of(&commits, &part)?, position, earlier, &writes)? };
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
        let (routes, runs) = (self.session.routes()?, self.session.ancestry(run)?);
        let commits: Rc<[Commit]> = self.session.inherited_commits(&runs)?.into();
        // They serve the earlier runs too, but for one that a fork left before its end.
        let is_fork = |run: &SpanId| routes.runs.get(run).is_some_and(|run| run.forked_at.is_some());
        let whole = runs.windows(2).filter(|pair| !is_fork(&pair[1])).map(|pair| pair[0]).chain([run]);
        self.commits.extend(whole.map(|run| (run, commits.clone())));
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

    /// Follows a part of a write's value to whoever made the write.
    pub(super) fn written(&mut self, write: &Write, part: Part) -> Result<Next> {
        let Some(event) = self.trace.event(write.position)? else { return Ok(stop("the write was not recorded")) };
        let keyed = if write.key == ROOT { part.clone() } else { part.clone().under(Key::text(&write.key)) };
        match &write.writer {
            Writer::Input => Ok(Next::Follow(Site::Input(event.span), keyed)),
            Writer::Update => {
                let execution = self.execution_at(write.position)?;
                let link = self.write_link(LinkKind::Updated, event.span, write, &part)?;
                self.chain.push(link.by(execution.as_ref()));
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

    /// A node's write counts from its return, since its routers see the write before the run takes it.
    pub(super) fn written_at(&self, write: &Write) -> Result<Position> {
        let returned = write.task.map(|task| self.timeline.result_event(task)).transpose()?.flatten();
        Ok(returned.map_or(write.position, |event| event.position))
    }

    pub(super) fn write_link(&self, kind: LinkKind, run: SpanId, write: &Write, part: &Part) -> Result<Draft> {
        let key = if write.key == ROOT { "" } else { &write.key };
        let link = Draft::new(kind, self.written_at(write)?, write.task.unwrap_or(run), key, part);
        Ok(if let Writer::Node(node) = &write.writer { link.named(node) } else { link })
    }
}
