//! The exceptions that ended activities.

use adb_expr::Datum;
use adb_trace::{Event, EventKind, Outcome, Position};

use super::{Activity, Chronicle, Ending, Json};
use crate::scope::field;
use crate::shown::part;
use crate::{Doubt, Error, Result, TracebackEntry};

/// How many causes are followed, which also ends a ring of them.
const CAUSE_LIMIT: usize = 8;

/// An exception.
pub struct Raised {
    /// The name of its class.
    pub class: String,
    /// What `str` gives for it.
    pub message: Json,
    /// The frames that it went through, outermost first.
    pub traceback: Vec<TracebackEntry>,
    /// What `add_note` added to it.
    pub notes: Vec<String>,
    /// The exception that it was raised `from`, or else the one that was being handled then.
    pub cause: Option<Box<Raised>>,
    /// Whether that is the former.
    pub is_caused: bool,
    /// The event that reports it.
    pub position: Position,
    /// When that was, in microseconds since the Unix epoch.
    pub micros: u64,
    /// Why the rest may be wrong.
    pub doubt: Option<Doubt>,
}

impl Chronicle<'_> {
    /// What an activity raised, even if a tool then handled it. An interrupt is no error.
    pub fn error(&self, activity: &Activity) -> Result<Option<Raised>> {
        self.error_of(self.end_event(activity)?.filter(|_| activity.ending != Ending::Ended(Outcome::Interrupted)))
    }

    /// What each attempt of a node raised that was followed by another.
    pub fn retries(&self, node: &Activity) -> Result<Vec<Raised>> {
        let positions = node.span.map_or(&[][..], |span| self.marks(span, EventKind::NodeRetry));
        let error = |&position| self.error_of(self.session.timeline.trace.event(position)?);
        positions.iter().map(error).filter_map(Result::transpose).collect()
    }

    fn error_of(&self, event: Option<Event>) -> Result<Option<Raised>> {
        let Some(event) = event else { return Ok(None) };
        let error = field(&self.session.heap(), &event, "error", 0)?.filter(|error| !error.is_none());
        error.map(|error| self.raised(&event, &error, CAUSE_LIMIT)).transpose()
    }

    fn raised(&self, event: &Event, error: &Datum, causes: usize) -> Result<Raised> {
        let (heap, failure) = (self.session.heap(), self.session.show_exception(error)?);
        let message = match heap.str(error).map_err(Error::from) {
            Ok(message) => Json::from(message).doubted(heap.take_doubt()),
            Err(error) if error.is_about_a_value() => Json::from(failure.exception.repr).doubted(Some(Doubt::Opaque)),
            Err(error) => return Err(error),
        };
        let notes = part(&heap, error, "__notes__")?.map(|notes| heap.items(&notes)).transpose()?.flatten();
        let notes = notes.iter().flatten().filter_map(|note| heap.as_text(note).transpose());
        let notes = notes.collect::<Result<_, _>>()?;
        let cause = part(&heap, error, "__cause__")?;
        let (is_caused, cause) = (cause.is_some(), cause.or(part(&heap, error, "__context__")?));
        let is_cut = cause.is_some() && causes == 0;
        let cause = cause.filter(|_| !is_cut).map(|cause| self.raised(event, &cause, causes - 1));
        Ok(Raised {
            class: heap.type_name(error)?,
            message,
            traceback: failure.traceback,
            notes,
            is_caused,
            cause: cause.transpose()?.map(Box::new),
            position: event.position,
            micros: self.since_epoch(event.micros),
            doubt: heap.doubt().or(is_cut.then_some(Doubt::Cut)),
        })
    }
}
