//! Hearing of garbage collections.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList};

use crate::active;
use crate::cpython::Obj;

static CALLBACK: PyOnceLock<Py<PyAny>> = PyOnceLock::new();

#[pyfunction]
fn adb_release_cycles(phase: &str, details: &Bound<'_, PyDict>) {
    const MIDDLE: i64 = 1;
    let generation = Obj::of(details).as_dict().and_then(|details| details.find("generation")?.as_int());
    if phase == "start" && generation >= Some(MIDDLE) {
        active::tell(|recorder| recorder.before_collection(generation > Some(MIDDLE)));
    }
}

fn callbacks(py: Python<'_>) -> PyResult<Bound<'_, PyList>> {
    Ok(py.import("gc")?.getattr("callbacks")?.cast_into()?)
}

pub fn install(py: Python<'_>) -> PyResult<()> {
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
