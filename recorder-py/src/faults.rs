//! Panics, which the program must not see, and the recorder's warnings.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;

/// Names a [`Site`] at which to fail, in order to see what a fault costs.
const FAULT_VARIABLE: &str = "ADB_FAULT";

/// Where the latest panic was. Its message is not kept, as it could quote the program's data.
static PLACE: Mutex<String> = Mutex::new(String::new());

/// The warnings that wait to be collected, while they are kept off stderr.
static HELD: Mutex<Option<Vec<String>>> = Mutex::new(None);

/// Where a fault can be asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Start,
    Layout,
    Step,
    Timer,
    Stop,
}

impl Site {
    pub fn asked_for() -> Option<Self> {
        Some(match std::env::var(FAULT_VARIABLE).ok()?.as_str() {
            "start" => Self::Start,
            "layout" => Self::Layout,
            "step" => Self::Step,
            "timer" => Self::Timer,
            "stop" => Self::Stop,
            _ => return None,
        })
    }

    /// Panics if this is the site that was asked for.
    #[track_caller]
    pub fn pass(self, asked_for: Option<Self>) {
        assert!(asked_for != Some(self), "{FAULT_VARIABLE} is set");
    }
}

/// Keeps panics on every thread off the program's stderr. Other extensions have panic hooks of their own.
pub fn silence_panics() {
    std::panic::set_hook(Box::new(|panic| {
        *PLACE.lock().unwrap_or_else(PoisonError::into_inner) =
            panic.location().map(|place| format!(" at {}:{}", place.file(), place.line())).unwrap_or_default();
    }));
}

/// Gives nothing if the work panics.
#[inline]
pub fn contain<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// What to tell the user of the latest panic.
pub fn describe_panic() -> String {
    format!("the recorder failed{}; please report this", PLACE.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Tells the user, on the real stderr and without failing if that is closed, unless warnings are being held.
pub fn warn(message: &str) {
    let message = adb_trace::visible(message);
    match &mut *HELD.lock().unwrap_or_else(PoisonError::into_inner) {
        Some(held) => held.push(message.into_owned()),
        // One write, so that the line is not torn by another process's.
        None => _ = std::io::stderr().write_all(format!("adb: {message}\n").as_bytes()),
    }
}

/// Sets whether warnings are held from now on, and hands over those held so far.
#[pyfunction]
pub fn hold_warnings(hold: bool) -> Vec<String> {
    let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
    std::mem::replace(&mut *held, hold.then(Vec::new)).unwrap_or_default()
}
