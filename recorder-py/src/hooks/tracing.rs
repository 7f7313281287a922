//! The back end for 3.11: a C trace function, which each thread has to be given.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use pyo3::prelude::*;

use super::{explain_if_raised_in, report, report_line};
use crate::cpython::callbacks::{TraceEvent, Tracer, trace_all_threads, trace_this_thread, watch_for_rivals};
use crate::cpython::frame::Frame;
use crate::recorder::{Exit, Recorder};

static INSTALLED: AtomicBool = AtomicBool::new(false);

/// Whether it is adb that is setting a trace function.
static SETTING: AtomicBool = AtomicBool::new(false);

pub fn install(_: Python<'_>) -> PyResult<()> {
    static WATCHING: Once = Once::new();
    WATCHING.call_once(watch_for_rivals::<Hook>);
    trace_all_threads::<Hook>(true);
    INSTALLED.store(true, Relaxed);
    Ok(())
}

pub fn uninstall(_: Python<'_>) -> PyResult<()> {
    if INSTALLED.swap(false, Relaxed) {
        trace_all_threads::<Hook>(false);
    }
    Ok(())
}

pub fn join_this_thread() {
    if INSTALLED.load(Relaxed) {
        SETTING.store(true, Relaxed);
        trace_this_thread::<Hook>();
        SETTING.store(false, Relaxed);
    }
}

struct Hook;

impl Tracer for Hook {
    fn before_change() {
        if INSTALLED.load(Relaxed) && !SETTING.load(Relaxed) {
            crate::active::tell(|recorder| recorder.lose_thread());
            crate::api::events::gap(
                "another tool took Python 3.11's one trace hook, so a thread's later lines are missing; use Python 3.12 or later",
            );
        }
    }

    #[inline]
    fn trace(frame: &Frame, event: TraceEvent<'_>) {
        if let TraceEvent::Exception(exception) = event {
            frame.code().and_then(|code| explain_if_raised_in(&code, exception));
        }
        match event {
            TraceEvent::Line => report_line(frame, frame.line()),
            TraceEvent::Opcode => report(|recorder| recorder.instruction(frame, frame.instruction()).map(drop)),
            event => report(|recorder| frame_event(recorder, frame, event)),
        };
    }
}

#[inline]
fn frame_event(recorder: &mut Recorder, frame: &Frame, event: TraceEvent<'_>) -> Option<()> {
    let code = frame.code()?;
    let is_users = recorder.codes.is_users(&code);
    match event {
        TraceEvent::Call => {
            // A generator goes on in the middle of a line, so its instructions are needed at once.
            frame.trace(is_users, is_users);
            is_users.then(|| recorder.enter(frame, &code))?
        }
        _ if !is_users => None,
        TraceEvent::Exception(exception) => recorder.raise(frame, exception),
        TraceEvent::Return(None) => recorder.exit(frame, Exit::Unwind),
        TraceEvent::Return(Some(value)) if recorder.is_yielding(frame, &code) == Some(true) => {
            recorder.exit(frame, Exit::Yield(value))
        }
        TraceEvent::Return(Some(value)) => recorder.exit(frame, Exit::Return(value)),
        TraceEvent::Line | TraceEvent::Opcode => None,
    }
}
