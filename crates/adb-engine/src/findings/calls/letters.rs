//! Reading each message once, however many prompts hold it.

use std::rc::Rc;

use adb_expr::{Datum, Heap};
use adb_trace::{ObjectId, SpanId};
use rustc_hash::FxHashMap;

use crate::conversation::{Envelope, Speaker};
use crate::shown::text_of;
use crate::{Result, Session, routes};

/// With a checkpointer every run has copies of its own, so the old ones are dropped now and then.
const KEPT: usize = 100_000;

/// What it costs to look a message up and pair it with another.
const MESSAGE_WORK: usize = 32;

/// A message as it was when it was first met.
pub struct Letter {
    pub envelope: Envelope,
    /// The ids of the tool calls that it answers.
    pub answers: Vec<String>,
}

pub struct Letters<'s> {
    session: &'s Session,
    known: FxHashMap<ObjectId, Rc<Letter>>,
}

impl<'s> Letters<'s> {
    pub fn new(session: &'s Session) -> Self {
        Self { session, known: FxHashMap::default() }
    }

    pub fn read(&mut self, message: &Datum) -> Result<Rc<Letter>> {
        self.session.timeline.trace.spend(MESSAGE_WORK)?;
        match message.identity().and_then(|id| self.known.get(&id)) {
            Some(letter) => Ok(letter.clone()),
            None => self.read_again(&self.session.heap(), message),
        }
    }

    pub fn read_all(&mut self, messages: &[Datum]) -> Result<Vec<Rc<Letter>>> {
        messages.iter().map(|message| self.read(message)).collect()
    }

    /// Reads a message that a finding will rest on, since it may have been changed in place.
    pub fn read_again(&mut self, heap: &Heap<'_>, message: &Datum) -> Result<Rc<Letter>> {
        self.session.timeline.check_interrupt()?;
        let envelope = Envelope::read(heap, message)?;
        let letter = Rc::new(Letter { answers: answers(heap, &envelope)?, envelope });
        if self.known.len() == KEPT {
            self.known.clear();
        }
        self.known.extend(message.identity().map(|id| (id, letter.clone())));
        Ok(letter)
    }

    /// The index of the last message from a human, which is not one that only carries a tool's result.
    pub fn latest_human(&mut self, messages: &[Datum]) -> Result<Option<usize>> {
        for (index, message) in messages.iter().enumerate().rev() {
            let letter = self.read(message)?;
            if letter.envelope.speaker() == Some(Speaker::Human) && letter.answers.is_empty() {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }
}

fn answers(heap: &Heap<'_>, envelope: &Envelope) -> Result<Vec<String>> {
    let mut ids = Vec::from_iter(envelope.tool_call_id.clone());
    // Anthropic's API has results as blocks of a human message.
    if envelope.speaker() == Some(Speaker::Human)
        && let Some(content) = envelope.content(heap)?
    {
        for block in heap.items(&content)?.unwrap_or_default() {
            ids.extend(text_of(heap, &block, "tool_use_id")?);
        }
    }
    Ok(ids)
}

/// The messages that a task wrote, to any key.
pub fn written_by(session: &Session, heap: &Heap<'_>, task: SpanId) -> Result<Vec<Datum>> {
    let Some(end) = session.timeline.end_event(task)? else { return Ok(Vec::new()) };
    let mut messages = Vec::new();
    for (_, value) in routes::writes(heap, &end)? {
        let items = heap.items(&value)?.unwrap_or_else(|| vec![value]);
        if items.last().map(|last| is_message(heap, last)).transpose()? == Some(true) {
            messages.extend(items);
        }
    }
    Ok(messages)
}

/// The tool message with which a task answered a call.
pub fn answer_by(session: &Session, heap: &Heap<'_>, task: SpanId, id: &str) -> Result<Option<Envelope>> {
    // A node that returns the whole history has put its own messages last.
    const SEARCHED: usize = 100;
    for message in written_by(session, heap, task)?.iter().rev().take(SEARCHED) {
        if text_of(heap, message, "tool_call_id")?.as_deref() == Some(id) {
            return Envelope::read(heap, message).map(Some);
        }
    }
    Ok(None)
}

pub fn is_message(heap: &Heap<'_>, value: &Datum) -> Result<bool> {
    Ok(heap.is_instance(value, "BaseMessage")? || Envelope::read(heap, value)?.speaker().is_some())
}
