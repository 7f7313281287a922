//! Who may go into the recorder. Every line of user code does, so a halt holds the other threads by keeping them out.
//!
//! The GIL orders all access.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use pyo3::Python;

use crate::cpython::runtime::{live_threads, thread_id};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    /// There is no recording, or a call is inside it.
    Shut,
    Open,
    /// One thread has halted the program.
    Held,
}

static STATE: AtomicU8 = AtomicU8::new(State::Shut as u8);
static HOLDING: AtomicBool = AtomicBool::new(false);
static HOLDER: Mutex<Option<Holder>> = Mutex::new(None);
static RELEASED: Condvar = Condvar::new();

struct Holder {
    thread: u64,
    /// The threads with a higher id work for it.
    helpers_after: u64,
}

#[inline]
pub fn state() -> State {
    match STATE.load(Relaxed) {
        1 => State::Open,
        2 => State::Held,
        _ => State::Shut,
    }
}

#[inline]
pub fn set(state: State) {
    STATE.store(state as u8, Relaxed);
}

/// Goes in, and shuts the gate. Returns the state to [`set`] on the way out. While it waits, other threads run.
#[inline]
pub fn pass() -> Option<State> {
    let state = if STATE.load(Relaxed) == State::Open as u8 { State::Open } else { await_turn()? };
    set(State::Shut);
    Some(state)
}

#[cold]
fn await_turn() -> Option<State> {
    while state() == State::Held {
        let own = thread_id();
        let bars =
            |holder: &mut Option<Holder>| holder.as_ref().is_some_and(|it| own != it.thread && own <= it.helpers_after);
        if !bars(&mut holder()) {
            break;
        }
        Python::try_attach(|py| py.detach(|| drop(RELEASED.wait_while(holder(), bars))))?;
    }
    Some(state()).filter(|&state| state != State::Shut)
}

fn holder() -> MutexGuard<'static, Option<Holder>> {
    HOLDER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the program is halted, even while the halted thread is inside the recorder.
pub fn is_held() -> bool {
    HOLDING.load(Relaxed)
}

/// Whether this thread has halted it.
pub fn is_holder() -> bool {
    holder().as_ref().is_some_and(|holder| holder.thread == thread_id())
}

/// Lets every thread in until the holder's work is done, which may be waiting for one. This needs no GIL.
pub fn admit_all() {
    holder().iter_mut().filter(|holder| holder.helpers_after < u64::MAX).for_each(|holder| holder.helpers_after = 0);
    RELEASED.notify_all();
}

/// Keeps the other threads out until it is dropped.
pub struct Hold(());

impl Hold {
    pub fn begin() -> Option<Self> {
        (state() == State::Open).then(|| {
            *holder() = Some(Holder { thread: thread_id(), helpers_after: u64::MAX });
            HOLDING.store(true, Relaxed);
            set(State::Held);
            Self(())
        })
    }

    /// Lets in the threads that begin during some work, which may be waiting for them. Also says whether
    /// [all](admit_all) came to be let in.
    pub fn with_helpers<T>(&self, work: impl FnOnce() -> T) -> (T, bool) {
        let admit = |after| holder().as_mut().map(|holder| std::mem::replace(&mut holder.helpers_after, after));
        admit(live_threads().into_iter().max().unwrap_or(u64::MAX));
        (work(), admit(u64::MAX) == Some(0))
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        if state() == State::Held {
            set(State::Open);
        }
        HOLDING.store(false, Relaxed);
        *holder() = None;
        RELEASED.notify_all();
    }
}

/// For the child of a fork, in which nothing is halted.
pub fn reset() {
    set(State::Shut);
    HOLDING.store(false, Relaxed);
}
