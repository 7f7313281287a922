//! What is written to stdout or stderr, or to their buffers. The stand-ins are native, so that they add no frame.

use std::cell::Cell;

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyMemoryView, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use crate::active;
use crate::cpython::{Obj, shutdown};

thread_local! {
    /// Whether a text stream is at work, whose bytes are recorded already as text.
    static IN_TEXT_STREAM: Cell<bool> = const { Cell::new(false) };
    /// Whether the [`Tee`] that is at work is stdout's. An earlier recording's stays if other code has wrapped it.
    static IN_TEE: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Stands in for a text stream's `write`.
#[pyclass(frozen, module = "adb._native")]
pub struct Tee {
    name: String,
    write: Py<PyAny>,
}

#[pymethods]
impl Tee {
    #[new]
    fn new(name: String, write: Py<PyAny>) -> Self {
        Self { name, write }
    }

    #[pyo3(signature = (text, /))]
    fn __call__<'py>(&self, text: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        // A temporary among `print`'s arguments has died by now, and its finalizer may print too.
        active::tell(|recorder| recorder.heap.release_orphans());
        let (arguments, stream) = (PyTuple::new(text.py(), [text])?, Some(self.name == "stdout"));
        let outer = IN_TEE.replace(stream);
        let written = shutdown::call(&self.write, &arguments, None);
        IN_TEE.set(outer);
        let written = written?;
        if outer != stream {
            active::with(|recorder| recorder.output(&self.name, Obj::of(text)));
        }
        Ok(written)
    }

    /// The stream refers to this, and `write` back to the stream.
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.write)
    }
}

/// Stands in for a method of a text stream that may pass bytes on to the buffer.
#[pyclass(frozen, module = "adb._native")]
pub struct TextMethod(Py<PyAny>);

#[pymethods]
impl TextMethod {
    #[new]
    fn new(method: Py<PyAny>) -> Self {
        Self(method)
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        &self,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let outer = IN_TEXT_STREAM.replace(true);
        let result = shutdown::call(&self.0, arguments, keywords);
        IN_TEXT_STREAM.set(outer);
        result
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.0)
    }
}

/// Stands in for a buffer's `write`.
#[pyclass(frozen, module = "adb._native")]
pub struct BufferTee {
    name: String,
    write: Py<PyAny>,
}

#[pymethods]
impl BufferTee {
    #[new]
    fn new(name: String, write: Py<PyAny>) -> Self {
        Self { name, write }
    }

    #[pyo3(signature = (data, /))]
    fn __call__<'py>(&self, data: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let written = shutdown::call(&self.write, &PyTuple::new(data.py(), [data])?, None)?;
        // Without buffering, a write may take only a part, or nothing.
        let count = Obj::of(&written).as_int().filter(|_| !IN_TEXT_STREAM.get());
        match count.map(|count| decode(data, count as usize)) {
            Some(Some(text)) => _ = active::with(|recorder| recorder.output(&self.name, Obj::of(&text))),
            Some(None) => crate::api::events::gap(&format!("cannot record some of {}; write it as bytes", self.name)),
            None => {}
        }
        Ok(written)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.write)
    }
}

/// The first bytes of a built-in buffer, as text from which they can be got back.
fn decode<'py>(data: &Bound<'py, PyAny>, count: usize) -> Option<Bound<'py, PyString>> {
    let is_builtin = data.is_exact_instance_of::<PyBytes>()
        || data.is_exact_instance_of::<PyByteArray>()
        || data.is_exact_instance_of::<PyMemoryView>();
    let whole = is_builtin.then(|| data.py().get_type::<PyBytes>().call1((data,)))?.ok()?;
    let taken = PyBytes::new(data.py(), whole.cast::<PyBytes>().ok()?.as_bytes().get(..count)?);
    PyString::from_encoded_object(&taken, Some(c"utf-8"), Some(c"surrogateescape")).ok()
}
