//! Checkpoints, each with the writes that it took in.

use std::mem::take;

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::{Event, EventKind, Position, SpanId};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::routes::{self, END, START};
use crate::scope::{Binding, field, field_text, unread_keys};
use crate::shown::part;
use crate::timeline::Timeline;

/// LangGraph's name for the one channel of a state that has no keys.
pub const ROOT: &str = "__root__";

/// The state after a step, after the input, or as a run found it.
#[derive(Clone, Debug)]
pub struct Commit {
    /// None for the writes that no recorded checkpoint follows, which come last.
    pub checkpoint: Option<Event>,
    /// In the order in which they were made.
    pub writes: Vec<Write>,
}

/// A value that was handed to a key's channel. [`Timeline::written`] reads it.
#[derive(Clone, Debug)]
pub struct Write {
    /// [`ROOT`] if it is for the state as a whole.
    pub key: String,
    pub writer: Writer,
    /// The task that made it, perhaps before a resume. None if it is from a cache, or no task's.
    pub task: Option<SpanId>,
    /// Its `writes` or `update_state` event.
    pub position: Position,
    index: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Writer {
    Node(String),
    /// The run's input, which may be a `Command` with an update.
    Input,
    /// `update_state`.
    Update,
}

impl Writer {
    /// What people call it.
    pub fn name(&self) -> &str {
        match self {
            Self::Node(node) => node,
            Self::Input => "input",
            Self::Update => "update_state",
        }
    }
}

impl Write {
    pub fn is_for(&self, key: &str) -> bool {
        self.key == key || self.key == ROOT
    }
}

/// Of some commits in order, those whose checkpoints are at or before a position.
pub fn committed_by(commits: &[Commit], position: Position) -> &[Commit] {
    let is_past = |commit: &Commit| commit.checkpoint.as_ref().is_some_and(|event| event.position <= position);
    &commits[..commits.partition_point(is_past)]
}

/// What gives a key of the state.
pub fn state_expression(heap: &Heap<'_>, key: &str) -> Result<String> {
    Ok(if key == ROOT { "$state".into() } else { format!("$state[{}]", heap.repr(&Datum::str(key))?) })
}

/// The keys of a checkpoint's state as they are at a position, or at the checkpoint if that is later.
pub fn state_keys(heap: &Heap<'_>, checkpoint: &Event, position: Position) -> Result<Vec<Binding>> {
    let Some(state) = field(heap, checkpoint, "state", position)? else { return Ok(Vec::new()) };
    let entries = heap.entries(&state)?.unwrap_or_else(|| vec![(Datum::str(ROOT), state.clone())]);
    let (doubt, unread) = (heap.doubt(), unread_keys(heap, checkpoint)?);
    let keys = entries.into_iter().map(|(key, value)| {
        let name = heap.str(&key)?;
        Ok(Binding { doubt: doubt.or(unread.contains(&name).then_some(Doubt::Opaque)), name, value })
    });
    keys.collect()
}

impl Timeline {
    /// The commits of one run, or of the successive runs of one thread.
    pub fn commits(&self, runs: &[SpanId]) -> Result<Vec<Commit>> {
        let (mut commits, mut tasks, mut pending) = (Vec::new(), FxHashMap::default(), Vec::new());
        for (index, &run) in runs.iter().enumerate() {
            // What an interrupted step had written is handed over again, if the next run goes on with it.
            pending.retain(|write: &Write| write.writer == Writer::Update);
            for event in self.events_of(run)? {
                let heap = Heap::new(&self.trace);
                match event.kind {
                    EventKind::NodeStart => tasks.extend(field_text(&heap, &event, "id")?.map(|id| (id, event.span))),
                    EventKind::Writes => {
                        let task = field_text(&heap, &event, "task")?.and_then(|id| tasks.get(&id).copied());
                        pending.extend(writes(&heap, &event, task)?);
                    }
                    _ => commits.push(Commit { checkpoint: Some(event), writes: take(&mut pending) }),
                }
            }
            let next = runs.get(index + 1).map(|&next| self.trace.span(next)).transpose()?;
            pending.extend(self.updates_after(run, next.map_or(self.trace.end(), |next| next.start))?);
        }
        commits.extend((!pending.is_empty()).then_some(Commit { checkpoint: None, writes: pending }));
        Ok(commits)
    }

    /// The value of a write as it was handed over, before any reducer.
    pub fn written(&self, heap: &Heap<'_>, write: &Write) -> Result<Datum> {
        let pairs = self.trace.event(write.position)?.map(|event| pairs(heap, &event)).transpose()?;
        let pair = pairs.into_iter().flatten().nth(write.index);
        Ok(pair.ok_or_else(|| self.trace.damaged("a write is missing"))?.1)
    }

    /// A run's checkpoints, its writes and the starts of its tasks.
    fn events_of(&self, run: SpanId) -> Result<Vec<Event>> {
        let (span, mut events) = (self.trace.span(run)?, Vec::new());
        let is_wanted = |event: &&Event| match event.kind {
            EventKind::Checkpoint | EventKind::Writes => event.span == run,
            EventKind::NodeStart => self.strands.run(event.span) == Some(run),
            _ => false,
        };
        for chunk in self.trace.chunks(span.start..span.end.unwrap_or(self.trace.end())) {
            self.check_interrupt()?;
            events.extend(chunk.events()?.iter().filter(is_wanted).cloned());
        }
        Ok(events)
    }

    /// What `update_state` wrote to an outermost run's thread after the run.
    fn updates_after(&self, run: SpanId, until: Position) -> Result<Vec<Write>> {
        let (heap, mut updates) = (Heap::new(&self.trace), Vec::new());
        let end = self.trace.span(run)?.end.filter(|_| self.strands.depth(run) == 0);
        let (Some(end), Some(start)) = (end, self.start_event(run)?) else { return Ok(updates) };
        let Some(thread) = field_text(&heap, &start, "thread_id")? else { return Ok(updates) };
        for event in self.events(end..until, |kind| kind == EventKind::UpdateState) {
            let event = event?;
            if event.field("error").is_none() && field_text(&heap, &event, "thread_id")?.as_ref() == Some(&thread) {
                updates.extend(writes(&heap, &event, None)?);
            }
        }
        Ok(updates)
    }
}

fn writes(heap: &Heap<'_>, event: &Event, task: Option<SpanId>) -> Result<Vec<Write>> {
    let writer = match (event.kind, event.name.as_str()) {
        (EventKind::UpdateState, _) => Writer::Update,
        (_, START | "__input__") => Writer::Input,
        (_, node) => Writer::Node(node.into()),
    };
    let writes = pairs(heap, event)?.into_iter().enumerate().filter_map(|(index, (channel, _))| {
        let key = match channel.as_str() {
            // An `@entrypoint`'s state is what it returned.
            ROOT | END => ROOT.into(),
            own if own.starts_with("__") || own.starts_with("branch:") || own.starts_with("join:") => return None,
            _ => channel,
        };
        Some(Write { key, writer: writer.clone(), task, position: event.position, index })
    });
    Ok(writes.collect())
}

/// The channels and values in a `writes` or an `update_state` event.
fn pairs(heap: &Heap<'_>, event: &Event) -> Result<Vec<(String, Datum)>> {
    if event.kind == EventKind::Writes {
        return routes::writes(heap, event);
    }
    let values = match field(heap, event, "values", 0)? {
        Some(command) if heap.is_instance(&command, "Command")? => part(heap, &command, "update")?,
        values => values.filter(|values| !values.is_none()),
    };
    let Some(values) = values else { return Ok(Vec::new()) };
    match (heap.entries(&values)?, heap.attributes(&values)?) {
        (Some(entries), _) => entries.into_iter().map(|(key, value)| Ok((heap.str(&key)?, value))).collect(),
        (_, Some(attributes)) => Ok(attributes),
        _ => Ok(vec![(ROOT.into(), values)]),
    }
}
