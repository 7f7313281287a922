//! Entry points that the interpreter calls, without PyO3's trampolines, which would double their cost.

use pyo3::ffi;

use super::{Obj, Owned};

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

#[cfg(Py_3_12)]
pub use monitoring::{Callback, make_callback};

#[cfg(Py_3_12)]
mod monitoring {
    use pyo3::prelude::*;

    use super::*;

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

#[cfg(not(Py_3_12))]
pub use legacy::{TraceEvent, Tracer, trace_all_threads, trace_this_thread, watch_for_rivals};

#[cfg(not(Py_3_12))]
mod legacy {
    use std::ffi::{CStr, c_char, c_int, c_void};

    use super::super::frame::Frame;
    use super::*;

    unsafe extern "C" {
        fn _PyEval_SetTrace(
            thread: *mut ffi::PyThreadState,
            function: Option<ffi::Py_tracefunc>,
            argument: *mut ffi::PyObject,
        ) -> c_int;
    }

    pub enum TraceEvent<'a> {
        Call,
        Line,
        Opcode,
        /// With what was returned or yielded, or nothing if an exception ended the frame.
        Return(Option<&'a Obj>),
        Exception(&'a Obj),
    }

    /// A C trace function.
    pub trait Tracer {
        fn trace(frame: &Frame, event: TraceEvent<'_>);

        /// Someone is about to set this thread's trace function, perhaps the tracer itself.
        fn before_change();
    }

    /// Has `before_change` called from now on. Audit hooks cannot be removed, so call this once.
    pub fn watch_for_rivals<T: Tracer>() {
        type Hook = unsafe extern "C" fn(*const c_char, *mut ffi::PyObject, *mut c_void) -> c_int;
        unsafe extern "C" {
            fn PySys_AddAuditHook(hook: Hook, data: *mut c_void) -> c_int;
        }
        unsafe extern "C" fn audit<T: Tracer>(event: *const c_char, _: *mut ffi::PyObject, _: *mut c_void) -> c_int {
            // SAFETY: an event's name is a null-terminated string.
            if unsafe { CStr::from_ptr(event) } == c"sys.settrace" {
                T::before_change();
            }
            0
        }
        // SAFETY: the GIL is held, and the hook is a function of this library, which is never unloaded.
        if unsafe { PySys_AddAuditHook(audit::<T>, std::ptr::null_mut()) } != 0 {
            // SAFETY: the GIL is held.
            unsafe { ffi::PyErr_Clear() };
        }
    }

    /// Turns tracing on or off in every thread that exists now.
    pub fn trace_all_threads<T: Tracer>(on: bool) {
        // SAFETY: the GIL is held, and a thread state is unlinked only by a thread that holds it.
        unsafe {
            let mut thread = ffi::PyInterpreterState_ThreadHead(ffi::PyInterpreterState_Get());
            while !thread.is_null() {
                if _PyEval_SetTrace(thread, on.then_some(enter::<T>), std::ptr::null_mut()) != 0 {
                    ffi::PyErr_Clear();
                }
                thread = ffi::PyThreadState_Next(thread);
            }
        }
    }

    pub fn trace_this_thread<T: Tracer>() {
        // SAFETY: the GIL is held.
        unsafe { ffi::PyEval_SetTrace(Some(enter::<T>), std::ptr::null_mut()) };
    }

    unsafe extern "C" fn enter<T: Tracer>(
        _: *mut ffi::PyObject,
        frame: *mut ffi::PyFrameObject,
        what: c_int,
        argument: *mut ffi::PyObject,
    ) -> c_int {
        // SAFETY: the interpreter holds the GIL and keeps both alive during the call.
        let (frame, argument) = unsafe { (Obj::from_ptr(frame.cast()), Obj::from_ptr(argument)) };
        let event = match what {
            ffi::PyTrace_CALL => Some(TraceEvent::Call),
            ffi::PyTrace_LINE => Some(TraceEvent::Line),
            ffi::PyTrace_OPCODE => Some(TraceEvent::Opcode),
            ffi::PyTrace_RETURN => Some(TraceEvent::Return(argument)),
            ffi::PyTrace_EXCEPTION => {
                argument.and_then(|triple| triple.tuple_items().nth(1)).map(TraceEvent::Exception)
            }
            _ => None,
        };
        if let Some((frame, event)) = frame.and_then(Obj::as_frame).zip(event) {
            T::trace(frame, event);
        }
        0
    }
}
