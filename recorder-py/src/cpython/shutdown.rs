//! Running the program's code from native frames, on a thread that may outlive the interpreter.
//!
//! Up to 3.13, a daemon thread that wants the GIL during shutdown is ended with `pthread_exit`. That unwinds
//! its stack, and aborts the process at a Rust frame. So such a thread is parked for good, as 3.14 does itself.

use std::hint::black_box;
use std::mem::{forget, transmute};
use std::ptr::null_mut;

use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

type Pointer = *mut PyObject;

struct Park;

impl Drop for Park {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

/// It needs a frame of its own. Inlined into a function that cannot unwind, its guard would become part of
/// the path to an abort, which `pthread_exit` passes over.
#[inline(never)]
fn park_if_ended<T>(work: impl FnOnce() -> T) -> T {
    let guard = Park;
    let result = work();
    forget(guard);
    result
}

/// Calls something that may give up the GIL.
pub fn call<'py>(
    callable: &Py<PyAny>,
    arguments: &Bound<'py, PyTuple>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    type Declared = unsafe extern "C" fn(Pointer, Pointer, Pointer) -> Pointer;
    type Unwinding = unsafe extern "C-unwind" fn(Pointer, Pointer, Pointer) -> Pointer;
    let keywords = keywords.map_or(null_mut(), Bound::as_ptr);
    // SAFETY: the two types differ only in whether the function may unwind, which `black_box` keeps the
    // optimizer from ruling out. The GIL is held, and the call gives a new reference or sets an error.
    unsafe {
        let call = black_box(transmute::<Declared, Unwinding>(ffi::PyObject_Call));
        let result = park_if_ended(|| call(callable.as_ptr(), arguments.as_ptr(), keywords));
        Bound::from_owned_ptr_or_err(arguments.py(), result)
    }
}

/// Drops an object's last reference, which may run a finalizer.
///
/// # Safety
/// The GIL is held, and the caller owns the reference.
#[inline(never)]
pub(super) unsafe extern "C" fn drop_last(object: Pointer) {
    // SAFETY: as in `call`, and the caller vouches for the rest.
    unsafe {
        let drop = transmute::<unsafe extern "C" fn(Pointer), unsafe extern "C-unwind" fn(Pointer)>(ffi::Py_DecRef);
        park_if_ended(|| black_box(drop)(object));
    }
}
