//! What the latest model call received and, once it has, returned.

use adb_expr::Datum;
use adb_trace::{Position, SpanId};

use super::{Standing, once};
use crate::commands::{bound_tools, lineage, model_parameters, streamed, whole_message};
use crate::conversation::{Alignment, Wording};
use crate::{Certainty, Change, Error, Failure, Message, Result, Session, Setting, Shown};

/// One call of a model.
pub struct PromptView {
    /// Its number, for `prompt N`.
    pub number: usize,
    /// How many calls the trace has.
    pub of: usize,
    /// The model's name.
    pub model: String,
    /// The task that made it.
    pub node: Option<String>,
    /// Where it starts.
    pub position: Position,
    /// Where it stands.
    pub standing: Standing,
    /// Its parameters.
    pub parameters: Vec<Setting>,
    /// The tools that were bound.
    pub tools: Vec<Setting>,
    /// The number of the same model's previous call in the same node.
    pub previous: Option<usize>,
    /// What it has streamed, if it has given no reply.
    pub streamed: Option<Shown>,
    /// What it raised.
    pub error: Option<Failure>,
    /// The doubt about the lists themselves.
    pub certainty: Certainty,
    /// Each message with its index in its own list, and its earlier version.
    pub(super) entries: Vec<(Part, usize, Datum, Option<Datum>)>,
}

/// The parts of a call that have messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// What the previous call received and this one does not.
    Dropped,
    /// What it received.
    Received,
    /// What it returned.
    Reply,
}

/// One message of a call.
pub struct PromptEntry {
    /// Where it belongs.
    pub part: Part,
    /// Its index in its prompt, or among the replies.
    pub index: usize,
    /// How it differs from the previous call.
    pub change: Option<Change>,
    /// All of it.
    pub message: Message,
}

impl PromptView {
    /// How many messages it has in all its parts.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// How many of them are in one part.
    pub fn count_in(&self, part: Part) -> usize {
        self.entries.iter().filter(|entry| entry.0 == part).count()
    }

    /// One of them.
    pub fn entry(&self, session: &Session, index: usize) -> Result<PromptEntry> {
        session.begin_query()?;
        let &(part, index, ref message, ref before) = &self.entries[index];
        let read = |message| whole_message(session, &session.heap(), message);
        let message = read(message)?;
        let change = match (part, before.as_ref().map(read).transpose()?) {
            (Part::Dropped, _) => Some(Change::Removed),
            (Part::Received, None) => self.previous.and(Some(Change::Added)),
            (_, before) => before
                .filter(|it| Wording::from(it.clone()) != Wording::from(message.clone()))
                .and(Some(Change::Changed)),
        };
        Ok(PromptEntry { part, index, change, message })
    }
}

impl Session {
    /// The model call that the cursor is in, or else the current task's latest, or else the latest of all.
    pub fn latest_prompt(&self) -> Result<PromptView> {
        self.begin_query()?;
        let (timeline, position, heap) = (&self.timeline, self.cursor.position, &self.heap());
        let turns = once(&self.browsed.turns, || timeline.turns())?;
        let start = |call| timeline.trace.span(call).map_or(0, |span| span.start);
        let begun = &turns[..turns.partition_point(|turn| start(turn.call) <= position)];
        let (lineage, task) = (lineage(self), timeline.strands.task(self.cursor.entry.span()));
        let index = (begun.iter().rposition(|turn| lineage.contains(&turn.call)))
            .or_else(|| begun.iter().rposition(|turn| task.is_some() && timeline.strands.task(turn.call) == task))
            .or(begun.len().checked_sub(1));
        let index = index.ok_or_else(|| match turns.first() {
            Some(first) => {
                Error::NotFound(format!("no model has been called yet; the first call is at @{}", start(first.call)))
            }
            None => Error::NotFound("no model was called in this trace".into()),
        })?;
        let (turn, span) = (turns[index], timeline.trace.span(turns[index].call)?);
        let read = |call: SpanId| {
            timeline.model_call(call)?.ok_or_else(|| Error::NotFound("the start of this call was not recorded".into()))
        };
        let mut call = read(turn.call)?;
        call.end.take_if(|end| end.position > position);

        let (messages, replies) = (call.prompt(heap)?, call.replies(heap)?);
        let earlier = turn.previous.map(|previous| read(previous)?.prompt(heap)).transpose()?.unwrap_or_default();
        let Alignment { origins, dropped } = Alignment::of(timeline, heap, &earlier, &messages)?;
        let streamed = if replies.is_empty() { streamed(self, turn.call, position)? } else { None };
        let dropped = dropped.into_iter().map(|index| (Part::Dropped, index, earlier[index].clone(), None));
        let received = (messages.into_iter().zip(origins).enumerate())
            .map(|(index, (message, origin))| (Part::Received, index, message, origin.map(|it| earlier[it].clone())));
        let replies = replies.into_iter().enumerate().map(|(index, reply)| (Part::Reply, index, reply, None));
        Ok(PromptView {
            number: index + 1,
            of: turns.len(),
            model: span.name.clone(),
            node: timeline.node(turn.call)?,
            position: span.start,
            standing: Standing::of(span.start, span.end.zip(span.outcome), position),
            parameters: model_parameters(self, heap, &call)?,
            tools: bound_tools(self, heap, &call)?,
            previous: turn.previous.map(|previous| turns.partition_point(|turn| turn.call <= previous)),
            streamed,
            error: self.show_error(call.end.as_ref())?,
            certainty: heap.doubt().into(),
            entries: dropped.chain(received).chain(replies).collect(),
        })
    }
}
