//! Hearing of garbage collections.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList};

use crate::active;
use crate::cpython::Obj;
use crate::cpython::runtime::is_collector_on;
use crate::recorder::Collection;

static CALLBACK: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

/// `gc.get_count` and `gc.get_threshold`, as they were before the program could replace them.
static GAUGES: PyOnceLock<[Py<PyAny>; 2]> = PyOnceLock::new();

#[pyfunction]
fn adb_release_cycles(phase: &str, details: &Bound<'_, PyDict>) {
    let generation = Obj::of(details).as_dict().and_then(|details| details.find("generation")?.as_int());
    let collection = match generation.filter(|_| phase == "start") {
        Some(2..) => Collection::Full,
        Some(_) if is_early(details.py()) == Some(true) => Collection::Requested,
        Some(1) => Collection::Automatic,
        _ => return,
    };
    active::tell(|recorder| recorder.before_collection(collection));
}

/// Whether Python would not have begun a collection by itself.
fn is_early(py: Python<'_>) -> Option<bool> {
    let youngest = |gauge: &Py<PyAny>| Obj::of(&gauge.bind(py).call0().ok()?).tuple_items().next()?.as_int();
    let [count, threshold] = GAUGES.get(py)?.each_ref().map(youngest);
    Some(!is_collector_on() || threshold? == 0 || count? < threshold?)
}

fn callbacks(py: Python<'_>) -> PyResult<Bound<'_, PyList>> {
    Ok(py.import("gc")?.getattr("callbacks")?.cast_into()?)
}

pub fn install(py: Python<'_>) -> PyResult<()> {
    let gauge = |name| py.import("gc")?.getattr(name).map(Bound::unbind);
    GAUGES.get_or_try_init(py, || PyResult::Ok([gauge("get_count")?, gauge("get_threshold")?]))?;
    let callback = CALLBACK.get_or_try_init(py, || {
        wrap_pyfunction!(adb_release_cycles, py).map(|function| function.into_any().unbind())
    })?;
    callbacks(py)?.append(callback)
}

pub fn uninstall(py: Python<'_>) -> PyResult<()> {
    let callbacks = callbacks(py)?;
    let ours = callbacks.iter().position(|callback| CALLBACK.get(py).is_some_and(|ours| callback.is(ours)));
    ours.map_or(Ok(()), |index| callbacks.del_item(index))
}
