//! What is written to stdout or stderr, or to their buffers. The stand-ins are native, so that they add no frame.

use std::cell::Cell;

use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyMemoryView, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::work::finalize_dead;
use crate::active;
use crate::cpython::{Obj, shutdown};

thread_local! {
    /// Whether a text stream is at work, whose bytes are recorded already as text.
    static IN_TEXT_STREAM: Cell<bool> = const { Cell::new(false) };
    /// Whether the [`Tee`] that is at work is stdout's. An earlier recording's stays if other code has wrapped it.
    static IN_TEE: Cell<Option<bool>> = const { Cell::new(None) };
}

/// Passes for a method in all but its type and its calls.
#[pyclass(frozen, subclass, weakref, module = "adb._native")]
pub struct StandIn(Py<PyAny>);

#[pymethods]
impl StandIn {
    fn __getattribute__<'py>(this: &Bound<'py, Self>, name: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        if name == "__call__" || name == "__deepcopy__" {
            return this.py().get_type::<PyAny>().call_method1("__getattribute__", (this, name));
        }
        this.get().0.bind(this.py()).getattr(name)
    }

    fn __repr__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        self.0.bind(py).repr()
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __deepcopy__(this: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        this
    }

    /// The stream refers to this, and the method back to the stream.
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.0)
    }
}

/// Stands in for a text stream's `write`.
#[pyclass(frozen, extends = StandIn, module = "adb._native")]
pub struct Tee {
    name: String,
}

#[pymethods]
impl Tee {
    #[new]
    fn new(name: String, write: Py<PyAny>) -> PyClassInitializer<Self> {
        PyClassInitializer::from(StandIn(write)).add_subclass(Self { name })
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        // What has died by now may have a finalizer that prints too.
        finalize_dead(false);
        let name = &this.get().name;
        let stream = Some(name == "stdout");
        let outer = IN_TEE.replace(stream);
        let written = shutdown::call(&this.as_super().get().0, arguments, keywords);
        IN_TEE.set(outer);
        let written = written?;
        let text = arguments.iter().next().or_else(|| keywords?.values().iter().next());
        if let Some(text) = text.filter(|_| outer != stream) {
            active::with(|recorder| recorder.output(name, Obj::of(&text)));
        }
        Ok(written)
    }
}

/// Stands in for a method of a text stream that may pass bytes on to the buffer.
#[pyclass(frozen, extends = StandIn, module = "adb._native")]
pub struct TextMethod;

#[pymethods]
impl TextMethod {
    #[new]
    fn new(method: Py<PyAny>) -> PyClassInitializer<Self> {
        PyClassInitializer::from(StandIn(method)).add_subclass(Self)
    }

    #[pyo3(signature = (*arguments, **keywords))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        arguments: &Bound<'py, PyTuple>,
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let outer = IN_TEXT_STREAM.replace(true);
        let result = shutdown::call(&this.as_super().get().0, arguments, keywords);
        IN_TEXT_STREAM.set(outer);
        result
    }
}

/// Stands in for a buffer's `write`.
#[pyclass(frozen, extends = StandIn, module = "adb._native")]
pub struct BufferTee {
    name: String,
}

#[pymethods]
impl BufferTee {
    #[new]
    fn new(name: String, write: Py<PyAny>) -> PyClassInitializer<Self> {
        PyClassInitializer::from(StandIn(write)).add_subclass(Self { name })
    }

    #[pyo3(signature = (data, /))]
    fn __call__<'py>(this: &Bound<'py, Self>, data: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let name = &this.get().name;
        let written = shutdown::call(&this.as_super().get().0, &PyTuple::new(data.py(), [data])?, None)?;
        // Without buffering, a write may take only a part, or nothing.
        let count = Obj::of(&written).as_int().filter(|_| !IN_TEXT_STREAM.get());
        match count.map(|count| decode(data, count as usize)) {
            Some(Some(text)) => _ = active::with(|recorder| recorder.output(name, Obj::of(&text))),
            Some(None) => crate::api::events::gap(&format!("cannot record some of {name}; write it as bytes")),
            None => {}
        }
        Ok(written)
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
