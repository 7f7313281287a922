//! Forks. The recorder's threads end just before one, so the child inherits no lock that is held,
//! and Python sees no thread to warn of.

use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;

use super::gate::{self, State};
use super::{Active, CURRENT, remove_hooks};
use crate::cpython::Owned;
use crate::cpython::process::{around_forks, holds_gil};
use crate::cpython::runtime::CollectorPause;
use crate::debugger::Doorway;
use crate::{faults, ticker};

/// Whether the recorder was at rest when the latest fork began.
static AT_REST: AtomicBool = AtomicBool::new(false);

pub fn watch() {
    // Unlike Python's own hooks for forks, this leaves no moment in which another thread could take a step.
    extern "C" fn before() {
        let can_rest = holds_gil() && gate::state() == State::Open;
        AT_REST.store(can_rest && faults::contain(rest).flatten().is_some(), Relaxed);
    }
    extern "C" fn in_child() {
        gate::reset();
        if !AT_REST.load(Relaxed) {
            CURRENT.forget();
        }
    }
    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| around_forks(before, in_child));
}

fn rest() -> Option<()> {
    let ticker = CURRENT.get().lock().ok()?.as_deref_mut()?.ticker.take();
    ticker.into_iter().for_each(ticker::Ticker::stop);
    let mut guard = CURRENT.get().lock().ok()?;
    let recorder = &mut guard.as_deref_mut()?.recorder;
    recorder.heap.log.pause();
    recorder.hasten_upkeep();
    if cfg!(Py_3_12) {
        ticker::outlast_threads();
    }
    Some(())
}

/// In a child: goes on recording to `path`, or without one stops. Returns whether it is recording.
pub fn leave_parent(py: Python<'_>, path: Option<PathBuf>) -> bool {
    let (inherited, _) = CURRENT.get().replace(None);
    let follow = |mut active: Box<Active>| {
        let _pause = CollectorPause::new();
        active.recorder.forget_debugger();
        let follows = path.and_then(|path| faults::contain(|| active.recorder.follow_fork(path))?).is_some();
        if !follows {
            let (log, released) = active.recorder.heap.into_parts();
            log.into_redactor();
            return (false, released);
        }
        let released = active.recorder.heap.hand_back().unwrap_or_default();
        active.doorway = Doorway::new(active.recorder.path());
        CURRENT.get().replace(Some(active));
        (true, released)
    };
    let (follows, released) = inherited.map(follow).unwrap_or_default();
    release_living(released);
    gate::set(if follows { State::Open } else { State::Shut });
    if !follows {
        remove_hooks(py);
    }
    follows
}

/// What only the recorder held had died before the fork, so its finalizer is the parent's to run.
fn release_living(objects: Vec<Owned>) {
    objects.into_iter().filter(|object| object.reference_count() == 1).for_each(std::mem::forget);
}
