//! Reading only a part of a prompt. The prompts of a long chat add up to far more than its trace.

use std::ops::Range;
use std::sync::Arc;

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::{Position, SpanId, Value};

use crate::{Result, Session};

/// A model call's messages or texts, none of them loaded yet.
#[derive(Default)]
pub struct Prompt {
    values: Arc<Vec<Value>>,
    position: Position,
    doubt: Option<Doubt>,
}

impl Prompt {
    /// It is empty for a span that is no model call.
    pub fn of(session: &Session, call: SpanId) -> Result<Self> {
        let trace = &session.timeline.trace;
        session.timeline.check_interrupt()?;
        let Some(start) = session.timeline.start_event(call)? else { return Ok(Self::default()) };
        let Some(&Value::Object(id)) = start.field("messages").or(start.field("prompts")) else {
            return Ok(Self::default());
        };
        let (list, position) = (trace.object(id, start.position)?, start.position);
        let doubt = (!trace.is_certain(id, list.class, position)?).then_some(Doubt::Interval);
        Ok(Self { values: list.values, position, doubt })
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn all(&self, heap: &Heap<'_>) -> Result<Vec<Datum>> {
        self.load(heap, 0..self.len())
    }

    pub fn first(&self, heap: &Heap<'_>) -> Result<Option<Datum>> {
        Ok(self.load(heap, 0..1)?.pop())
    }

    /// Its last few messages.
    pub fn tail(&self, heap: &Heap<'_>, count: usize) -> Result<Vec<Datum>> {
        self.load(heap, self.len().saturating_sub(count)..self.len())
    }

    /// What it adds to an earlier call's prompt, if it begins with the very same messages. The system message does
    /// not count, as it is often made afresh.
    pub fn added_to(&self, session: &Session, earlier: Option<SpanId>) -> Result<Option<Vec<Datum>>> {
        let Some(earlier) = earlier else { return Ok(None) };
        let (earlier, heap) = (Self::of(session, earlier)?, session.heap());
        let is_system = |prompt: &Self| -> Result<bool> {
            Ok(heap.is_instance(&prompt.first(&heap)?.unwrap_or(Datum::None), "SystemMessage")?)
        };
        let shared = usize::from(is_system(self)? && is_system(&earlier)?)..earlier.len();
        session.timeline.trace.spend(shared.len())?;
        let is_kept = self.values.get(shared.clone()) == earlier.values.get(shared);
        is_kept.then(|| self.load(&heap, earlier.len()..self.len())).transpose()
    }

    fn load(&self, heap: &Heap<'_>, range: Range<usize>) -> Result<Vec<Datum>> {
        self.doubt.into_iter().for_each(|doubt| heap.note(doubt));
        let values = self.values.get(range).unwrap_or_default();
        Ok(values.iter().map(|value| heap.load(value, self.position)).collect::<Result<_, _>>()?)
    }
}
