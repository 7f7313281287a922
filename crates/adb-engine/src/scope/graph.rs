//! The `$` names, and the events that they are read from.

use std::collections::HashSet;

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::{Event, EventKind, Position, SpanId, SpanKind, Step, StepKind, Value};

use super::View;
use crate::timeline::Timeline;
use crate::{Error, Result};

/// Each `$` name, with what it means.
pub const GRAPH_NAMES: [(&str, &str); 10] = [
    ("$state", "The innermost graph's state at its latest checkpoint, with changes made in place since."),
    ("$input", "The current task's input."),
    ("$output", "What the current task's function returns, even before it has."),
    ("$node", "The name of the current task; `None` outside one."),
    ("$step", "LangGraph's number for the current step."),
    ("$args", "The current tool's argument dict, model's prompt or retriever's query."),
    ("$result", "What the current tool, model or retriever returns, even before it has."),
    ("$error", "The exception that is raised here, or else the one that ends the current call or task."),
    ("$store", "The store that was used last, as `{namespace: {key: value}}`."),
    ("$event", "The fields of the event at this position, as a dict."),
];

/// A field of an event as it is at `position`, or as the event had it if that is later.
pub fn field(heap: &Heap<'_>, event: &Event, name: &str, position: Position) -> Result<Option<Datum>> {
    let at = position.max(event.position);
    Ok(event.field(name).map(|value| heap.load(value, at)).transpose()?)
}

/// A field as `str` would give it, since a thread's id may be a number or a UUID.
pub fn field_text(heap: &Heap<'_>, event: &Event, name: &str) -> Result<Option<String>> {
    Ok(field(heap, event, name, 0)?.map(|value| heap.str(&value)).transpose()?)
}

/// LangGraph's number for the step that a checkpoint commits.
pub fn step_of(checkpoint: &Event) -> Option<i64> {
    if let Some(&Value::Int(step)) = checkpoint.field("step") { Some(step) } else { None }
}

/// The keys under which a checkpoint has a channel of the program's own, in place of its value.
pub fn unread_keys(heap: &Heap<'_>, checkpoint: &Event) -> Result<HashSet<String>> {
    let keys = field(heap, checkpoint, "unread", 0)?.map(|keys| heap.items(&keys)).transpose()?;
    keys.flatten().unwrap_or_default().iter().map(|key| Ok(heap.str(key)?)).collect()
}

impl Timeline {
    pub fn start_event(&self, span: SpanId) -> Result<Option<Event>> {
        Ok(self.trace.event(self.trace.span(span)?.start)?.filter(|event| event.span == span))
    }

    pub fn end_event(&self, span: SpanId) -> Result<Option<Event>> {
        let Some(end) = self.trace.span(span)?.end else { return Ok(None) };
        Ok(self.trace.event(end)?.filter(|event| event.span == span))
    }

    /// The event whose `output` is a task's raw return, as a debugger may have edited it, or a call's result.
    pub fn result_event(&self, span: SpanId) -> Result<Option<Event>> {
        let details = self.trace.span(span)?;
        if details.kind == SpanKind::Task {
            let within = details.start..details.end.unwrap_or(self.trace.end());
            let returned = self.last_event(EventKind::NodeReturn, within.clone(), |e| e.span == span)?;
            let after = returned.as_ref().map_or(within.end, |event| event.position)..within.end;
            let edited = self.last_event(EventKind::Edit, after, |e| e.span == span && e.field("output").is_some())?;
            let returned = edited.or(returned);
            if returned.is_some() {
                return Ok(returned);
            }
        }
        Ok(self.end_event(span)?.filter(|event| event.field("output").is_some()))
    }

    /// A run's last checkpoint before a position.
    pub fn checkpoint_before(&self, run: SpanId, position: Position) -> Result<Option<Event>> {
        let within = self.trace.span(run)?.start..position;
        self.last_event(EventKind::Checkpoint, within, |event| event.span == run)
    }

    /// The name of the task that a span is in.
    pub fn node(&self, span: SpanId) -> Result<Option<String>> {
        let Some(task) = self.strands.task(span) else { return Ok(None) };
        Ok(Some(self.trace.span(task)?.name.clone()))
    }
}

impl View<'_> {
    pub(super) fn graph_name(&self, heap: &Heap<'_>, name: &str) -> Result<Option<Datum>> {
        let timeline = self.timeline;
        let value = match name {
            "$state" => {
                let checkpoint = self.checkpoint()?;
                if !unread_keys(heap, &checkpoint)?.is_empty() {
                    heap.note(Doubt::Opaque);
                }
                field(heap, &checkpoint, "state", self.position)?
            }
            "$input" => self.first_field(heap, timeline.start_event(self.task()?)?, &["input"])?,
            "$output" => Some(self.result(heap, self.task()?)?),
            "$node" => Some(timeline.node(self.entry.span())?.map_or(Datum::None, |n| Datum::str(&n))),
            "$step" => self.step(heap)?,
            "$args" => self.arguments(heap)?,
            "$result" => Some(self.result(heap, self.call()?)?),
            "$error" => Some(self.error(heap)?),
            "$store" => Some(self.store_as_dict(heap)?),
            "$event" => {
                let event = self.event()?;
                let entries =
                    event.fields.iter().map(|(name, value)| Ok((Datum::str(name), heap.load(value, self.position)?)));
                Some(Datum::dict(entries.collect::<Result<_>>()?))
            }
            _ => return Ok(None),
        };
        value
            .map(Some)
            .ok_or_else(|| Error::NotFound(format!("`{name}` was not recorded here; `info` lists the trace's gaps")))
    }

    /// The innermost run's latest checkpoint; outside any run, the latest of an outermost run.
    pub fn checkpoint(&self) -> Result<Event> {
        let (timeline, until) = (self.timeline, self.position + 1);
        let checkpoint = match timeline.strands.run(self.entry.span()) {
            Some(run) => timeline.checkpoint_before(run, until)?,
            None => {
                timeline.last_event(EventKind::Checkpoint, 0..until, |event| timeline.strands.depth(event.span) == 0)?
            }
        };
        checkpoint.ok_or_else(|| {
            let runs = timeline.trace.spans().iter().any(|span| span.kind == SpanKind::Run);
            Error::NotFound(match runs {
                true => "there is no graph state yet; `next-node` goes to the next node".into(),
                false => "there is no graph state, as no graph ran; try `locals`".into(),
            })
        })
    }

    /// The event at this position.
    pub fn event(&self) -> Result<Event> {
        self.timeline
            .trace
            .event(self.position)?
            .ok_or_else(|| Error::NotFound("there is no event here; `goto` a position that `adb events` lists".into()))
    }

    /// The current task.
    pub fn task(&self) -> Result<SpanId> {
        self.timeline
            .strands
            .task(self.entry.span())
            .ok_or_else(|| Error::NotFound("no task is running here; use `next-node`, or `tasks` and `task N`".into()))
    }

    fn call(&self) -> Result<SpanId> {
        self.timeline
            .strands
            .call(self.entry.span())
            .ok_or_else(|| Error::NotFound("no tool or model call is running here; `tools` lists tool calls".into()))
    }

    /// A tool that is called with a bare text gets it as its first argument.
    fn arguments(&self, heap: &Heap<'_>) -> Result<Option<Datum>> {
        let Some(start) = self.timeline.start_event(self.call()?)? else { return Ok(None) };
        let parameter = field(heap, &start, "parameter", 0)?;
        let given = self.first_field(heap, Some(start), &["args", "messages", "prompts", "query"])?;
        Ok(match (parameter, given) {
            (Some(parameter), Some(text)) => Some(Datum::dict(vec![(parameter, text)])),
            (_, given) => given,
        })
    }

    fn step(&self, heap: &Heap<'_>) -> Result<Option<Datum>> {
        if let Some(task) = self.timeline.strands.task(self.entry.span())
            && let Some(step) = self.timeline.trace.span(task)?.step
        {
            return Ok(Some(Datum::int(step)));
        }
        field(heap, &self.checkpoint()?, "step", self.position)
    }

    fn result(&self, heap: &Heap<'_>, span: SpanId) -> Result<Datum> {
        let result = self.first_field(heap, self.timeline.result_event(span)?, &["output"])?;
        let span = self.timeline.trace.span(span)?;
        result.ok_or_else(|| {
            let ending = match (span.outcome, span.end) {
                (Some(outcome), Some(end)) => {
                    format!("its outcome is `{}`; `goto {end}` shows it", <&str>::from(outcome))
                }
                _ if self.timeline.is_growing => "the program has not got that far".into(),
                _ => "the trace ends before it does".into(),
            };
            Error::NotFound(format!("{} has no result: {ending}", span.name))
        })
    }

    fn error(&self, heap: &Heap<'_>) -> Result<Datum> {
        let (timeline, trace) = (self.timeline, &self.timeline.trace);
        if let Some(Step { kind: StepKind::Raise | StepKind::Unwind, place: Some(place), .. }) =
            trace.step(self.position)?
        {
            return Ok(heap.load(trace.frame(place.frame, self.position)?.result(), self.position)?);
        }
        let spans = [timeline.strands.call(self.entry.span()), timeline.strands.task(self.entry.span())];
        let end = spans.into_iter().max().flatten().map(|span| timeline.end_event(span)).transpose()?.flatten();
        let event =
            [trace.event(self.position)?, end].into_iter().flatten().find(|event| event.field("error").is_some());
        self.first_field(heap, event, &["error"])?.ok_or_else(|| {
            Error::NotFound("nothing is raised here; `break exception` and `continue` go to a raise".into())
        })
    }

    fn first_field(&self, heap: &Heap<'_>, event: Option<Event>, names: &[&str]) -> Result<Option<Datum>> {
        let Some(event) = event else { return Ok(None) };
        names.iter().find_map(|name| field(heap, &event, name, self.position).transpose()).transpose()
    }
}
