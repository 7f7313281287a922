//! Spans, events and output.

use std::str::FromStr;

use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::cpython::Obj;
use crate::recorder::{self, Begin, SpanName};
use crate::{active, explanations, faults, hooks};

/// A handle that belongs to no recording.
const NO_SPAN: i64 = 0;

/// In bytes. Names are kept in the index, which a reader loads whole.
const LONGEST_NAME: usize = 8 << 10;

/// A name that is no string, which only the program can have given, is left out and not converted.
fn text(name: &Bound<'_, PyAny>) -> String {
    let mut name = Obj::of(name).to_text().unwrap_or_default();
    if name.len() > LONGEST_NAME {
        name = format!("{}…", &name[..name.floor_char_boundary(LONGEST_NAME)]);
    }
    name
}

fn parse<T: FromStr>(word: &str) -> Option<T> {
    word.parse().inspect_err(|_| gap(&format!("the recorder does not know the word {word:?}"))).ok()
}

fn explain_error(fields: &Bound<'_, PyDict>) {
    let values = Obj::of(fields).as_dict().into_iter().flat_map(|fields| fields.entries());
    let error = values.map(|(_, value)| value).find(|value| explanations::is_needed(value)).map(Obj::owned);
    error.and_then(|error| explanations::supply(&error));
}

fn span_name<'a>(span: &'a Bound<'_, PyAny>) -> SpanName<'a> {
    SpanName(Obj::of(span))
}

#[pyfunction]
#[pyo3(signature = (kind, name, fields, *, parent=None, run_id=None, step=None, path=None, handover=None))]
#[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
pub fn begin(
    kind: &str,
    name: &Bound<'_, PyAny>,
    fields: &Bound<'_, PyDict>,
    parent: Option<&Bound<'_, PyAny>>,
    run_id: Option<&Bound<'_, PyAny>>,
    step: Option<i64>,
    path: Option<&Bound<'_, PyAny>>,
    handover: Option<&Bound<'_, Handover>>,
) -> i64 {
    let (name, parent, run_id, path) = (text(name), parent.map(span_name), run_id.map(Obj::of), path.map(text));
    let handover = handover.map(|handover| handover.get().0);
    let begin = parse(kind).map(|kind| Begin { kind, name, parent, run_id, step, path, handover });
    active::with(|recorder| recorder.begin(begin?, Obj::of(fields))).unwrap_or(NO_SPAN)
}

#[pyfunction]
pub fn end(span: &Bound<'_, PyAny>, outcome: &str, fields: &Bound<'_, PyDict>) {
    let outcome = parse(outcome);
    explain_error(fields);
    active::with(|recorder| recorder.end(span_name(span), outcome?, Obj::of(fields)));
}

#[pyfunction]
#[pyo3(signature = (kind, name, fields, *, span=None))]
pub fn event(kind: &str, name: &Bound<'_, PyAny>, fields: &Bound<'_, PyDict>, span: Option<&Bound<'_, PyAny>>) {
    let kind = parse(kind);
    explain_error(fields);
    active::with(|recorder| kind.map(|kind| recorder.event(kind, text(name), span.map(span_name), Obj::of(fields))));
}

#[pyfunction]
pub fn gap(reason: &str) {
    if active::with(|recorder| Some(recorder.gap(reason))) == Some(true) {
        faults::warn(reason);
    }
}

#[pyfunction]
pub fn file_number() -> i64 {
    active::with(|recorder| Some(recorder.file())).unwrap_or(0)
}

#[pyclass(frozen, module = "adb._native")]
pub struct Handover(recorder::Handover);

#[pyfunction]
pub fn hand_over() -> Option<Handover> {
    active::with(|recorder| Some(Handover(recorder.hand_over())))
}

#[pyfunction]
pub fn note_task(coroutine: &Bound<'_, PyAny>) {
    active::tell(|recorder| recorder.note_task(Obj::of(coroutine)));
}

#[pyfunction]
pub fn adopt(handover: Option<&Bound<'_, Handover>>) {
    hooks::work::finalize_dead(false);
    active::tell(|recorder| recorder.adopt(handover.map(|handover| handover.get().0)));
    hooks::join_this_thread();
}

#[pyfunction]
pub fn note_variable(name: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) {
    active::with(|recorder| {
        let (name, value) = (Obj::of(name).raw_text()?.encode(), Obj::of(value).raw_text()?.encode());
        recorder.heap.log.lookout_mut().map(|lookout| lookout.report_variable(&name, &value))
    });
}

#[pyfunction]
pub fn note_secrets(settings: &Bound<'_, PyDict>) {
    active::tell(|recorder| recorder.heap.report_argument(None, Obj::of(settings)));
}

#[pyfunction]
pub fn redacted(text: &str) -> String {
    active::with(|recorder| recorder.heap.log.redacted(text)).unwrap_or_else(|| text.into())
}

#[pyfunction]
pub fn follow_config(variable: &Bound<'_, PyAny>) {
    active::tell(|recorder| recorder.follow_config(Obj::of(variable)));
}
