//! What the taps read so often that it is worth doing natively.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyFloat, PyList};

#[pyfunction]
pub fn pack_floats<'py>(vector: &Bound<'py, PyAny>) -> Option<Bound<'py, PyBytes>> {
    let items = vector.cast_exact::<PyList>().ok()?.iter();
    let floats: Vec<f64> = items.map(|it| Some(it.cast_exact::<PyFloat>().ok()?.value())).collect::<Option<_>>()?;
    let packed: Vec<u8> = match floats.iter().all(|&float| f64::from(float as f32) == float) {
        true => [b'f'].into_iter().chain(floats.iter().flat_map(|&float| (float as f32).to_le_bytes())).collect(),
        false => [b'd'].into_iter().chain(floats.iter().flat_map(|float| float.to_le_bytes())).collect(),
    };
    Some(PyBytes::new(vector.py(), &packed))
}

#[pyfunction]
pub fn fast_paths() -> std::collections::BTreeMap<&'static str, bool> {
    crate::cpython::fast_paths().into()
}
