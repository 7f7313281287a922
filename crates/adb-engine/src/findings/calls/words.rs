//! The phrases that messages are made of.

use adb_expr::{Datum, Heap};
use adb_trace::{Place, SpanId, SpanKind};

use crate::conversation::{Envelope, Request};
use crate::digest::digest;
use crate::shown::{part, text_of};
use crate::{Result, Session};

/// How many characters of a value are quoted.
const QUOTED: usize = 160;

/// The node that a span is in, with its graph if that is not the outermost.
pub fn node(session: &Session, span: SpanId) -> Result<String> {
    let timeline = &session.timeline;
    let Some(name) = timeline.node(span)? else { return Ok("code outside any node".into()) };
    let run = timeline.strands.run(span).map(|run| timeline.trace.span(run)).transpose()?;
    let outer = run.and_then(|run| run.parent).map(|parent| timeline.node(parent)).transpose()?.flatten();
    Ok(match run.zip(outer) {
        // That is the name of a graph that was given none.
        Some((run, outer)) if run.name == "LangGraph" => format!("node `{name}` (under `{outer}`)"),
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

pub fn quoted(heap: &Heap<'_>, value: &Datum) -> Result<String> {
    digest(heap, value, QUOTED)
}

pub fn quoted_text(heap: &Heap<'_>, text: &str) -> Result<String> {
    quoted(heap, &Datum::str(text))
}

/// What a message asks for, or else what it says; any other value as it is.
pub fn said(heap: &Heap<'_>, value: &Datum) -> Result<String> {
    if !heap.is_instance(value, "BaseMessage")? {
        return quoted(heap, value);
    }
    let message = Envelope::read(heap, value)?;
    match message.requests.first() {
        Some(request) => Ok(format!("a call of {} with {}", tool(request.name.as_ref()), arguments(heap, request)?)),
        None => quoted_text(heap, &message.text(heap)?),
    }
}

pub fn tool(name: Option<&String>) -> String {
    name.map_or("a tool".into(), |name| format!("`{name}`"))
}

pub fn arguments(heap: &Heap<'_>, request: &Request) -> Result<String> {
    quoted(heap, request.args.as_ref().unwrap_or(&Datum::None))
}

/// An exception's type, and in brackets the beginning of what it says.
pub fn exception(heap: &Heap<'_>, error: &Datum) -> Result<String> {
    let first = |name| -> Result<Option<Datum>> {
        let items = part(heap, error, name)?.map(|list| heap.items(&list)).transpose()?.flatten();
        Ok(items.and_then(|items| items.into_iter().next()))
    };
    let complaint = first("errors")?.map(|entry| complaint(heap, &entry)).transpose()?.flatten();
    let detail = match (complaint, first("args")?) {
        (Some(complaint), _) => complaint,
        (None, Some(argument)) => heap.as_text(&argument)?.map_or_else(|| quoted(heap, &argument), Ok)?,
        (None, None) => return Ok(heap.type_name(error)?),
    };
    Ok(format!("{} ({})", heap.type_name(error)?, beginning(&detail)))
}

/// One of the errors of pydantic's `ValidationError`.
fn complaint(heap: &Heap<'_>, entry: &Datum) -> Result<Option<String>> {
    let Some(message) = text_of(heap, entry, "msg")? else { return Ok(None) };
    let path = part(heap, entry, "loc")?.map(|path| heap.items(&path)).transpose()?.flatten().unwrap_or_default();
    let path = path.iter().map(|step| heap.str(step)).collect::<Result<Vec<_>, _>>()?.join(".");
    let mut complaint = if path.is_empty() { message } else { format!("{path}: {message}") };
    // For a field that is missing, the input is the whole object.
    if let Some(input) = part(heap, entry, "input")?
        && text_of(heap, entry, "type")?.as_deref() != Some("missing")
    {
        complaint += &format!("; got {}", quoted(heap, &input)?);
    }
    Ok(Some(complaint))
}

/// A text on one line, without the links that LangChain and pydantic add to their errors.
pub fn beginning(text: &str) -> String {
    let link =
        ["For troubleshooting, visit", "For further information visit"].iter().filter_map(|it| text.find(it)).min();
    let text = link.and_then(|link| text.get(..link)).unwrap_or(text);
    let mut letters = text.split_whitespace().flat_map(|word| [" ", word]).skip(1).flat_map(str::chars);
    let kept: String = letters.by_ref().take(2 * QUOTED).collect();
    kept + letters.next().map_or("", |_| "…")
}
