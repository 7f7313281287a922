//! What the Python layer needs to know of trace files. The functions are documented in `_native.pyi`.

use std::path::PathBuf;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::api::control::refusal;
use crate::faults;

#[pyfunction]
pub fn is_trace(path: PathBuf) -> bool {
    matches!(adb_trace::format_of(&path), Ok(Some(_)))
}

#[pyfunction]
pub fn make_room(path: PathBuf) -> PyResult<()> {
    adb_trace::make_room(&path).map(drop).map_err(refusal)
}

#[pyfunction]
pub fn summary(path: PathBuf) -> Option<String> {
    faults::contain(|| adb_cli::summary(&path))?.inspect_err(|error| faults::warn(&error.to_string())).ok()
}

#[pyfunction]
pub fn parse_size(text: &str) -> PyResult<u64> {
    adb_cli::settings::parse_size(text).map_err(|error| PyValueError::new_err(error.to_string()))
}
