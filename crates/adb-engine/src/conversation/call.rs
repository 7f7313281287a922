//! What one model call was given, and what it gave.

use adb_expr::{Datum, Heap};
use adb_trace::{Event, SpanId, SpanKind};

use crate::Result;
use crate::scope::field;
use crate::timeline::Timeline;

/// One call of a chat model or an LLM.
pub struct ModelCall {
    /// Its `llm_start`.
    pub start: Event,
    /// Its `llm_end` or `llm_error`, unless the trace ends first.
    pub end: Option<Event>,
}

impl Timeline {
    /// The model call that a span is, if it is one.
    pub fn model_call(&self, span: SpanId) -> Result<Option<ModelCall>> {
        if self.trace.span(span)?.kind != SpanKind::Model {
            return Ok(None);
        }
        let end = self.end_event(span)?;
        Ok(self.start_event(span)?.map(|start| ModelCall { start, end }))
    }
}

impl ModelCall {
    /// A chat model's messages or an LLM's texts, none of them read yet. Most are the very objects of
    /// the call before, which [`Datum::identity`] tells, although one may have been changed in place.
    pub fn prompt(&self, heap: &Heap<'_>) -> Result<Vec<Datum>> {
        let prompt = field(heap, &self.start, "messages", 0)?.or(field(heap, &self.start, "prompts", 0)?);
        Ok(prompt.map(|list| heap.items(&list)).transpose()?.flatten().unwrap_or_default())
    }

    /// A chat model's message or an LLM's text.
    pub fn reply(&self, heap: &Heap<'_>) -> Result<Option<Datum>> {
        self.end.as_ref().map_or(Ok(None), |end| field(heap, end, "output", 0))
    }
}
