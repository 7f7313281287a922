//! `eval` and `set`, which `adb._live.acts` carries out.

use adb_link::Act;
use adb_trace::{EventKind, Place, SpanId};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::Link;
use crate::active;
use crate::cpython::callbacks::untraced;
use crate::cpython::{Obj, runtime};
use crate::recorder::Reached;

const MODULE: &str = "adb._live.acts";

/// Whether it succeeded, what to tell the user, and the fields of its note if it changed anything.
type Outcome<'py> = (bool, String, Option<Bound<'py, PyDict>>);

pub fn perform(py: Python<'_>, link: &Link, act: Act, span: SpanId, place: Option<Place>) -> Result<String, String> {
    let kind = if matches!(act, Act::Evaluate { .. }) { EventKind::Eval } else { EventKind::Edit };
    let outcome = untraced(|| call(py, link, act)?.extract::<Outcome<'_>>());
    let (is_done, text, fields) = outcome.map_err(|error| error.to_string())?;
    if let Some(fields) = fields {
        active::tell(|recorder| recorder.note_act(kind, span, place, Obj::of(&fields)));
    }
    if is_done { Ok(text) } else { Err(text) }
}

fn call<'py>(py: Python<'py>, link: &Link, act: Act) -> PyResult<Bound<'py, PyAny>> {
    let acts = py.import(MODULE)?;
    match act {
        Act::Evaluate { source, within, ended } => {
            let within = match within.map(|id| active::with(|recorder| recorder.reach(id))) {
                None => py.None().into_bound(py),
                Some(Some(Reached::Object(object))) => object.bind(py),
                Some(Some(Reached::Waiting(address))) => address.into_pyobject(py)?.into_any(),
                Some(None) => 0_usize.into_pyobject(py)?.into_any(),
            };
            link.interruptibly(py, own_ident(py)?, || acts.call_method1("evaluate", (source, within, ended)))
        }
        Act::Edit { task, key, value } => {
            acts.call_method1("edit", (active::with(|recorder| Some(recorder.handle_of(task))), key, value))
        }
    }
}

/// Interrupts the `eval` of the thread with this `get_ident`.
pub fn interrupt(py: Python<'_>, ident: u64) {
    runtime::interrupt(py, ident);
    // Until some thread has taken an interrupt, Python 3.11 has every traced thread spin at its next call.
    if let (false, Ok(own)) = (cfg!(Py_3_12), own_ident(py)) {
        runtime::interrupt(py, own);
        spend_interrupt(py);
    }
    // Without this it is interrupted once its wait is over.
    _ = untraced(|| py.import(MODULE)?.call_method1("wake", (ident,)));
}

/// Takes any interrupt that is pending for this thread. Withdrawing one would hang Python 3.11.
pub fn spend_interrupt(py: Python<'_>) {
    _ = py.eval(c"None", Some(&PyDict::new(py)), None);
}

fn own_ident(py: Python<'_>) -> PyResult<u64> {
    py.import("_thread")?.call_method0("get_ident")?.extract()
}

pub fn prepare_to_die(py: Python<'_>) {
    // It dies all the same.
    _ = untraced(|| py.import(MODULE)?.call_method0("prepare_to_die"));
}
