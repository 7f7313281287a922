//! Events as rows, for `adb events` and `event`.

use adb_trace::{Event, EventKind, SpanKind};
use strum::VariantNames;

use crate::suggest::nearest_or;
use crate::{Error, EventRow, Named, Result, Session};

/// Which of an event's fields to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fields {
    /// None, so that no value is read.
    None,
    /// The one that says most.
    Principal,
    /// All.
    All,
}

/// The fields that say most about their events, the most telling first.
const PRINCIPAL: [&str; 17] = [
    "error",
    "key",
    "text",
    "msg",
    "token",
    "output",
    "args",
    "state",
    "writes",
    "interrupts",
    "value",
    "values",
    "data",
    "query",
    "input",
    "messages",
    "source",
];

/// The kind of event that has a name.
pub fn event_kind(name: &str) -> Result<EventKind> {
    name.parse().map_err(|_| {
        let all = format!("the kinds are {}", EventKind::VARIANTS.join(", "));
        let remedy = nearest_or(name, EventKind::VARIANTS, &all);
        Error::NotFound(format!("`{name}` is no kind of event; {remedy}"))
    })
}

impl Session {
    /// The events of some kinds, or of all if none is given, in order and read as they are asked for.
    pub fn events(&self, kinds: &[EventKind], fields: Fields) -> impl Iterator<Item = Result<EventRow>> {
        self.timeline.begin_request();
        self.timeline
            .events(self.timeline.whole(), |kind| kinds.is_empty() || kinds.contains(&kind))
            .map(move |event| self.event_row(&event?, fields))
    }

    pub(crate) fn event_row(&self, event: &Event, fields: Fields) -> Result<EventRow> {
        let (span, strands) = (self.timeline.trace.span(event.span)?, &self.timeline.strands);
        let ends = span.end == Some(event.position) && EventKind::starting(span.kind).is_some();
        let is_bound = span.kind != SpanKind::Chain && (ends || EventKind::starting(span.kind) == Some(event.kind));
        let names: Option<Vec<&str>> = match fields {
            Fields::None => None,
            Fields::Principal => {
                Some(PRINCIPAL.into_iter().filter(|name| event.field(name).is_some()).take(1).collect())
            }
            Fields::All => Some(event.fields.iter().map(|(name, _)| name.as_str()).collect()),
        };
        Ok(EventRow {
            position: event.position,
            kind: event.kind,
            name: event.name.clone(),
            depth: strands.depth(event.span),
            span: event.span.0,
            parent: span.parent.map(|parent| parent.0),
            step: span.step,
            path: span.path.clone(),
            outcome: span.outcome.filter(|_| ends).map(Into::into),
            micros: event.micros,
            fields: names.map(|names| self.show_fields(event, &names)).transpose()?,
            error: self.show_error(Some(event).filter(|_| fields == Fields::All))?,
            nesting: strands.nesting(event.span).saturating_sub(is_bound.into()),
        })
    }

    fn show_fields(&self, event: &Event, names: &[&str]) -> Result<Named> {
        let mut shown = Named::default();
        for &name in names {
            shown.0.extend(self.show_field(Some(event), name)?.map(|value| (name.into(), value)));
        }
        Ok(shown)
    }
}
