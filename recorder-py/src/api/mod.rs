//! The functions of `adb._native`. Their documentation is in `_native.pyi`.

pub mod control;
pub mod debugging;
pub mod events;
pub mod quiet;
pub mod reading;

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// The context variable that holds the handle of the current run or task.
pub fn span_variable(py: Python<'_>) -> PyResult<&Bound<'_, PyAny>> {
    static VARIABLE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let make = || py.import("_contextvars")?.getattr("ContextVar")?.call1(("adb_span",)).map(Bound::unbind);
    Ok(VARIABLE.get_or_try_init(py, make)?.bind(py))
}
