//! What one model call was given, and what it gave.

use adb_expr::{Datum, Heap};
use adb_trace::{Event, SpanId, SpanKind};

use crate::scope::field;
use crate::shown::{part, text_of};
use crate::timeline::Timeline;
use crate::{Result, Tokens};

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
        self.ending(heap, "output")
    }

    /// The reply, and then any others that were asked for, as with `n=3`.
    pub fn replies(&self, heap: &Heap<'_>) -> Result<Vec<Datum>> {
        let mut replies = Vec::from_iter(self.reply(heap)?);
        for other in self.generations(heap)?.iter().skip(1) {
            replies.extend(part(heap, other, "message")?.or(part(heap, other, "text")?));
        }
        Ok(replies)
    }

    /// Why the model stopped, in its provider's word.
    pub fn finish_reason(&self, heap: &Heap<'_>) -> Result<Option<String>> {
        let generation = self.generations(heap)?.into_iter().next();
        for (owner, name) in [(self.reply(heap)?, "response_metadata"), (generation, "generation_info")] {
            if let Some(details) = part(heap, &owner.unwrap_or(Datum::None), name)?
                && let Some(reason) =
                    text_of(heap, &details, "finish_reason")?.or(text_of(heap, &details, "stop_reason")?)
            {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }

    /// What it reported of its tokens: in LangChain's terms, or else in its provider's.
    pub fn usage(&self, heap: &Heap<'_>) -> Result<Option<Datum>> {
        self.ending(heap, "usage")
    }

    /// Adds this call to a tally.
    pub fn count(&self, heap: &Heap<'_>, tokens: &mut Tokens) -> Result<()> {
        let usage = self.usage(heap)?.unwrap_or(Datum::None);
        let number = |name, other| -> Result<Option<u64>> {
            let value = part(heap, &usage, name)?.or(part(heap, &usage, other)?);
            Ok(value.and_then(|value| heap.as_int(&value)?.try_into().ok()))
        };
        tokens.calls += 1;
        if let Some(input) = number("input_tokens", "prompt_tokens")?
            && let Some(output) = number("output_tokens", "completion_tokens")?
        {
            tokens.reported += 1;
            tokens.input = tokens.input.saturating_add(input);
            tokens.output = tokens.output.saturating_add(output);
        }
        Ok(())
    }

    fn generations(&self, heap: &Heap<'_>) -> Result<Vec<Datum>> {
        let result = self.ending(heap, "result")?.unwrap_or(Datum::None);
        let by_prompt = heap.items(&part(heap, &result, "generations")?.unwrap_or(Datum::None))?.unwrap_or_default();
        Ok(by_prompt.first().map(|first| heap.items(first)).transpose()?.flatten().unwrap_or_default())
    }

    fn ending(&self, heap: &Heap<'_>, name: &str) -> Result<Option<Datum>> {
        self.end.as_ref().map_or(Ok(None), |end| field(heap, end, name, 0))
    }
}
