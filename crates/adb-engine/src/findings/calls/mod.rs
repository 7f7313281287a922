//! The rules about models, tools and stores: a file for each, and a few that they share.

mod attempts;
mod history_lost;
mod invalid_tool_call;
mod letters;
mod namespace;
mod parsing;
mod phrases;
mod prompts;
mod repeated_on_resume;
mod retries;
mod sequels;
mod store_miss;
mod swallowed_error;
mod unanswered_tool_call;
mod unparsed_reply;

use adb_expr::{Datum, Heap};
use adb_trace::{Place, Span, SpanId, SpanKind};

use super::Rule;
use crate::scope::field;
use crate::timeline::Entry;
use crate::{Result, Session};

pub const RULES: &[Rule] = &[
    swallowed_error::RULE,
    unanswered_tool_call::RULE,
    invalid_tool_call::RULE,
    repeated_on_resume::RULE,
    unparsed_reply::RULE,
    history_lost::RULE,
    store_miss::RULE,
];

/// The spans of some kinds, in order of start.
fn spans<'s>(session: &'s Session, kinds: &'s [SpanKind]) -> impl Iterator<Item = (SpanId, &'s Span)> {
    (0..).map(SpanId).zip(session.timeline.trace.spans()).filter(|(_, span)| kinds.contains(&span.kind))
}

/// The spans around a span, innermost first, chains included.
fn around(session: &Session, span: SpanId) -> Result<Vec<(SpanId, &Span)>> {
    /// What the rules do for each, at most: a look-up in a table.
    const LEVEL_WORK: usize = 256;
    let (trace, mut all) = (&session.timeline.trace, Vec::new());
    session.timeline.check_interrupt()?;
    let mut parent = trace.span(span)?.parent.filter(|&parent| parent < span);
    while let Some(id) = parent {
        let outer = trace.span(id)?;
        trace.spend(LEVEL_WORK)?;
        all.push((id, outer));
        parent = outer.parent.filter(|&parent| parent < id);
    }
    Ok(all)
}

/// The lines that lead to a call from its node, innermost first, if they were recorded.
fn callers(session: &Session, call: SpanId) -> Result<Vec<Place>> {
    let (timeline, mut places) = (&session.timeline, Vec::new());
    for entry in timeline.stack(Entry::Span(call), timeline.trace.span(call)?.start) {
        match entry? {
            Entry::Frame(place, _) => places.push(place),
            Entry::Span(span) if timeline.trace.span(span)?.kind == SpanKind::Task => break,
            Entry::Span(_) => {}
        }
    }
    Ok(places)
}

/// A field of the event that starts a span.
fn given(session: &Session, heap: &Heap<'_>, span: SpanId, name: &str) -> Result<Option<Datum>> {
    session.timeline.start_event(span)?.map_or(Ok(None), |start| field(heap, &start, name, 0))
}

/// A field of the event that ends a span.
fn ended_with(session: &Session, heap: &Heap<'_>, span: SpanId, name: &str) -> Result<Option<Datum>> {
    session.timeline.end_event(span)?.map_or(Ok(None), |end| field(heap, &end, name, 0))
}
