//! Passing over the hits whose condition does not hold, without a word to the debugger.
//!
//! The evaluator is the debugger's own, on the shadows that the trace is written from, so none of the program's code
//! runs. Wherever the answer could differ from the debugger's, there is none, and the program halts to ask.

use adb_expr::{Datum, Error, Expr, Scope};
use adb_trace::{EventKind, SpanId, SpanKind};

use super::Recorder;
use super::frames::Running;
use super::screening::Sighting;
use super::spans::OpenSpan;
use crate::cpython::{Obj, Owned};
use crate::heap::{Present, Slot};

/// How many objects are brought up to date for one evaluation.
const CHECKS: usize = 16;

impl Recorder {
    /// Whether a condition holds at the next step. One that fails does not.
    pub(super) fn holds(&mut self, condition: &Expr, sighting: Sighting<'_>) -> Option<bool> {
        let has_frame = !matches!(sighting, Sighting::Event { has_place: false, .. });
        let (graph_names, python_names): (Vec<_>, Vec<_>) =
            condition.names().into_iter().partition(|it| it.starts_with('$'));
        (has_frame || python_names.is_empty()).then_some(())?;
        let objects = graph_names.iter().map(|name| self.graph_value(name, sighting)).collect::<Option<Vec<_>>>()?;
        let slots = Vec::from_iter(objects.iter().map(|object| self.heap.capture(Some(object), &Slot::Empty)));
        let given = Vec::from_iter(graph_names.into_iter().zip(slots));
        let mut verdict = None;
        for _ in 0..CHECKS {
            let present = Present::of(&self.heap);
            let frame = self.threads.current.stack.last().filter(|_| has_frame);
            verdict = self.verdict(condition, &Names { present: &present, frame, given: &given });
            let Some(stale) = present.stale() else { break };
            self.heap.check_or_suspect(stale);
            verdict = None;
        }
        given.into_iter().for_each(|(_, slot)| self.heap.let_go(slot));
        verdict
    }

    fn verdict(&self, condition: &Expr, names: &Names<'_>) -> Option<bool> {
        let heap = adb_expr::Heap::new(names.present);
        let outcome = condition.evaluate(&heap, names).and_then(|value| heap.truth(&value));
        // The debugger also finds the variables of the functions around this one.
        let is_outer = |name: &str| {
            let frames = self.threads.each().flat_map(|thread| &thread.stack);
            frames.filter(|it| names.frame.is_none_or(|own| own.id != it.id)).any(|it| it.index_of(name).is_some())
        };
        match outcome {
            _ if heap.doubt().is_some() => None,
            Ok(truth) => Some(truth),
            Err(Error::Name(name)) if names.frame.is_none() || is_outer(&name) => None,
            Err(error) => error.is_python().then_some(false),
        }
    }

    /// Keeps what later conditions may ask for.
    pub(super) fn keep_fields(&mut self, sighting: Sighting<'_>) {
        use EventKind::*;
        if let Sighting::Event { kind: kind @ (NodeStart | ToolStart | LlmStart | Checkpoint), span, fields, .. } =
            sighting
            && let Some(fields) = fields.filter(|_| self.net.reads_the_graph)
        {
            self.heap.release_later(self.kept.insert((span, kind), fields.owned()));
        }
    }

    /// Forgets that, for one span or for all.
    pub(super) fn forget_fields(&mut self, span: Option<SpanId>) {
        let is_meant = |other: SpanId| span.is_none_or(|span| span == other);
        self.heap.release_later(self.kept.extract_if(|key, _| is_meant(key.0)).map(|(_, fields)| fields));
        self.net.states.retain(|key, _| !is_meant(key.0));
    }

    fn graph_value(&self, name: &str, sighting: Sighting<'_>) -> Option<Owned> {
        let innermost = match sighting {
            Sighting::Event { span, .. } => span,
            _ => self.threads.current.stack.last()?.home.span,
        };
        let nearest = |kinds: &[SpanKind]| -> Option<(SpanId, &OpenSpan)> {
            let lineage = std::iter::successors(Some(innermost), |id| self.spans.open.get(id)?.span.parent);
            lineage.map_while(|id| Some((id, self.spans.open.get(&id)?))).find(|(_, it)| kinds.contains(&it.span.kind))
        };
        let task = nearest(&[SpanKind::Task, SpanKind::Run]).filter(|(_, open)| open.span.kind == SpanKind::Task);
        let kept = |span, kind| self.kept.get(&(span, kind))?.as_dict();
        match name {
            "$node" => Owned::text(task?.1.span.name.as_bytes()),
            "$step" => Owned::int(task?.1.span.step?),
            "$input" => kept(task?.0, EventKind::NodeStart)?.find("input").map(Obj::owned),
            "$output" if matches!(sighting, Sighting::Event { kind: EventKind::NodeReturn, .. }) => {
                sighting.field("output").map(Obj::owned)
            }
            "$error" => sighting.field("error").map(Obj::owned),
            "$state" => {
                let checkpoint = kept(nearest(&[SpanKind::Run])?.0, EventKind::Checkpoint)?;
                checkpoint.find("state").filter(|_| checkpoint.find("unread").is_none()).map(Obj::owned)
            }
            "$args" => {
                let (call, open) = nearest(&[SpanKind::Tool, SpanKind::Model, SpanKind::Retriever])?;
                let start =
                    kept(call, EventKind::starting(open.span.kind)?).filter(|it| it.find("parameter").is_none())?;
                start.find("args").or(start.find("messages")).map(Obj::owned)
            }
            _ => None,
        }
    }
}

impl Running {
    pub(super) fn index_of(&self, name: &str) -> Option<usize> {
        self.code.variables.names.iter().position(|known| known.to_text().is_some_and(|known| known == name))
    }
}

struct Names<'a> {
    present: &'a Present<'a>,
    frame: Option<&'a Running>,
    given: &'a [(&'a str, Slot)],
}

impl Scope for Names<'_> {
    fn look_up(&self, heap: &adb_expr::Heap<'_>, name: &str) -> adb_expr::Result<Option<Datum>> {
        let load = |slot| heap.load(&self.present.value(slot), 0);
        if let Some((_, slot)) = self.given.iter().find(|(given, _)| *given == name) {
            return load(slot).map(Some);
        }
        let Some(frame) = self.frame else { return Ok(None) };
        if let Some(index) = frame.index_of(name) {
            let slot = &frame.variables[index];
            return match frame.code.variables.cells.contains(&(index as u32)) {
                true => heap.load(&self.present.content_of_cell(slot)?, 0).map(Some),
                false => load(slot).map(Some),
            };
        }
        for namespace in [&frame.namespace, &frame.globals].into_iter().filter(|slot| slot.handle().is_some()) {
            if let Some(value) = heap.get(&load(namespace)?, name)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }
}
