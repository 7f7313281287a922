//! The parts of `adb._taps.quiet` that run for every event. None of them runs the program's code.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyString, PyTuple, PyType};

use crate::cpython::Obj;

#[pyfunction]
#[pyo3(signature = (value, base, /))]
pub fn is_a(value: &Bound<'_, PyAny>, base: &Bound<'_, PyType>) -> bool {
    Obj::of(base).as_type().is_some_and(|base| Obj::of(value).ty().extends(base))
}

#[pyfunction]
#[pyo3(signature = (kind, name, /))]
pub fn definer<'py>(kind: &Bound<'py, PyType>, name: &Bound<'py, PyString>) -> Option<Bound<'py, PyAny>> {
    let has_name = |namespace: &Obj| namespace.as_dict().is_some_and(|it| it.get(Obj::of(name)).is_some());
    let mut lineage = Obj::of(kind).as_type()?.resolution_order();
    lineage.find(|base| base.namespace().is_some_and(|it| has_name(&it))).map(|base| base.bind(kind.py()))
}

#[pyfunction]
#[pyo3(signature = (value, /))]
pub fn text<'py>(value: &Bound<'py, PyAny>) -> Bound<'py, PyAny> {
    let plain = value.is_instance_of::<PyString>().then(|| Obj::of(value).base_scalar()).flatten();
    plain.map_or_else(|| PyString::new(value.py(), "").into_any(), |plain| plain.bind(value.py()))
}

#[pyfunction]
#[pyo3(signature = (sequence, /))]
pub fn items<'py>(sequence: &Bound<'py, PyAny>) -> Vec<Bound<'py, PyAny>> {
    match sequence.cast::<PyList>() {
        Ok(list) => list.iter().collect(),
        Err(_) => sequence.cast::<PyTuple>().into_iter().flatten().collect(),
    }
}

#[pyfunction]
#[pyo3(signature = (mapping, /))]
pub fn entries<'py>(mapping: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
    if let Some(copy) = copy_if_plain(mapping)? {
        return Ok(copy);
    }
    // They are taken in one go, as a collection could let another thread write.
    let pairs = Vec::from_iter(mapping.cast::<PyDict>().into_iter().flatten());
    let entries = PyDict::new(mapping.py());
    for (key, value) in pairs.iter().filter(|(key, _)| key.is_instance_of::<PyString>()) {
        entries.set_item(text(key), value)?;
    }
    Ok(entries)
}

#[pyfunction]
pub fn copy_if_plain<'py>(mapping: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyDict>>> {
    let has_plain_keys = |dict: &&Bound<'_, PyDict>| dict.iter().all(|(key, _)| key.is_exact_instance_of::<PyString>());
    mapping.cast_exact::<PyDict>().ok().filter(has_plain_keys).map(PyDictMethods::copy).transpose()
}
