//! What the Python side needs for a debugger.

use std::os::unix::process::parent_id;
use std::time::Duration;

use adb_link::Cause;
use pyo3::exceptions::PyEOFError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::control::refusal;
use crate::active::{self, Remote, gate};
use crate::cpython::{Obj, callbacks, shutdown};

const KNOCK_INTERVAL: Duration = Duration::from_millis(1);

#[pyfunction]
pub fn await_debugger(py: Python<'_>) -> PyResult<()> {
    let (remote, parent) = (Remote::get(), parent_id());
    remote.doorway(|doorway| doorway.open()).transpose().map_err(refusal)?;
    py.detach(|| {
        while remote.net(|net| net.link.is_none()) == Some(true) && parent_id() == parent {
            remote.doorway(|doorway| doorway.answer(remote));
            std::thread::sleep(KNOCK_INTERVAL);
        }
    });
    active::tell(|recorder| recorder.halt_now(Cause::Start));
    Ok(())
}

#[pyfunction]
pub fn await_input() -> PyResult<()> {
    let stdin = rustix::stdio::stdin();
    if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&Timespec::default())) == Ok(0) {
        if gate::is_holder() {
            return Err(PyEOFError::new_err("an `eval` cannot wait for input; give the line first, with `input TEXT`"));
        }
        active::tell(|recorder| recorder.pause_here(Cause::Input));
    }
    Ok(())
}

#[pyfunction]
pub fn await_turn() -> Option<String> {
    loop {
        let link = active::with(|recorder| {
            recorder.pause_here(Cause::Turn);
            recorder.net.link.clone()
        });
        if let Some(text) = link?.take_said() {
            return Some(text);
        }
    }
}

#[pyfunction]
#[pyo3(signature = (function, *arguments))]
pub fn untraced<'py>(function: Py<PyAny>, arguments: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
    callbacks::untraced(|| shutdown::call(&function, arguments, None))
}

#[pyfunction]
pub fn store_variable(frame: &Bound<'_, PyAny>, name: &str) {
    if let Some(frame) = Obj::of(frame).as_frame() {
        frame.store_locals();
        active::tell(|recorder| _ = recorder.note_assignment(frame, name));
    }
}
