//! What pydantic's `ValidationError` says. It keeps that in Rust, where no field shows it.

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::active;
use crate::classes::VALIDATION_ERROR;
use crate::cpython::Obj;

pub fn is_needed(exception: &Obj) -> bool {
    exception.ty().c_name() == VALIDATION_ERROR.as_bytes()
}

/// Gives the recorder an exception's list of errors. Making it takes `str` of what a validator raised,
/// which can run Python code, so this is done from outside the recorder.
pub fn supply(exception: &Obj) -> Option<()> {
    Python::try_attach(|py| {
        let options = [("include_url", false), ("include_context", false)].into_py_dict(py).ok()?;
        let errors = exception.bind(py).call_method("errors", (), Some(&options)).ok()?;
        active::with(|recorder| recorder.heap.explain(exception, Obj::of(&errors)))
    })?
}
