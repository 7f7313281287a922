//! The mixed stack: Python frames within spans, within Python frames, out to the process.

use adb_trace::{CallSite, Place, Position, SpanId, SpanKind, Step};
use rustc_hash::FxHashSet;

use super::Timeline;
use crate::Result;

/// One level of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A frame of user code, with the strand that it runs in.
    Frame(Place, SpanId),
    Span(SpanId),
}

impl Entry {
    pub fn span(self) -> SpanId {
        match self {
            Self::Frame(_, span) | Self::Span(span) => span,
        }
    }

    pub fn place(self) -> Option<Place> {
        match self {
            Self::Frame(place, _) => Some(place),
            Self::Span(_) => None,
        }
    }
}

impl From<Step> for Entry {
    fn from(step: Step) -> Self {
        step.place.map_or(Self::Span(step.span), |place| Self::Frame(place, step.span))
    }
}

impl Timeline {
    /// The innermost level at a position.
    pub fn innermost(&self, position: Position) -> Result<Entry> {
        Ok(self.trace.step(position)?.map_or(Entry::Span(SpanId::PROCESS), Entry::from))
    }

    /// A level and those around it, read only as far as they are asked for.
    pub fn stack(&self, from: Entry, position: Position) -> impl Iterator<Item = Result<Entry>> {
        let mut seen = FxHashSet::default();
        let mut previous = None;
        let mut failed = false;
        std::iter::from_fn(move || {
            let entry = match previous {
                _ if failed => return None,
                None => Ok(from),
                Some(inner) => self.outer(inner, position).transpose()?,
            };
            // A suspended frame remembers who resumed it last, so callers can form a ring.
            let entry = entry.map(|entry| match entry {
                Entry::Frame(place, span) if !seen.insert(place.frame) => Entry::Span(span),
                entry => entry,
            });
            (previous, failed) = (entry.as_ref().ok().copied(), entry.is_err());
            Some(entry)
        })
    }

    /// The level around another; none around the process.
    pub fn outer(&self, entry: Entry, position: Position) -> Result<Option<Entry>> {
        self.trace.spend(size_of::<Entry>())?;
        let (caller, span) = match entry {
            Entry::Frame(place, span) => (self.trace.frame(place.frame, position)?.caller, span),
            Entry::Span(span) => match self.strands.parent(span) {
                Some(parent) => (self.trace.span(span)?.caller, parent),
                None => return Ok(None),
            },
        };
        let Some(CallSite { frame, line }) = caller else { return Ok(Some(Entry::Span(span))) };
        let code = self.trace.frame(frame, position)?.code;
        Ok(Some(Entry::Frame(Place { frame, code, line }, span)))
    }

    /// The nearest frame at or around a level.
    pub fn nearest_frame(&self, from: Entry, position: Position) -> Result<Option<Place>> {
        if let Some(place) = from.place() {
            return Ok(Some(place));
        }
        self.stack(from, position).find_map(|entry| entry.map(Entry::place).transpose()).transpose()
    }

    /// The frame that is at work at a level: the nearest, unless it is only waiting for a graph.
    pub fn working_frame(&self, from: Entry, position: Position) -> Result<Option<Entry>> {
        for entry in self.stack(from, position) {
            match entry? {
                frame @ Entry::Frame(..) => return Ok(Some(frame)),
                Entry::Span(span) if self.is_scheduler(span)? => break,
                Entry::Span(_) => {}
            }
        }
        Ok(None)
    }

    /// Whether what follows a frame at the top of this span is decided by no line of user code.
    pub(super) fn is_scheduler(&self, span: SpanId) -> Result<bool> {
        let kind = self.trace.span(span)?.kind;
        Ok(matches!(kind, SpanKind::Task | SpanKind::Run | SpanKind::Process))
    }
}
