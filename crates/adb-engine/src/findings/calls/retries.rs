//! Whether a call that went wrong was made good by a later one.
//!
//! A later success alone is not enough, as in a loop over items it belongs to the next item.

use std::hash::BuildHasher;
use std::ops::Range;

use adb_expr::Datum;
use adb_trace::{Outcome, Position, SpanId, SpanKind};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::sequels::Sequels;
use super::{ended_with, given, letters, spans};
use crate::conversation::Envelope;
use crate::{Result, Session};

/// How much of a tool's arguments tells one call from another.
const ARGUMENTS_LENGTH: usize = 10_000;

/// How many messages at the end of a prompt may be a retry's: the question, a bad reply, complaints about it.
const TAIL: usize = 6;

const FALLBACKS: &str = "RunnableWithFallbacks";
const NESTED_FALLBACKS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'s> {
    Kind(SpanKind),
    Tool(&'s str),
    /// A hash of a tool's name and arguments, or of a prompt's length and its two ends.
    Input(u64),
}

/// The calls that went well.
pub struct Successes<'s> {
    session: &'s Session,
    calls: Sequels<'s, Key<'s>>,
    /// For each task, when each `with_fallbacks` that succeeded was at work.
    fallbacks: FxHashMap<Option<SpanId>, Vec<Range<Position>>>,
}

impl<'s> Successes<'s> {
    /// The calls must be in order of start.
    pub fn new(session: &'s Session, calls: impl Iterator<Item = SpanId>) -> Result<Self> {
        let mut all = Self { session, calls: Sequels::new(session)?, fallbacks: FxHashMap::default() };
        for (id, chain) in spans(session, &[SpanKind::Chain]).filter(|(_, chain)| chain.name == FALLBACKS) {
            let end = chain.end.filter(|_| chain.outcome == Some(Outcome::Done));
            all.fallbacks.entry(session.timeline.strands.task(id)).or_default().extend(end.map(|end| chain.start..end));
        }
        for call in calls {
            let span = session.timeline.trace.span(call)?;
            let keys = [Key::Kind(span.kind), all.input(call)?, Key::Tool(&span.name)];
            all.calls.add(call, if span.kind == SpanKind::Tool { &keys } else { &keys[..2] })?;
        }
        Ok(all)
    }

    /// Whether a tool was called again in the same way, or once a model had had its say, or replaced by another.
    pub fn make_good_tool(&self, call: SpanId) -> Result<bool> {
        let name = &self.session.timeline.trace.span(call)?.name;
        let correction = match self.calls.after(call, Key::Kind(SpanKind::Model))?.first() {
            Some(&model) => self.calls.after(model, Key::Tool(name))?,
            None => Vec::new(),
        };
        Ok(!correction.is_empty() || self.is_repeated(call)? || self.has_fallback(call)?)
    }

    /// Whether any model was asked the same, or one that is `related` was asked much the same.
    pub fn make_good_model(&self, call: SpanId, related: impl Fn(SpanId) -> bool) -> Result<bool> {
        if self.is_repeated(call)? || self.has_fallback(call)? {
            return Ok(true);
        }
        let (session, heap) = (self.session, self.session.heap());
        let node = session.timeline.node(call)?;
        let reply = Vec::from_iter(ended_with(session, &heap, call, "output")?);
        let (question, reply) = (self.tail(call)?.pop().unwrap_or_default(), self.texts(&reply)?.concat());
        // The cure for that is another prompt.
        let error = ended_with(session, &heap, call, "error")?.unwrap_or(Datum::None);
        let was_too_long = heap.is_instance(&error, "ContextOverflowError")?;
        for later in self.calls.after(call, Key::Kind(SpanKind::Model))? {
            if related(later) || session.timeline.node(later)? == node {
                let tail = self.tail(later)?;
                let is_shortened = tail.last().is_some_and(|last| holds(&question, last));
                if was_too_long || is_shortened || tail.iter().any(|it| holds(it, &question) || holds(it, &reply)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn is_repeated(&self, call: SpanId) -> Result<bool> {
        Ok(!self.calls.after(call, self.input(call)?)?.is_empty())
    }

    /// The end of the `with_fallbacks` that a call was made in. LangChain does not make that its parent.
    pub fn fallback_end(&self, call: SpanId) -> Result<Option<Position>> {
        let (timeline, span) = (&self.session.timeline, self.session.timeline.trace.span(call)?);
        let chains = self.fallbacks.get(&timeline.strands.task(call)).map_or(&[][..], Vec::as_slice);
        let begun = chains.iter().take(chains.partition_point(|chain| chain.start < span.start));
        Ok(begun.rev().take(NESTED_FALLBACKS).map(|chain| chain.end).max().filter(|&end| Some(end) > span.end))
    }

    /// Whether `with_fallbacks` went on to another call of its kind, and not merely to a stock answer.
    fn has_fallback(&self, call: SpanId) -> Result<bool> {
        let (trace, Some(end)) = (&self.session.timeline.trace, self.fallback_end(call)?) else { return Ok(false) };
        let later = self.calls.after(call, Key::Kind(trace.span(call)?.kind))?;
        Ok(later.first().map(|&later| trace.span(later)).transpose()?.is_some_and(|later| later.start < end))
    }

    fn input(&self, call: SpanId) -> Result<Key<'s>> {
        let (session, heap) = (self.session, self.session.heap());
        Ok(Key::Input(match given(session, &heap, call, "args")? {
            Some(arguments) => {
                let name = &session.timeline.trace.span(call)?.name;
                FxBuildHasher.hash_one((name, heap.preview(&arguments, ARGUMENTS_LENGTH)?))
            }
            None => {
                let prompt = letters::prompt(session, &heap, call)?;
                let ends = Vec::from_iter([prompt.first(), prompt.last()].into_iter().flatten().cloned());
                FxBuildHasher.hash_one((prompt.len(), self.texts(&ends)?))
            }
        }))
    }

    fn tail(&self, call: SpanId) -> Result<Vec<String>> {
        let mut prompt = letters::prompt(self.session, &self.session.heap(), call)?;
        self.texts(&prompt.split_off(prompt.len().saturating_sub(TAIL)))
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
