//! Conversations and prompts, as lists of messages that each stand in the pool once.

use adb_expr::{Datum, Doubt};
use adb_trace::{ObjectId, Position, SpanId};
use serde::Serialize;

use super::{Album, ByObject, Halt, Pool, Ref, Steady};
use crate::browse::{Authorship, Effort, Part, PromptView};
use crate::commands::whole_message;
use crate::{Change, Error, Message, Session, Setting, Shown, ToolCall};

/// A [`Message`] whose text is shared with the values that have it.
#[derive(Serialize)]
struct Letter {
    role: String,
    name: Option<String>,
    text: Ref,
    extras: Option<String>,
    tool_calls: Vec<ToolCall>,
    status: Option<String>,
    doubt: Option<Doubt>,
}

/// The messages in the state. Each is listed with who wrote it and where, if that is known.
#[derive(Serialize)]
struct Talk<'a> {
    source: &'a str,
    doubt: Option<Doubt>,
    messages: Ref,
}

/// One call of a model. Each message that it received is listed with how it differs from the previous call.
#[derive(Serialize)]
pub(super) struct Exchange {
    parameters: Ref,
    tools: Ref,
    dropped: Ref,
    received: Ref,
    replies: Ref,
    streamed: Option<Shown>,
    doubt: Option<Doubt>,
}

type Author = Option<(String, Position)>;

#[derive(Default)]
pub(super) struct Known {
    letters: ByObject<Ref>,
    /// The latest conversation, by its checkpoint.
    talk: Option<(Position, Steady<Option<Ref>>)>,
    /// Its run, and its messages with their authors.
    authors: (SpanId, Vec<(Option<ObjectId>, Author)>),
}

impl Album {
    /// The conversation that the state holds at the cursor, if any.
    pub fn conversation(&mut self, session: &Session, pool: &mut impl Pool) -> Result<Option<Ref>, Halt> {
        let position = session.position();
        let checkpoint = match session.view().checkpoint() {
            Err(error) if error.is_about_a_value() => return Ok(None),
            checkpoint => checkpoint?.position,
        };
        let known = self.messages.talk.as_ref().filter(|(at, known)| *at == checkpoint && known.holds_at(position));
        if let Some((_, known)) = known {
            return Ok(known.it);
        }
        let Steady { it: conversation, from, mut until } =
            Steady::read(session, position, || match session.conversation() {
                Err(error) if error.is_about_a_value() => Ok(None),
                conversation => conversation.map(Some),
            })?;
        let mut talk = None;
        if let Some(conversation) = conversation {
            let (run, earlier) = std::mem::take(&mut self.messages.authors);
            let (mut rows, mut authors) = (Vec::new(), Vec::new());
            for (index, message) in conversation.messages.iter().enumerate() {
                let (letter, letter_until) = self.letter(session, pool, message)?;
                let id = message.identity();
                let author = match earlier.get(index).filter(|it| run == conversation.run && id.is_some() && it.0 == id)
                {
                    Some((_, author @ Some(_))) => author.clone(),
                    _ => match conversation.author(session, index, Effort::Thorough)? {
                        Authorship::Known(author) => Some((author.name, author.position)),
                        Authorship::Unknown | Authorship::Rough => None,
                    },
                };
                until = until.min(letter_until);
                rows.push((letter, author.clone()));
                authors.push((id, author));
            }
            self.messages.authors = (conversation.run, authors);
            let (messages, doubt) = (pool.put_list(&rows)?, conversation.certainty.doubt);
            talk = Some(pool.put(&Talk { source: &conversation.source, doubt, messages })?);
        }
        self.messages.talk = Some((checkpoint, Steady { it: talk, from, until }));
        Ok(talk)
    }

    pub(super) fn exchange(
        &mut self,
        session: &Session,
        pool: &mut impl Pool,
        prompt: PromptView,
    ) -> Result<Exchange, Halt> {
        let (mut dropped, mut received, mut replies) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (part, _, message, before)) in prompt.entries.iter().enumerate() {
            // The earlier version is read first, as what is known of an object holds forward in time.
            let before = before.as_ref().map(|before| self.letter(session, pool, before)).transpose()?;
            let (letter, _) = self.letter(session, pool, message)?;
            let is_kept = before.is_some_and(|(before, _)| before == letter);
            let change: Option<Change> = if is_kept { None } else { prompt.entry(session, index)?.change };
            match part {
                Part::Dropped => dropped.push((letter, change)),
                Part::Received => received.push((letter, change)),
                Part::Reply => replies.push((letter, change)),
            }
        }
        let mut settings = |settings: &[Setting]| pool.put(settings);
        Ok(Exchange {
            parameters: settings(&prompt.parameters)?,
            tools: settings(&prompt.tools)?,
            dropped: pool.put_list(&dropped)?,
            received: pool.put_list(&received)?,
            replies: pool.put_list(&replies)?,
            streamed: prompt.streamed,
            doubt: prompt.certainty.doubt,
        })
    }

    /// With the position until which it stays so.
    pub(super) fn letter(
        &mut self,
        session: &Session,
        pool: &mut impl Pool,
        message: &Datum,
    ) -> Result<(Ref, Position), Halt> {
        let read = || match whole_message(session, &session.heap(), message) {
            Err(error) if error.is_about_a_value() => Ok(unreadable(&error)),
            read => read,
        };
        let &Datum::Recorded(id, at) = message else { return Ok((self.put_letter(pool, read()?)?, Position::MAX)) };
        if let Some(known) = self.messages.letters.get(&id).filter(|known| known.holds_at(at)) {
            return Ok((known.it, known.until));
        }
        session.begin_query()?;
        let Steady { it, from, until } = Steady::read(session, at, read)?;
        let letter = self.put_letter(pool, it)?;
        self.messages.letters.insert(id, Steady { it: letter, from, until });
        Ok((letter, until))
    }

    fn put_letter(&self, pool: &mut impl Pool, message: Message) -> Result<Ref, Halt> {
        let Message { role, name, mut text, mut extras, mut tool_calls, status, certainty, .. } = message;
        let texts = tool_calls.iter_mut().flat_map(|call| &mut call.args).chain(&mut extras).chain([&mut text]);
        let doubt = texts.filter_map(|text| self.cut(text).then_some(Doubt::Cut)).chain(certainty.doubt).min();
        let text = pool.put_text(&text)?;
        pool.put(&Letter { role, name, text, extras, tool_calls, status, doubt })
    }
}

/// Stands for a message that cannot be shown, so that it spoils no other.
fn unreadable(error: &Error) -> Message {
    let (name, extras, tool_calls, tool_call_id, id, status) = Default::default();
    let (role, text, certainty) = ("?".into(), format!("<{error}>"), Some(Doubt::Cut).into());
    Message { role, name, text, extras, tool_calls, tool_call_id, id, status, certainty }
}
