//! What the taps read so often that it is worth doing natively.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

#[pyfunction]
pub fn copy_if_plain<'py>(mapping: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyDict>>> {
    let has_plain_keys = |dict: &&Bound<'_, PyDict>| dict.iter().all(|(key, _)| key.is_exact_instance_of::<PyString>());
    mapping.cast_exact::<PyDict>().ok().filter(has_plain_keys).map(PyDictMethods::copy).transpose()
}
