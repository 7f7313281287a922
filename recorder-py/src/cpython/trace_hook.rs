//! 3.11's one trace function for each thread, and who has it.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pyo3::ffi;

use super::frame::Frame;
use super::runtime::CollectorPause;
use super::{Obj, Owned};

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

    /// Someone else is about to set this thread's trace function. Returns whether `after_change` is wanted.
    fn before_change() -> bool;

    /// Called in the main thread: before its next instruction if the change was its own, or else when it next runs.
    fn after_change();
}

/// Has `before_change` called from now on. Audit hooks cannot be removed, so call this once.
pub fn watch_for_rivals<T: Tracer>() {
    type Hook = unsafe extern "C" fn(*const c_char, *mut ffi::PyObject, *mut c_void) -> c_int;
    unsafe extern "C" {
        fn PySys_AddAuditHook(hook: Hook, data: *mut c_void) -> c_int;
    }
    extern "C" fn changed<T: Tracer>(_: *mut c_void) -> c_int {
        T::after_change();
        0
    }
    unsafe extern "C" fn audit<T: Tracer>(event: *const c_char, _: *mut ffi::PyObject, _: *mut c_void) -> c_int {
        // SAFETY: an event's name is a null-terminated string.
        if unsafe { CStr::from_ptr(event) } == c"sys.settrace" && T::before_change() {
            // SAFETY: any thread may ask. It fails only if the queue is full.
            if unsafe { ffi::Py_AddPendingCall(Some(changed::<T>), std::ptr::null_mut()) } != 0 && is_main_thread() {
                T::after_change();
            }
        }
        0
    }
    // SAFETY: the GIL is held, and the hook is a function of this library, which is never unloaded.
    if unsafe { PySys_AddAuditHook(audit::<T>, std::ptr::null_mut()) } != 0 {
        // SAFETY: the GIL is held.
        unsafe { ffi::PyErr_Clear() };
    }
}

pub fn is_main_thread() -> bool {
    unsafe extern "C" {
        fn _PyOS_IsMainThread() -> c_int;
    }
    // SAFETY: the GIL is held.
    unsafe { _PyOS_IsMainThread() != 0 }
}

#[derive(PartialEq, Eq)]
pub enum Holder {
    Nobody,
    Us,
    Rival,
}

/// A thread's place for a trace function: the start of `PyThreadState`, as 3.11's public header has it.
///
/// No function tells whose a C trace function is. Setting it here also raises no audit event,
/// whose hooks could run the program's code.
#[repr(C)]
pub struct ThreadHook {
    _links: [*mut c_void; 3],
    _counters: [c_int; 7],
    _frame_and_profiler: [*mut c_void; 2],
    function: Cell<Option<ffi::Py_tracefunc>>,
}

impl ThreadHook {
    pub fn with_current<R>(work: impl FnOnce(&Self) -> R) -> R {
        // SAFETY: the GIL is held, so there is a thread state.
        work(unsafe { &*ffi::PyThreadState_Get().cast() })
    }

    /// Visits every thread that exists now. `visit` must run no Python code.
    pub fn each(mut visit: impl FnMut(&Self)) {
        // SAFETY: the GIL is held, and a thread state is unlinked only by a thread that holds it.
        unsafe {
            let mut thread = ffi::PyInterpreterState_ThreadHead(ffi::PyInterpreterState_Get());
            while !thread.is_null() {
                visit(&*thread.cast());
                thread = ffi::PyThreadState_Next(thread);
            }
        }
    }

    pub fn holder(&self) -> Holder {
        match self.function.get() {
            None => Holder::Nobody,
            Some(function) if function as usize == OURS.load(Relaxed) => Holder::Us,
            Some(_) => Holder::Rival,
        }
    }

    /// Returns whether the hook is ours now.
    pub fn take_if_free<T: Tracer>(&self) -> bool {
        if self.holder() == Holder::Nobody {
            let ours: ffi::Py_tracefunc = enter::<T>;
            OURS.store(ours as usize, Relaxed);
            self.set(Some(ours));
        }
        self.holder() == Holder::Us
    }

    pub fn vacate(&self) {
        self.set(None);
    }

    fn set(&self, function: Option<ffi::Py_tracefunc>) {
        self.function.set(function);
        // SAFETY: this is a thread state. Leaving makes the interpreter see anew whether it has a function.
        unsafe {
            ffi::PyThreadState_EnterTracing(self.raw());
            ffi::PyThreadState_LeaveTracing(self.raw());
        }
    }

    /// Visits the thread's frames, innermost first.
    pub fn each_frame(&self, mut visit: impl FnMut(&Frame)) {
        let _pause = CollectorPause::new();
        // SAFETY: this is a thread state.
        let innermost = unsafe { Owned::from_result(ffi::PyThreadState_GetFrame(self.raw()).cast()) };
        if let Some(frame) = innermost.as_deref().and_then(Obj::as_frame) {
            visit(frame);
            frame.callers().for_each(|caller| visit(&caller));
        }
    }

    fn raw(&self) -> *mut ffi::PyThreadState {
        std::ptr::from_ref(self).cast_mut().cast()
    }
}

/// The address of the function that was installed, since a generic function need not have just one.
static OURS: AtomicUsize = AtomicUsize::new(0);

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
        ffi::PyTrace_EXCEPTION => argument.and_then(|triple| triple.tuple_items().nth(1)).map(TraceEvent::Exception),
        _ => None,
    };
    if let Some((frame, event)) = frame.and_then(Obj::as_frame).zip(event) {
        T::trace(frame, event);
    }
    0
}
