//! Threads, context variables, the collector and forks.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::ffi;

use super::{Obj, Owned};

/// Tells this thread from every other that the interpreter has had.
#[inline]
pub fn thread_id() -> u64 {
    // SAFETY: the recorder holds the GIL, so there is a thread state.
    unsafe { ffi::PyThreadState_GetID(ffi::PyThreadState_Get()) as u64 }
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

    /// Undoes `set_context_value`, if this is still the same context.
    pub fn reset_context_value(&self, token: &Obj) {
        // SAFETY: the call checks both types.
        unsafe {
            if ffi::PyContextVar_Reset(self.ptr(), token.ptr()) != 0 {
                ffi::PyErr_Clear();
            }
        }
    }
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

/// A lock around state that holds Python objects, shared with a thread that does not have the GIL.
pub struct Shared<T>(Mutex<Option<Box<T>>>);

// SAFETY: the state is reached through `lock`, whose callers hold the GIL, or through `detached`,
// which gives out only a part that is `Send`.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    /// For threads that hold the GIL.
    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, Option<Box<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Works on a part of the state that has nothing to do with Python. False once the state is gone.
    pub fn detached<P: Send>(&self, part: fn(&mut T) -> &mut P, work: fn(&mut P)) -> bool {
        self.lock().as_deref_mut().map(part).map(work).is_some()
    }
}

/// The current [`Shared`] state. The child of a fork can forget it, since its lock may be held for ever there.
pub struct Current<T>(AtomicPtr<Shared<T>>);

impl<T: 'static> Current<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    #[inline]
    pub fn get(&self) -> Option<&'static Shared<T>> {
        // SAFETY: the pointer is null or was leaked by `set`.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    /// Leaks a few words, so that other threads can keep their reference.
    pub fn set(&self, state: T) -> &'static Shared<T> {
        let shared: &'static _ = Box::leak(Box::new(Shared(Mutex::new(Some(Box::new(state))))));
        self.0.store(std::ptr::from_ref(shared).cast_mut(), Ordering::Release);
        shared
    }

    pub fn forget(&self) {
        self.0.store(std::ptr::null_mut(), Ordering::Release);
    }
}

/// Has `handler` run in the child of every fork, before any Python code does.
pub fn after_fork(handler: extern "C" fn()) {
    #[cfg(unix)]
    // SAFETY: the handler is a function of this library, which is never unloaded.
    unsafe {
        libc::pthread_atfork(None, None, Some(handler))
    };
}
