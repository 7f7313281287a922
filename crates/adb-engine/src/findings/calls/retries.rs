//! Whether a call that went wrong was made good by a later one.
//!
//! A later success alone is not enough, as in a loop over items it belongs to the next item.

use std::hash::BuildHasher;

use adb_expr::Datum;
use adb_trace::{SpanId, SpanKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::attempts::Attempts;
use super::prompts::Prompt;
use super::sequels::Sequels;
use super::{ended_with, given};
use crate::conversation::Envelope;
use crate::findings::words;
use crate::{Error, Result, Session};

/// How much of a tool's arguments tells one call from another.
const ARGUMENTS_LENGTH: usize = 10_000;

/// How many messages at the end of a prompt may be a retry's: the question, a bad reply, complaints about it.
const TAIL: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'s> {
    Kind(SpanKind),
    Tool(&'s str),
    Node(&'s str),
    /// A hash of a tool's name and arguments, or of a prompt's length and its two ends.
    Input(u64),
}

/// The calls that went well.
pub struct Successes<'s> {
    session: &'s Session,
    calls: Sequels<'s, Key<'s>>,
    /// The first of each lane in each run.
    firsts: FxHashMap<(Option<SpanId>, Key<'s>), SpanId>,
    pub attempts: Attempts<'s>,
}

impl<'s> Successes<'s> {
    /// The calls must be in order of start.
    pub fn new(session: &'s Session, calls: impl Iterator<Item = SpanId>) -> Result<Self> {
        let mut all = Self {
            session,
            calls: Sequels::new(session)?,
            firsts: FxHashMap::default(),
            attempts: Attempts::new(session)?,
        };
        for call in calls {
            let keys = [Key::Kind(session.timeline.trace.span(call)?.kind), all.lane(call)?, all.input(call)?];
            all.calls.add(call, &keys)?;
            all.firsts.entry((session.timeline.strands.run(call), keys[1])).or_insert(call);
        }
        Ok(all)
    }

    /// Whether a tool was tried again with success, perhaps once a model had had its say.
    pub fn make_good_tool(&self, call: SpanId) -> Result<bool> {
        let same_tool = self.lane(call)?;
        // After an earlier success, the graph is going through items.
        let run = self.session.timeline.strands.run(call);
        let is_first = self.firsts.get(&(run, same_tool)).is_none_or(|&first| first > call);
        if self.is_retried(call, same_tool)? || (is_first && self.is_retry_cycle(call)?) {
            return Ok(true);
        }
        for model in self.calls.after(call, Key::Kind(SpanKind::Model))? {
            if let Some(&later) = self.calls.after(model, same_tool)?.first()
                && self.is_correction(call, model, later)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a model between two calls of a tool had a part in them: it asked for one, was told of the first's error,
    /// or gave the second an argument. In a loop over items it only works on each result.
    fn is_correction(&self, failed: SpanId, model: SpanId, later: SpanId) -> Result<bool> {
        let (session, heap) = (self.session, self.session.heap());
        let reply = Envelope::read(&heap, &ended_with(session, &heap, model, "output")?.unwrap_or(Datum::None))?;
        if !reply.requests.is_empty() || given(session, &heap, later, "tool_call_id")?.is_some() {
            return Ok(true);
        }
        let error = words::text(&heap, &ended_with(session, &heap, failed, "error")?.unwrap_or(Datum::None))?;
        let arguments = given(session, &heap, later, "args")?.unwrap_or(Datum::None);
        let arguments =
            heap.entries(&arguments)?.map_or(vec![arguments], |all| all.into_iter().map(|it| it.1).collect());
        let reply = reply.text(&heap)?;
        for argument in arguments {
            session.timeline.trace.spend(reply.len())?;
            if holds(&reply, &heap.str(&argument)?) {
                return Ok(true);
            }
        }
        Ok(self.tail(model)?.iter().any(|said| error.as_ref().is_some_and(|error| holds(said, error))))
    }

    /// Whether a model was tried again with success, or one in its node or `related` to it was asked much the same.
    pub fn make_good_model(&self, call: SpanId, related: impl Fn(SpanId) -> bool) -> Result<bool> {
        if self.is_retried(call, Key::Kind(SpanKind::Model))? || self.is_retry_cycle(call)? {
            return Ok(true);
        }
        let (session, heap) = (self.session, self.session.heap());
        let node = self.lane(call)?;
        let reply = Vec::from_iter(ended_with(session, &heap, call, "output")?);
        let (question, reply) = (self.tail(call)?.pop().unwrap_or_default(), self.texts(&reply)?.concat());
        // The cure for that is another prompt.
        let error = ended_with(session, &heap, call, "error")?.unwrap_or(Datum::None);
        let was_too_long = heap.is_instance(&error, "ContextOverflowError")?;
        for later in self.calls.after(call, Key::Kind(SpanKind::Model))? {
            if related(later) || self.lane(later)? == node {
                let tail = self.tail(later)?;
                let is_shortened = tail.last().is_some_and(|last| holds(&question, last));
                if was_too_long || is_shortened || tail.iter().any(|it| holds(it, &question) || holds(it, &reply)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// `peers` is the key of the calls that can stand in for this one in a loop.
    fn is_retried(&self, call: SpanId, peers: Key<'s>) -> Result<bool> {
        let trace = &self.session.timeline.trace;
        let next = |key| Ok::<_, Error>(self.calls.after(call, key)?.first().copied());
        // A fallback that gives a stock answer makes no call.
        if let Some((later, end)) = next(Key::Kind(trace.span(call)?.kind))?.zip(self.attempts.fallback_end(call)?)
            && trace.span(later)?.start < end
        {
            return Ok(true);
        }
        Ok(next(self.input(call)?)?.is_some()
            || self.attempts.is_discarded(call)?
            || next(peers)?.map_or(Ok(false), |later| self.attempts.is_retry_loop(call, later))?)
    }

    /// Whether the graph came back to a call's node until a call succeeded, and then no more.
    fn is_retry_cycle(&self, call: SpanId) -> Result<bool> {
        let (strands, node) = (&self.session.timeline.strands, self.lane(call)?);
        let Some(&later) = self.calls.after(call, node)?.first() else { return Ok(false) };
        let is_same_run = |other| strands.run(other) == strands.run(call);
        let is_last = !self.calls.after(later, node)?.into_iter().any(is_same_run);
        let is_same_node = self.session.timeline.node(later)? == self.session.timeline.node(call)?;
        Ok(is_same_run(later) && is_same_node && strands.task(later) != strands.task(call) && is_last)
    }

    /// A tool's name, or the node of a model call.
    fn lane(&self, call: SpanId) -> Result<Key<'s>> {
        let (timeline, span) = (&self.session.timeline, self.session.timeline.trace.span(call)?);
        Ok(match span.kind {
            SpanKind::Tool => Key::Tool(&span.name),
            _ => Key::Node(&timeline.trace.span(timeline.strands.task(call).unwrap_or(SpanId::PROCESS))?.name),
        })
    }

    fn input(&self, call: SpanId) -> Result<Key<'s>> {
        let (session, heap) = (self.session, self.session.heap());
        Ok(Key::Input(match given(session, &heap, call, "args")? {
            Some(arguments) => {
                let name = &session.timeline.trace.span(call)?.name;
                FxBuildHasher.hash_one((name, heap.preview(&arguments, ARGUMENTS_LENGTH)?))
            }
            None => {
                let prompt = Prompt::of(session, call)?;
                let ends = Vec::from_iter(prompt.first(&heap)?.into_iter().chain(prompt.tail(&heap, 1)?));
                FxBuildHasher.hash_one((prompt.len(), self.texts(&ends)?))
            }
        }))
    }

    fn tail(&self, call: SpanId) -> Result<Vec<String>> {
        self.texts(&Prompt::of(self.session, call)?.tail(&self.session.heap(), TAIL)?)
    }

    fn texts(&self, messages: &[Datum]) -> Result<Vec<String>> {
        let text = |message| {
            let heap = self.session.heap();
            let text = Envelope::read(&heap, message)?.text(&heap)?;
            self.session.timeline.trace.spend(text.len())?;
            Ok(text)
        };
        messages.iter().map(text).collect()
    }
}

fn holds(whole: &str, part: &str) -> bool {
    !part.is_empty() && whole.contains(part)
}
