//! The back end for 3.11: a C trace function, which each thread has to be given.
//!
//! A thread has room for one. adb takes that place only when it is free, and gives way to any tool that wants it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Once, OnceLock};

use pyo3::prelude::*;

use super::{explain_if_raised_in, report, report_instruction, report_line};
use crate::active;
use crate::cpython::frame::Frame;
use crate::cpython::trace_hook::{Holder, ThreadHook, TraceEvent, Tracer, is_main_thread, watch_for_rivals};
use crate::recorder::{Exit, Recorder};

const TAKEN: &str = "lines are missing while another tool has Python 3.11's one trace hook; use Python 3.12 or later";

static INSTALLED: AtomicBool = AtomicBool::new(false);

/// Whether the main thread had adb's hook when someone began to change it.
static MAIN_IN_DOUBT: AtomicBool = AtomicBool::new(false);

/// For each opcode, whether it is known to need no probe.
static NEVER_PROBED: OnceLock<[bool; 256]> = OnceLock::new();

fn is_never_probed(opcode: u8) -> bool {
    NEVER_PROBED.get().is_some_and(|table| table[usize::from(opcode)])
}

pub fn install(_: Python<'_>) -> PyResult<()> {
    active::tell(|recorder| _ = NEVER_PROBED.get_or_init(|| recorder.codes.opcodes().never_probed()));
    static WATCHING: Once = Once::new();
    WATCHING.call_once(watch_for_rivals::<Hook>);
    INSTALLED.store(true, Relaxed);
    let mut is_anywhere_taken = false;
    ThreadHook::each(|hook| is_anywhere_taken |= !hook.take_if_free::<Hook>());
    if is_anywhere_taken {
        crate::api::events::gap(TAKEN);
    }
    Ok(())
}

pub fn uninstall(_: Python<'_>) -> PyResult<()> {
    if INSTALLED.swap(false, Relaxed) {
        ThreadHook::each(|hook| {
            if hook.holder() == Holder::Us {
                hook.vacate();
                restore_frames(hook);
            }
        });
    }
    Ok(())
}

/// Nothing is ever muted here.
pub fn unmute(_: Python<'_>) -> PyResult<()> {
    Ok(())
}

pub fn join_this_thread() {
    if INSTALLED.load(Relaxed) && !ThreadHook::with_current(ThreadHook::take_if_free::<Hook>) {
        crate::api::events::gap(TAKEN);
    }
}

/// Leaves a thread's frames reporting what any other trace function expects of them.
fn restore_frames(hook: &ThreadHook) {
    hook.each_frame(|frame| frame.trace(true, false));
}

fn give_way() {
    ThreadHook::with_current(restore_frames);
    active::tell(Recorder::lose_thread);
    crate::api::events::gap(TAKEN);
}

struct Hook;

impl Tracer for Hook {
    fn before_change() -> bool {
        if !INSTALLED.load(Relaxed) {
            return false;
        }
        if ThreadHook::with_current(ThreadHook::holder) == Holder::Us {
            // Only the main thread learns the outcome before its next line.
            if is_main_thread() { MAIN_IN_DOUBT.store(true, Relaxed) } else { give_way() }
        }
        true
    }

    fn after_change() {
        let was_ours = MAIN_IN_DOUBT.swap(false, Relaxed);
        if !INSTALLED.load(Relaxed) {
            return;
        }
        // A program that only puts back the `None` that `sys.gettrace()` gave it has cost nothing.
        if was_ours && ThreadHook::with_current(ThreadHook::holder) != Holder::Nobody {
            give_way();
        }
        ThreadHook::with_current(ThreadHook::take_if_free::<Hook>);
        active::tell(|recorder| recorder.heap.dirty = true);
    }

    #[inline]
    fn trace(frame: &Frame, event: TraceEvent<'_>) {
        match event {
            TraceEvent::Line => _ = report_line(frame, frame.line()),
            // A line that has a probe reports all its instructions.
            TraceEvent::Opcode if frame.opcode().is_some_and(is_never_probed) => {}
            TraceEvent::Opcode => _ = report_instruction(frame, frame.instruction()),
            event => {
                if let TraceEvent::Exception(exception) = event {
                    frame.code().and_then(|code| explain_if_raised_in(&code, exception));
                }
                report(|recorder| frame_event(recorder, frame, event));
            }
        }
    }
}

#[inline]
fn frame_event(recorder: &mut Recorder, frame: &Frame, event: TraceEvent<'_>) -> Option<()> {
    if let TraceEvent::Return(_) = event {
        // A generator may be resumed under another tool.
        frame.trace(true, false);
    }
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
