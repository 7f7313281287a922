//! Getting the interpreter to report lines, calls and instructions: through `sys.monitoring` from 3.12,
//! and through a trace function on 3.11. Both feed the same recorder.

pub mod collector;
#[cfg_attr(Py_3_12, path = "monitoring.rs")]
#[cfg_attr(not(Py_3_12), path = "tracing.rs")]
mod interpreter;
pub mod output;
pub mod work;

pub use self::interpreter::{install, join_this_thread, uninstall, unmute};
use crate::cpython::Obj;
use crate::cpython::callbacks::drop_traced;
use crate::cpython::frame::Frame;
use crate::recorder::{Recorder, Verdict};
use crate::{active, explanations};

/// Works on the recorder from inside a tracing callback.
#[inline]
fn report<T>(work: impl FnOnce(&mut Recorder) -> Option<T>) -> Option<T> {
    active::enter(work, drop_traced)
}

/// What died on the last line is finalized first, as it would have been unrecorded.
#[inline]
fn report_line(frame: &Frame, line: u32) -> Option<()> {
    while !try_line(frame, line)? {}
    Some(())
}

/// Inlined, its set-up would be hoisted out of a loop that nearly always runs once.
#[inline(never)]
fn try_line(frame: &Frame, line: u32) -> Option<bool> {
    report(|recorder| recorder.line(frame, line))
}

#[inline]
fn report_instruction(frame: &Frame, instruction: usize) -> Option<Verdict> {
    let (verdict, mut has_finalized) =
        report(|recorder| Some((recorder.instruction(frame, instruction)?, recorder.release_before_unknown_code())))?;
    // Recording a finalizer takes its object in once more.
    while has_finalized {
        has_finalized = report(|recorder| Some(recorder.release_dead(false))) == Some(true);
    }
    Some(verdict)
}

/// Explains an exception that has reached user code.
fn explain_if_raised_in(code: &Obj, exception: &Obj) -> Option<()> {
    explanations::is_needed(exception).then_some(())?;
    report(|recorder| recorder.codes.known(code).map(drop))?;
    explanations::supply(exception)
}
