//! A debugger's chat with a graph: what the user typed, and what models and tools did about it.

use std::ops::Range;

use adb_expr::{Datum, Heap};
use adb_trace::{Event, EventKind, Outcome, Position, Span, SpanId, SpanKind};

use crate::commands::streamed_text;
use crate::conversation::{Envelope, Speaker, messages_in};
use crate::digest::digest;
use crate::scope::field;
use crate::{ChatEntry, ChatKind, Result, Session};

/// How much is shown of a value that is no message.
const GLIMPSE: usize = 400;
const RESULT: usize = 4000;

enum Item {
    Call(SpanId),
    Remark(Event),
}

impl Session {
    /// Whether the trace has a chat.
    pub fn has_chat(&self) -> bool {
        let mut events = self.timeline.trace.chunks(self.timeline.whole()).flat_map(|chunk| &chunk.summary().events);
        events.any(|&(kind, _)| kind == EventKind::Chat)
    }

    /// Its last entries up to the cursor, at most so many.
    pub fn chat(&self, most: usize) -> Result<Vec<ChatEntry>> {
        self.begin_query()?;
        self.chat_within(0..self.cursor.position + 1, most)
    }

    /// Those that begin or end within some positions, each as it is at the last of them.
    pub(crate) fn chat_within(&self, within: Range<Position>, most: usize) -> Result<Vec<ChatEntry>> {
        if !self.has_chat() {
            return Ok(Vec::new());
        }
        let said = self.timeline.events(within.clone(), |kind| kind == EventKind::Chat).collect::<Result<Vec<_>>>()?;
        let is_shown = |span: &Span| {
            matches!(span.kind, SpanKind::Model | SpanKind::Tool)
                && span.start < within.end
                && span.end.unwrap_or(span.start) >= within.start
        };
        let calls = (0..).map(SpanId).zip(self.timeline.trace.spans()).filter(|(_, span)| is_shown(span));
        let mut items = Vec::from_iter(calls.map(|(id, span)| (span.start, Item::Call(id))));
        items.extend(said.into_iter().map(|event| (event.position, Item::Remark(event))));
        items.sort_by_key(|&(position, _)| position);

        let mut entries = Vec::<ChatEntry>::new();
        for (_, item) in &items[items.len().saturating_sub(most)..] {
            let entry = match item {
                &Item::Call(call) => self.call_in_chat(call, within.end - 1)?,
                Item::Remark(event) => self.remark(event)?,
            };
            let repeats =
                entry.kind == ChatKind::Result && entries.last().is_some_and(|last| last.text.trim_end() == entry.text);
            let asks_only_for_tools = entry.kind == ChatKind::Model && entry.text.is_empty() && !entry.is_open;
            entries.extend((!repeats && !asks_only_for_tools).then_some(entry));
        }
        Ok(entries)
    }

    fn remark(&self, event: &Event) -> Result<ChatEntry> {
        let (heap, kind) = (self.heap(), event.name.parse().unwrap_or(ChatKind::Notice));
        let mut parts = Vec::new();
        for name in ["error", "value", "text"] {
            let Some(value) = field(&heap, event, name, 0)? else { continue };
            let reply = if kind == ChatKind::Result { last_reply(&heap, &value)? } else { None };
            parts.push(reply.map_or_else(|| as_text(&heap, &value, RESULT), Ok)?);
        }
        let text = parts.join("\n").trim_end().into();
        Ok(ChatEntry {
            position: event.position,
            kind,
            name: None,
            text,
            is_open: false,
            certainty: heap.doubt().into(),
        })
    }

    fn call_in_chat(&self, call: SpanId, now: Position) -> Result<ChatEntry> {
        let (timeline, heap, span) = (&self.timeline, self.heap(), self.timeline.trace.span(call)?);
        let read = |event: Option<&Event>, name| event.map_or(Ok(None), |event| field(&heap, event, name, 0));
        let end = timeline.end_event(call)?.filter(|end| end.position <= now);
        let (kind, name, length) = match read(timeline.start_event(call)?.as_ref(), "args")? {
            Some(args) => (ChatKind::Tool, Some(format!("{} {}", span.name, digest(&heap, &args, GLIMPSE)?)), GLIMPSE),
            None => (ChatKind::Model, timeline.node(call)?, usize::MAX),
        };
        let mut text = match (read(end.as_ref(), "output")?, read(end.as_ref(), "error")?) {
            (Some(output), _) if Speaker::of_message(&heap, &output)?.is_some() => {
                Envelope::read(&heap, &output)?.text(&heap)?
            }
            (None, Some(_)) if span.outcome == Some(Outcome::Interrupted) => "interrupted".into(),
            (Some(value), _) | (_, Some(value)) => as_text(&heap, &value, GLIMPSE)?,
            (None, None) => streamed_text(self, &heap, call, now)?,
        };
        if let Some((cut, _)) = text.char_indices().nth(length) {
            text.replace_range(cut.., "…");
        }
        Ok(ChatEntry { position: span.start, kind, name, text, is_open: end.is_none(), certainty: heap.doubt().into() })
    }
}

fn as_text(heap: &Heap<'_>, value: &Datum, length: usize) -> Result<String> {
    heap.as_text(value)?.map_or_else(|| digest(heap, value, length), Ok)
}

/// The text of a state's last message, if that is a model's.
fn last_reply(heap: &Heap<'_>, state: &Datum) -> Result<Option<String>> {
    let Some(last) = messages_in(heap, state)?.unwrap_or_default().pop() else { return Ok(None) };
    let last = Envelope::read(heap, &last)?;
    (last.speaker() == Some(Speaker::Ai)).then(|| last.text(heap)).transpose()
}
