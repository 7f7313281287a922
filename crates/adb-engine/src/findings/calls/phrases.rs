//! How messages name calls, and tell what was said in them.

use adb_expr::{Datum, Heap};
use adb_trace::{Place, SpanId, SpanKind};

use crate::conversation::{Envelope, Request};
use crate::findings::words::{show, show_text};
use crate::routes::UNNAMED;
use crate::{Result, Session};

/// The node that a span is in, with its graph if that is not the outermost.
pub fn node(session: &Session, span: SpanId) -> Result<String> {
    let timeline = &session.timeline;
    let Some(name) = timeline.node(span)? else { return Ok("code outside any node".into()) };
    let run = timeline.strands.run(span).map(|run| timeline.trace.span(run)).transpose()?;
    let outer = run.and_then(|run| run.parent).map(|parent| timeline.node(parent)).transpose()?.flatten();
    Ok(match run.zip(outer) {
        Some((run, outer)) if run.name == UNNAMED => format!("node `{name}` (under `{outer}`)"),
        Some((run, outer)) => format!("node `{name}` of `{}` (under `{outer}`)", run.name),
        None => format!("node `{name}`"),
    })
}

/// A model or a tool, with its node.
pub fn callee(session: &Session, call: SpanId) -> Result<String> {
    let span = session.timeline.trace.span(call)?;
    let kind = if span.kind == SpanKind::Model { "model" } else { "tool" };
    Ok(format!("{kind} `{}` in {}", span.name, node(session, call)?))
}

/// A function, with its file and line.
pub fn place(session: &Session, place: Place) -> Result<String> {
    let location = session.locate(Some(place))?;
    let (function, file) = (location.function.unwrap_or_default(), location.short_file.unwrap_or_default());
    Ok(format!("`{function}` ({file}:{})", place.line))
}

/// What a message asks for, or else what it says; any other value as it is.
pub fn said(heap: &Heap<'_>, value: &Datum) -> Result<String> {
    if !heap.is_instance(value, "BaseMessage")? {
        return show(heap, value);
    }
    let message = Envelope::read(heap, value)?;
    match message.requests.first() {
        Some(request) => Ok(format!("a call of {} with {}", tool(request.name.as_ref()), arguments(heap, request)?)),
        None => show_text(heap, &message.text(heap)?),
    }
}

pub fn tool(name: Option<&String>) -> String {
    name.map_or("a tool".into(), |name| format!("`{name}`"))
}

pub fn arguments(heap: &Heap<'_>, request: &Request) -> Result<String> {
    show(heap, request.args.as_ref().unwrap_or(&Datum::None))
}
