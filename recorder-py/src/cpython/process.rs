//! State that is shared with the recorder's own threads, and forks.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{LockResult, Mutex, MutexGuard};

use pyo3::ffi;

/// A lock around state that holds Python objects, shared with a thread that does not have the GIL.
pub struct Shared<T>(Mutex<Option<Box<T>>>);

// SAFETY: the state is reached through `lock`, whose callers hold the GIL, or through `detached`,
// which gives out only a part that is `Send`.
unsafe impl<T> Sync for Shared<T> {}

impl<T> Shared<T> {
    /// For threads that hold the GIL. Fails if `detached` has panicked.
    #[inline]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, Option<Box<T>>>> {
        self.0.lock()
    }

    /// Puts another state in, and returns the one that was there and whether it is sound.
    pub fn replace(&self, state: Option<Box<T>>) -> (Option<Box<T>>, bool) {
        let mut guard = self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let is_sound = !self.0.is_poisoned();
        self.0.clear_poison();
        (std::mem::replace(&mut guard, state), is_sound)
    }

    /// Works on a part of the state that has nothing to do with Python.
    pub fn detached<P: Send, R>(&self, part: fn(&mut T) -> &mut P, work: impl FnOnce(&mut P) -> R + Send) -> Option<R> {
        self.lock().ok()?.as_deref_mut().map(part).map(work)
    }
}

/// The process's [`Shared`] state. The child of a fork can forget it, since its lock may be held for ever there.
pub struct Current<T>(AtomicPtr<Shared<T>>);

impl<T: 'static> Current<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()))
    }

    /// For threads that hold the GIL.
    #[inline]
    pub fn get(&self) -> &'static Shared<T> {
        // SAFETY: the pointer is null or was leaked by `make`.
        unsafe { self.0.load(Ordering::Relaxed).as_ref() }.unwrap_or_else(|| self.make())
    }

    #[cold]
    fn make(&self) -> &'static Shared<T> {
        let shared: &'static _ = Box::leak(Box::new(Shared(Mutex::new(None))));
        self.0.store(std::ptr::from_ref(shared).cast_mut(), Ordering::Relaxed);
        shared
    }

    pub fn forget(&self) {
        self.0.store(std::ptr::null_mut(), Ordering::Relaxed);
    }
}

pub fn holds_gil() -> bool {
    // SAFETY: any thread may ask.
    unsafe { ffi::PyGILState_Check() != 0 }
}

/// Has `before` run just before every fork, and `in_child` in its child before any Python code does.
pub fn around_forks(before: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the handlers are functions of this library, which is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
}
