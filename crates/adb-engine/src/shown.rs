//! Turning recorded values into text, each with its own doubt.

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::Event;

use crate::digest::digest;
use crate::scope::field;
use crate::{Error, Failure, Result, Session, Shown, TracebackEntry};

/// A traceback is cut here, which is far past Python's own recursion limit.
const TRACEBACK_LIMIT: usize = 10_000;

impl Shown {
    /// What stands for a value that could not be had from a doubtful record. The program may well have had it.
    pub(crate) fn unknown(error: &Error, heap: &Heap<'_>) -> Option<Self> {
        let doubt = heap.doubt().filter(|_| error.is_about_a_value())?;
        Some(Self { repr: format!("<unknown: {error}>"), certainty: Some(doubt).into() })
    }
}

impl Session {
    pub(crate) fn heap(&self) -> Heap<'_> {
        Heap::new(&self.timeline.trace)
    }

    /// One of several values, so one that cannot be shown says why and spoils no other.
    /// `doubt` is what was met on the way to it.
    pub(crate) fn show(&self, value: &Datum, doubt: Option<Doubt>) -> Result<Shown> {
        self.show_within(value, doubt, self.preview_length)
    }

    /// The same, cut to about a length if one is given.
    pub(crate) fn show_within(&self, value: &Datum, doubt: Option<Doubt>, length: Option<usize>) -> Result<Shown> {
        self.timeline.check_interrupt()?;
        let heap = self.heap();
        let repr = match length {
            Some(length) => digest(&heap, value, length),
            None => heap.repr(value).map_err(Error::from),
        };
        match repr {
            Ok(repr) => {
                self.timeline.trace.spend(repr.len())?;
                Ok(Shown { repr, certainty: doubt.or(heap.doubt()).into() })
            }
            Err(error) if error.is_about_a_value() => {
                Ok(Shown { repr: format!("<{error}>"), certainty: Some(Doubt::Cut).into() })
            }
            Err(error) => Err(error),
        }
    }

    /// A field as its event had it.
    pub(crate) fn show_field(&self, event: Option<&Event>, name: &str) -> Result<Option<Shown>> {
        self.show_field_within(event, name, self.preview_length)
    }

    /// The same, never shortened.
    pub(crate) fn whole_field(&self, event: Option<&Event>, name: &str) -> Result<Option<Shown>> {
        self.show_field_within(event, name, None)
    }

    fn show_field_within(&self, event: Option<&Event>, name: &str, length: Option<usize>) -> Result<Option<Shown>> {
        let (Some(event), heap) = (event, self.heap()) else { return Ok(None) };
        field(&heap, event, name, 0)?.map(|value| self.show_within(&value, heap.doubt(), length)).transpose()
    }

    /// The exception in an event's `error` field.
    pub(crate) fn show_error(&self, event: Option<&Event>) -> Result<Option<Failure>> {
        let Some(event) = event else { return Ok(None) };
        let error = field(&self.heap(), event, "error", 0)?.filter(|error| !error.is_none());
        error.map(|error| self.show_exception(&error)).transpose()
    }

    pub(crate) fn show_exception(&self, exception: &Datum) -> Result<Failure> {
        let (heap, mut traceback) = (self.heap(), Vec::new());
        let mut next = part(&heap, exception, "__traceback__")?;
        while let Some(entry) = next.filter(|_| traceback.len() < TRACEBACK_LIMIT) {
            let text = |name| Ok::<_, Error>(text_of(&heap, &entry, name)?.unwrap_or_default());
            let (file, function) = (text("file")?, text("function")?);
            let line = part(&heap, &entry, "tb_lineno")?.and_then(|line| heap.as_int(&line));
            let line = line.and_then(|line| line.try_into().ok()).unwrap_or(0);
            let source = self.line_in(&file, line)?;
            traceback.push(TracebackEntry { file, line, function, source });
            next = part(&heap, &entry, "tb_next")?;
        }
        Ok(Failure { exception: self.show(exception, heap.doubt())?, traceback })
    }

    fn line_in(&self, path: &str, line: u32) -> Result<Option<String>> {
        let trace = &self.timeline.trace;
        match self.texts.at_path(trace, path) {
            Some(source) => self.texts.line(trace, source, line),
            None => Ok(None),
        }
    }
}

/// A mapping's entry or an object's attribute, unless it is missing, unknowable or `None`.
pub fn part(heap: &Heap<'_>, whole: &Datum, name: &str) -> Result<Option<Datum>> {
    let found = match heap.get(whole, name) {
        Ok(None) => heap.attribute(whole, name),
        found => found,
    };
    match found.map_err(Error::from) {
        Ok(found) => Ok(found.filter(|value| !value.is_none())),
        Err(error) if error.is_about_a_value() => Ok(None),
        Err(error) => Err(error),
    }
}

/// A [`part`] that is a string.
pub fn text_of(heap: &Heap<'_>, whole: &Datum, name: &str) -> Result<Option<String>> {
    Ok(part(heap, whole, name)?.map(|value| heap.as_text(&value)).transpose()?.flatten())
}
