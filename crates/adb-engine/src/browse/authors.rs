//! Which node put a message into the state.
//!
//! The message is followed back from checkpoint to checkpoint until one lacks it. Within a run it mostly stays the
//! same object in the same place. A reducer may move or convert it, and a checkpointer copies it from one run to the
//! next, so it is then known by its id and its text.

use std::collections::VecDeque;
use std::rc::Rc;

use adb_expr::Datum;
use adb_trace::{Event, Position, SpanId};

use super::Effort;
use crate::changes::{Commit, Write, Writer, committed_by, is_identical, state_keys};
use crate::conversation::{Envelope, messages_in};
use crate::scope::step_of;
use crate::{Result, Session};

/// How many lists of messages are read for one row of a frame.
const QUICK: usize = 6;

/// The lists that were read last, by checkpoint and key, as neighbouring rows ask for the same ones.
pub(super) type RecentLists = VecDeque<((Position, String), Rc<[Datum]>)>;

/// Who wrote a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Author {
    /// A node, `input` or `update_state`.
    pub name: String,
    /// A node's step.
    pub step: Option<i64>,
    /// The checkpoint that took it in.
    pub position: Position,
}

/// What a search for an author came to.
#[derive(Clone, Debug)]
pub enum Authorship {
    /// The trace tells.
    Known(Author),
    /// It does not.
    Unknown,
    /// It takes more [`Effort`].
    Rough,
}

/// One of a run's commits.
#[derive(Clone)]
struct Stage {
    commits: Rc<[Commit]>,
    index: usize,
    checkpoint: Event,
}

/// A search under one key of the state.
pub(super) struct Search<'a> {
    pub session: &'a Session,
    pub key: &'a str,
    pub effort: Effort,
    pub lists_read: usize,
}

impl Search<'_> {
    /// The author of a message that has an index at the cursor.
    pub fn author(&mut self, run: SpanId, message: &Datum, mut index: usize) -> Result<Authorship> {
        let (session, known) = (self.session, &self.session.browsed.authors);
        let Some(mut stage) = self.stage(run, session.cursor.position)? else { return Ok(Authorship::Unknown) };
        // It may have been put in or moved in place since the checkpoint.
        let messages = self.messages(&stage)?;
        let Some(committed) = find_object(&messages, message, index, 0) else { return Ok(Authorship::Unknown) };
        let (mut message, start) =
            (messages[committed].clone(), (stage.checkpoint.position, self.key.to_owned(), committed));
        index = committed;
        let found = loop {
            session.begin_query()?;
            if let Some(found) = known.get(&(stage.checkpoint.position, self.key.into(), index)) {
                break found;
            } else if self.effort == Effort::Quick && self.lists_read > QUICK {
                return Ok(Authorship::Rough);
            }
            (stage, message, index) = match self.earlier(&stage, &message, index)? {
                Some(earlier) => earlier,
                None => match self.writer(&stage, &message)? {
                    Some(write)
                        if write.writer == Writer::Input
                            && let Some(outer) = self.outer(&stage, &message, index)? =>
                    {
                        outer
                    }
                    write => {
                        break write
                            .map_or(Authorship::Unknown, |it| Authorship::Known(author(&it, &stage.checkpoint)));
                    }
                },
            };
        };
        known.get_or(start, || Ok(found))
    }

    /// The same message at the commit before, which may be of the thread's previous run.
    fn earlier(&mut self, stage: &Stage, message: &Datum, index: usize) -> Result<Option<(Stage, Datum, usize)>> {
        let (session, run) = (self.session, stage.checkpoint.span);
        let details = session.routes()?.runs.get(&run);
        let before = match (stage.index.checked_sub(1), details.and_then(|it| Some((it.previous?, it.forked_at)))) {
            (Some(index), _) => Stage::of(stage.commits.clone(), index),
            (None, Some((previous, fork))) => self.stage(previous, fork.unwrap_or(stage.checkpoint.position - 1))?,
            (None, None) => None,
        };
        let Some(before) = before.filter(|it| it.checkpoint.position < stage.checkpoint.position) else {
            return Ok(None);
        };
        let kept = session.browsed.kept.get_or((stage.checkpoint.position, self.key.into()), || {
            let (old, new) = (self.messages(&before)?, self.messages(stage)?);
            Ok(old.iter().zip(new.iter()).take_while(|(old, new)| is_identical(old, new)).count())
        })?;
        if index < kept {
            return Ok(Some((before, message.clone(), index)));
        }
        let old = self.messages(&before)?;
        let found = find_object(&old, message, index, kept)
            .map_or_else(|| self.find_copy(&old, message, index, kept), |it| Ok(Some(it)))?;
        Ok(found.map(|index| (before, old[index].clone(), index)))
    }

    /// The same message in the graph around a subgraph that was given it.
    fn outer(&mut self, stage: &Stage, message: &Datum, index: usize) -> Result<Option<(Stage, Datum, usize)>> {
        let (timeline, run) = (&self.session.timeline, stage.checkpoint.span);
        let Some(outer) = timeline.strands.parent(run).and_then(|outer| timeline.strands.run(outer)) else {
            return Ok(None);
        };
        let Some(outer) = self.stage(outer, stage.checkpoint.position - 1)? else { return Ok(None) };
        let messages = self.messages(&outer)?;
        Ok(find_object(&messages, message, index, 0).map(|index| (outer, messages[index].clone(), index)))
    }

    /// Without an id, a copy is only what has the same text in the same place.
    fn find_copy(&self, among: &[Datum], message: &Datum, likely: usize, first: usize) -> Result<Option<usize>> {
        let wanted = self.wording(message)?;
        for index in [likely].into_iter().chain((first..among.len()).filter(|_| wanted.0.is_some())) {
            if among.get(index).map(|other| self.wording(other)).transpose()?.as_ref() == Some(&wanted) {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// The write that holds the very message, or else its id, or else the only one that has its text.
    fn writer(&self, stage: &Stage, message: &Datum) -> Result<Option<Write>> {
        let (heap, mut written) = (self.session.heap(), Vec::new());
        for write in stage.commits[stage.index].writes.iter().filter(|write| write.is_for(self.key)) {
            let value = self.session.timeline.written(&heap, write)?;
            let messages = messages_in(&heap, &value)?.or(heap.items(&value)?).unwrap_or_else(|| vec![value]);
            written.extend(messages.into_iter().map(|message| (write, message)));
        }
        let mut candidates = Vec::from_iter(written.iter().filter(|(_, it)| is_identical(it, message)).map(|it| it.0));
        if candidates.is_empty() {
            let (id, text) = self.wording(message)?;
            for (write, other) in &written {
                let (other_id, other_text) = self.wording(other)?;
                candidates.extend(other_id.map_or(other_text == text, |other| Some(other) == id).then_some(*write));
            }
        }
        Ok(candidates
            .first()
            .filter(|first| candidates.iter().all(|it| it.writer == first.writer))
            .map(|&it| it.clone()))
    }

    fn wording(&self, message: &Datum) -> Result<(Option<String>, String)> {
        self.session.timeline.check_interrupt()?;
        let heap = self.session.heap();
        let envelope = Envelope::read(&heap, message)?;
        Ok((envelope.id.clone(), envelope.text(&heap)?))
    }

    /// A run's last commit at or before a position.
    fn stage(&self, run: SpanId, position: Position) -> Result<Option<Stage>> {
        let commits = self.session.commits_of(run)?;
        Ok(committed_by(&commits, position).len().checked_sub(1).and_then(|index| Stage::of(commits, index)))
    }

    fn messages(&mut self, stage: &Stage) -> Result<Rc<[Datum]>> {
        let (mut recent, place) =
            (self.session.browsed.lists.borrow_mut(), (stage.checkpoint.position, self.key.into()));
        self.lists_read += 1;
        if let Some((_, messages)) = recent.iter().find(|(known, _)| *known == place) {
            return Ok(messages.clone());
        }
        let heap = self.session.heap();
        let key = state_keys(&heap, &stage.checkpoint, 0)?.into_iter().find(|binding| binding.name == self.key);
        let messages = key.map(|key| messages_in(&heap, &key.value)).transpose()?.flatten();
        let messages = Rc::<[_]>::from(messages.unwrap_or_default());
        recent.truncate(2 * QUICK);
        recent.push_front((place, messages.clone()));
        Ok(messages)
    }
}

impl Stage {
    fn of(commits: Rc<[Commit]>, index: usize) -> Option<Self> {
        Some(Self { checkpoint: commits.get(index)?.checkpoint.clone()?, commits, index })
    }
}

/// Where an object is in a list: in its likely place, or else the first from some index on.
fn find_object(among: &[Datum], message: &Datum, likely: usize, first: usize) -> Option<usize> {
    let is_it = |&index: &usize| among.get(index).is_some_and(|other| is_identical(other, message));
    [likely].into_iter().chain(first..among.len()).find(is_it)
}

fn author(write: &Write, checkpoint: &Event) -> Author {
    let step = step_of(checkpoint).filter(|_| matches!(write.writer, Writer::Node(_)));
    Author { name: write.writer.name().into(), step, position: checkpoint.position }
}
