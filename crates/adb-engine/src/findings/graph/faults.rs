//! The exceptions that ended tasks and runs, each once, however many it ended.

use adb_expr::{Datum, Heap};
use adb_trace::{ObjectId, Outcome, Position, SpanId, SpanKind, Value};
use rustc_hash::FxHashMap;

use super::case::{Case, cut, listed};
use crate::routes::Turn;
use crate::shown::{part, text_of};
use crate::{Result, Session};

pub struct Fault {
    /// The first task or run that it ended.
    pub origin: SpanId,
    /// The last one.
    pub outermost: SpanId,
    /// The run that `origin` is, or is in.
    pub run: SpanId,
    /// The end of `origin`.
    pub position: Position,
    pub exception: ObjectId,
}

/// One of the things that a pydantic `ValidationError` lists.
pub struct Complaint {
    /// The field, or none if it is about the whole model.
    pub field: Option<String>,
    /// The field and the way to the part of it that was refused.
    pub path: String,
    pub reason: String,
    /// What was refused; none if the field had no value.
    pub value: Option<Datum>,
}

pub fn faults(session: &Session) -> Result<Vec<Fault>> {
    let timeline = &session.timeline;
    let spans = (0..).map(SpanId).zip(timeline.trace.spans());
    let spans = spans.filter(|(_, span)| matches!(span.kind, SpanKind::Run | SpanKind::Task));
    let mut failed = Vec::from_iter(spans.filter(|(_, span)| span.outcome == Some(Outcome::Failed)));
    failed.sort_by_key(|(_, span)| span.end);

    let (mut faults, mut latest) = (Vec::<Fault>::new(), FxHashMap::<ObjectId, usize>::default());
    for (id, span) in failed {
        timeline.check_interrupt()?;
        let Some((event, run)) = timeline.end_event(id)?.zip(timeline.strands.run(id)) else { continue };
        let Some(&Value::Object(exception)) = event.field("error") else { continue };
        // A program may raise one object again and again.
        match latest.get(&exception).and_then(|&index| faults.get_mut(index)) {
            Some(inner) if inner.position > span.start && inner.outermost > id => inner.outermost = id,
            _ => {
                latest.insert(exception, faults.len());
                faults.push(Fault { origin: id, outermost: id, run, position: event.position, exception });
            }
        }
    }
    Ok(faults)
}

impl Fault {
    pub fn error(&self) -> Datum {
        Datum::object(self.exception, self.position)
    }
}

/// The first line of an exception's only argument, if that is a text.
pub fn headline(heap: &Heap<'_>, error: &Datum) -> Result<Option<String>> {
    let arguments = part(heap, error, "args")?.map(|arguments| heap.items(&arguments)).transpose()?.flatten();
    let Some([only]) = arguments.as_deref() else { return Ok(None) };
    Ok(heap.as_text(only)?.map(|text| text.trim_start().lines().next().unwrap_or_default().into()))
}

/// A long text up to the end of its first sentence. LangGraph's errors go on to say what the fix says.
fn without_advice(text: &str) -> &str {
    text.split_once(". ").map(|(first, _)| first).filter(|_| cut(text) != text).unwrap_or(text)
}

pub fn complaints(heap: &Heap<'_>, error: &Datum) -> Result<Vec<Complaint>> {
    let items = |whole, name| -> Result<Vec<Datum>> {
        Ok(part(heap, whole, name)?.map(|list| heap.items(&list)).transpose()?.flatten().unwrap_or_default())
    };
    let errors = if heap.is_instance(error, "ValidationError")? { items(error, "errors")? } else { Vec::new() };
    let mut complaints = Vec::new();
    for details in &errors {
        let Some(reason) = text_of(heap, details, "msg")? else { continue };
        let (mut field, mut path) = (None, String::new());
        for step in items(details, "loc")? {
            let text = heap.str(&step)?;
            path += &match step {
                _ if field.is_none() => field.insert(text).clone(),
                Datum::Int(_) => format!("[{text}]"),
                _ => format!(".{text}"),
            };
        }
        let is_missing = text_of(heap, details, "type")?.is_some_and(|kind| kind == "missing");
        complaints.push(Complaint { field, path, reason, value: heap.get(details, "input")?.filter(|_| !is_missing) });
    }
    Ok(complaints)
}

impl<'a> Case<'a> {
    /// An exception's type and the gist of what it says.
    pub fn exception(&self, error: &Datum) -> Result<String> {
        let complaints = complaints(&self.heap, error)?;
        let gist = match headline(&self.heap, error)? {
            Some(headline) => self.heap.repr(&Datum::str(&cut(without_advice(&headline))))?,
            None if complaints.is_empty() => return self.show(error),
            None => {
                listed(&complaints, |it| Ok(format!("{}: {}", it.path, it.reason).trim_start_matches(": ").into()))?
            }
        };
        Ok(format!("{}({gist})", self.heap.type_name(error)?))
    }

    /// The turns whose writes were being taken up when an exception was raised.
    pub fn last_step(&self, fault: &Fault) -> Result<Vec<&'a Turn>> {
        if let Some(turn) = self.routes.of_task(fault.origin) {
            return Ok(vec![turn]);
        }
        let mut history = self.history(fault.run).peekable();
        let step = history.peek().map(|turn| turn.step);
        // A step that was interrupted has turns in several runs.
        let mut turns = Vec::from_iter(history.take_while(|turn| Some(turn.step) == step));
        self.spend(size_of_val(&turns[..]))?;
        turns.retain(|turn| turn.written_at.is_some());
        // The order in which parallel tasks began is chance.
        turns.sort_by_cached_key(|turn| (&turn.node, self.name(turn).map(|name| (name.len(), name)).ok()));
        Ok(turns)
    }
}
