//! The conversation in the state.

use adb_expr::Datum;
use adb_trace::SpanId;

use super::Effort;
use super::authors::{Authorship, Search};
use crate::changes::state_expression;
use crate::commands::messages_in_the_state;
use crate::conversation::{Envelope, Speaker};
use crate::{Certainty, Message, Result, Session};

/// The messages that the state holds at the cursor.
pub struct Conversation {
    /// The expression that gives them.
    pub source: String,
    /// The doubt about the list itself.
    pub certainty: Certainty,
    pub(super) messages: Vec<Datum>,
    /// The index of each message with which the user begins a turn.
    turns: Vec<usize>,
    pub(super) run: SpanId,
    key: String,
}

/// One message of a conversation.
pub struct Said {
    /// The message.
    pub message: Message,
    /// The number of the user's turn that it begins, from 1.
    pub turn: Option<usize>,
    /// Who put it into the state.
    pub author: Authorship,
}

impl Conversation {
    /// How many messages it has.
    pub fn count(&self) -> usize {
        self.messages.len()
    }

    /// One of them.
    pub fn said(&self, session: &Session, index: usize, effort: Effort) -> Result<Said> {
        session.begin_query()?;
        let (heap, message) = (session.heap(), &self.messages[index]);
        Ok(Said {
            message: Envelope::read(&heap, message)?.show(&heap)?,
            turn: self.turns.binary_search(&index).ok().map(|turn| turn + 1),
            author: self.author(session, index, effort)?,
        })
    }

    pub(super) fn author(&self, session: &Session, index: usize, effort: Effort) -> Result<Authorship> {
        Search { session, key: &self.key, effort, lists_read: 0 }.author(self.run, &self.messages[index], index)
    }
}

impl Session {
    /// The state's `messages`, or else its first key that holds some.
    pub fn conversation(&self) -> Result<Conversation> {
        self.begin_query()?;
        let heap = self.heap();
        let (key, messages) = messages_in_the_state(self, &heap)?;
        let (mut turns, mut follows_a_human) = (Vec::new(), false);
        for (index, message) in messages.iter().enumerate() {
            let is_human = self.is_human(message)?;
            turns.extend((is_human && !follows_a_human).then_some(index));
            follows_a_human = is_human;
        }
        Ok(Conversation {
            source: state_expression(&heap, &key)?,
            certainty: heap.doubt().into(),
            messages,
            turns,
            run: self.view().checkpoint()?.span,
            key,
        })
    }

    /// A message object keeps its role, but a dict's can be set.
    fn is_human(&self, message: &Datum) -> Result<bool> {
        let (heap, known) = (self.heap(), &self.browsed.is_human);
        if let Some(is_human) = message.identity().and_then(|id| known.get(&id)) {
            return Ok(is_human);
        }
        // A checkpointer copies every message for each run, so the class is asked first: that is one object to read.
        for (class, is_human) in [("HumanMessage", true), ("AIMessage", false), ("ToolMessage", false)] {
            if let Some(id) = message.identity()
                && heap.is_instance(message, class)?
            {
                return known.get_or(id, || Ok(is_human));
            }
        }
        Ok(Speaker::of_message(&heap, message)? == Some(Speaker::Human))
    }
}
