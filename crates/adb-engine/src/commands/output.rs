//! `output` and `event`.

use adb_expr::Heap;
use adb_trace::{Event, EventKind};

use crate::scope::{field, field_text};
use crate::{Error, Fields, Output, Reply, Result, Session};

pub fn output(session: &mut Session, _: &str) -> Result<Reply> {
    let wanted = |kind| matches!(kind, EventKind::Output | EventKind::Log);
    let events = session.timeline.events(0..session.cursor.position + 1, wanted);
    Ok(Reply::Output { output: events.map(|event| row(session, event?)).collect::<Result<_>>()? })
}

pub fn event(session: &mut Session, _: &str) -> Result<Reply> {
    Ok(Reply::Event { event: session.event_row(&session.view().event()?, Fields::All)?.into() })
}

pub fn row(session: &Session, event: Event) -> Result<Output> {
    let heap = session.heap();
    let is_log = event.kind == EventKind::Log;
    let text = if is_log { log_message(&heap, &event)? } else { field_text(&heap, &event, "text")? };
    session.timeline.trace.spend(text.as_ref().map_or(0, String::len))?;
    Ok(Output {
        position: event.position,
        level: field_text(&heap, &event, "level")?,
        text: text.unwrap_or_default(),
        error: session.show_error(Some(&event))?,
        certainty: heap.doubt().into(),
        stream: if is_log { "log".into() } else { event.name.clone() },
        logger: is_log.then_some(event.name),
    })
}

/// A record's message with its arguments put in, or beside it if they do not fit.
fn log_message(heap: &Heap<'_>, event: &Event) -> Result<Option<String>> {
    let (Some(message), Some(args)) = (field(heap, event, "msg", 0)?, field(heap, event, "args", 0)?) else {
        return field_text(heap, event, "msg");
    };
    if !heap.truth(&args)? {
        return field_text(heap, event, "msg");
    }
    match heap.percent_format(&message, &args).map_err(Error::from) {
        Err(error) if error.is_about_a_value() => Ok(Some(format!("{} % {}", heap.repr(&message)?, heap.repr(&args)?))),
        formatted => formatted.map(Some),
    }
}
