//! Threads, context variables and the collector.

use std::ptr::NonNull;

use pyo3::ffi;
use rustc_hash::FxHashSet;

use super::{Obj, Owned};

/// Tells this thread from every other that the interpreter has had.
#[inline]
pub fn thread_id() -> u64 {
    // SAFETY: the recorder holds the GIL, so there is a thread state.
    unsafe { ffi::PyThreadState_GetID(ffi::PyThreadState_Get()) as u64 }
}

/// The [`thread_id`] of each thread that has not ended.
pub fn live_threads() -> FxHashSet<u64> {
    // SAFETY: the recorder holds the GIL, and a thread state is unlinked only by a thread that holds it.
    unsafe {
        let first = ffi::PyInterpreterState_ThreadHead(ffi::PyInterpreterState_Get());
        let threads =
            std::iter::successors(NonNull::new(first), |at| NonNull::new(ffi::PyThreadState_Next(at.as_ptr())));
        threads.map(|thread| ffi::PyThreadState_GetID(thread.as_ptr()) as u64).collect()
    }
}

/// Has a thread raise `KeyboardInterrupt` at its next instruction. It goes by `threading.get_ident`.
pub fn interrupt(_: pyo3::Python<'_>, ident: u64) {
    // SAFETY: the GIL is held, the class is static, and an unknown thread is passed over.
    unsafe { ffi::PyThreadState_SetAsyncExc(ident as _, ffi::PyExc_KeyboardInterrupt) };
}

/// `sys.modules`.
pub fn modules() -> Option<Owned> {
    // SAFETY: the recorder holds the GIL, and the interpreter owns the dict.
    unsafe { Obj::from_ptr(ffi::PyImport_GetModuleDict()) }.map(Obj::owned)
}

/// The globals of a module that is already imported.
pub fn module_globals(name: &str) -> Option<Owned> {
    modules()?.as_dict()?.find(name)?.module_globals().map(Obj::owned)
}

impl Obj {
    /// The value of this context variable in the current context.
    pub fn context_value(&self) -> Option<Owned> {
        let mut value = std::ptr::null_mut();
        // SAFETY: the call checks the type, and gives a new reference or null.
        unsafe {
            ffi::PyContextVar_Get(self.ptr(), std::ptr::null_mut(), &raw mut value);
            Owned::from_result(value)
        }
    }

    /// Sets this context variable, and returns the token that undoes it.
    pub fn set_context_value(&self, value: &Obj) -> Option<Owned> {
        // SAFETY: the call checks the type.
        unsafe { Owned::from_result(ffi::PyContextVar_Set(self.ptr(), value.ptr())) }
    }

    /// Undoes `set_context_value`, if this is still the same context. Returns whether it is.
    pub fn reset_context_value(&self, token: &Obj) -> bool {
        // SAFETY: the call checks both types.
        unsafe {
            let is_reset = ffi::PyContextVar_Reset(self.ptr(), token.ptr()) == 0;
            if !is_reset {
                ffi::PyErr_Clear();
            }
            is_reset
        }
    }
}

/// `gc.isenabled()`.
pub fn is_collector_on() -> bool {
    // SAFETY: the recorder holds the GIL.
    unsafe { ffi::PyGC_IsEnabled() != 0 }
}

/// Keeps the cycle collector from running finalizers in the middle of the recorder's work.
/// From 3.12 it runs only between instructions, and this does nothing.
pub struct CollectorPause(bool);

impl CollectorPause {
    #[inline]
    pub fn new() -> Self {
        // SAFETY: the recorder holds the GIL.
        Self(cfg!(not(Py_3_12)) && unsafe { ffi::PyGC_Disable() } != 0)
    }
}

impl Drop for CollectorPause {
    #[inline]
    fn drop(&mut self) {
        if self.0 {
            // SAFETY: the GIL is still held.
            unsafe { ffi::PyGC_Enable() };
        }
    }
}
