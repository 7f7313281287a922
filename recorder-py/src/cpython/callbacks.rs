//! Entry points that the interpreter calls, without PyO3's trampolines, which would double their cost.

use pyo3::ffi;

use super::Owned;

/// Drops objects from inside a tracing callback, such that their finalizers are traced.
pub fn drop_traced(objects: Vec<Owned>) {
    // SAFETY: the GIL is held. The interpreter entered tracing before the callback, and finds it so again.
    unsafe {
        let thread = ffi::PyThreadState_Get();
        ffi::PyThreadState_LeaveTracing(thread);
        drop(objects);
        ffi::PyThreadState_EnterTracing(thread);
    }
}

/// Runs Python code of which no tool hears a line.
pub fn untraced<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the GIL is held before and after the work, and entering nests.
    unsafe {
        let thread = ffi::PyThreadState_Get();
        ffi::PyThreadState_EnterTracing(thread);
        let result = work();
        ffi::PyThreadState_LeaveTracing(thread);
        result
    }
}

#[cfg(Py_3_12)]
pub use monitoring::{Callback, make_callback};

#[cfg(Py_3_12)]
mod monitoring {
    use pyo3::prelude::*;

    use super::ffi;
    use crate::cpython::Obj;

    /// A `sys.monitoring` callback.
    pub trait Callback {
        /// Takes the code, the line or offset, and the event's value if it has one.
        /// Returns whether this place should go on reporting this event.
        fn call(code: &Obj, number: usize, value: Option<&Obj>) -> bool;
    }

    /// Makes the function to register. `disable` is `sys.monitoring.DISABLE`.
    pub fn make_callback<'py, C: Callback>(disable: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let definition = Box::leak(Box::new(ffi::PyMethodDef {
            ml_name: c"adb".as_ptr(),
            ml_meth: ffi::PyMethodDefPointer { PyCFunctionFast: enter::<C> },
            ml_flags: ffi::METH_FASTCALL,
            ml_doc: std::ptr::null(),
        }));
        // SAFETY: the definition is never freed, and its flags match its function.
        unsafe { Bound::from_owned_ptr_or_err(disable.py(), ffi::PyCFunction_New(definition, disable.as_ptr())) }
    }

    unsafe extern "C" fn enter<C: Callback>(
        disable: *mut ffi::PyObject,
        arguments: *mut *mut ffi::PyObject,
        count: ffi::Py_ssize_t,
    ) -> *mut ffi::PyObject {
        // SAFETY: the interpreter holds the GIL and passes `count` live arguments.
        unsafe {
            let argument = |index: isize| (index < count).then(|| Obj::from_ptr(*arguments.offset(index))).flatten();
            let number = argument(1).and_then(Obj::as_int).unwrap_or(0).max(0) as usize;
            let wanted = argument(0).is_none_or(|code| C::call(code, number, argument(2)));
            ffi::Py_NewRef(if wanted { ffi::Py_None() } else { disable })
        }
    }
}
