//! The end of a thread's work, after which it takes no step that would finalize what it has dropped.

use pyo3::prelude::*;

use crate::active;

/// Finalizes what this thread has dropped, and what dies of that in turn.
pub fn finalize_dead(is_thread_ending: bool) {
    while active::with(|recorder| Some(recorder.release_dead(is_thread_ending))) == Some(true) {}
}

/// Does so when it dies itself. It is native, so that no other thread gets a turn in between.
#[pyclass(frozen, module = "adb._native")]
pub struct LastToGo {
    ends_thread: bool,
}

#[pymethods]
impl LastToGo {
    #[new]
    #[pyo3(signature = (*, ends_thread))]
    fn new(ends_thread: bool) -> Self {
        Self { ends_thread }
    }
}

impl Drop for LastToGo {
    fn drop(&mut self) {
        Python::try_attach(|py| {
            // An object can die while an exception is on its way.
            let pending = PyErr::take(py);
            finalize_dead(self.ends_thread);
            if let Some(error) = pending {
                error.restore(py);
            }
        });
    }
}
