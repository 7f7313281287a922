//! Findings in passing, for a program that is about to exit or a prompt that is about to show.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use adb_engine::{Findings, Info, Session};
use adb_trace::{Status, Trace};

/// A trace within these limits takes about a tenth of a second to check.
const EVENTS: u64 = 10_000;
const LINE_STEPS: u64 = 500_000;
const BYTES: u64 = 8_000_000;

/// For a small trace that is much work all the same.
const PATIENCE: Duration = Duration::from_secs(3);

/// Whether the recorded program itself can afford the check: it has failed, so that someone will look, or the check
/// takes some ten milliseconds and a two-hundredth of the time that it ran.
pub fn is_worth_the_programs_time(trace: &Trace, info: &Info) -> bool {
    let micros = 20 * info.events + 5 * trace.objects_before_last_chunk() + info.line_steps / 5;
    info.status == Status::Failed || micros <= 10_000 + info.duration_micros / 200
}

/// A sentence about the findings, unless there is nothing to tell. `command` is what lists them.
pub fn remark(info: &Info, command: &str, check: impl FnOnce() -> Option<Findings>) -> Option<String> {
    if info.runs + info.model_calls + info.tool_calls == 0 {
        return None;
    }
    let is_small = info.events <= EVENTS && info.line_steps <= LINE_STEPS && info.bytes <= BYTES;
    let Some(all) = is_small.then(check).flatten() else {
        return Some(format!("It was too much to check in passing; `{command}` looks for problems."));
    };
    match adb_text::findings::in_brief(&all) {
        Some(found) => Some(format!("It has {found}; see `{command}`.")),
        None if all.unchecked.is_empty() => None,
        None => Some(format!("It could not all be checked; see `{command}`.")),
    }
}

/// The findings, unless the rules fail or take too long.
pub fn without_delay(session: &mut Session) -> Option<Findings> {
    let (interrupter, (done, waiting)) = (session.interrupter(), mpsc::channel::<()>());
    let timer = thread::Builder::new().name("adb-patience".into()).spawn(move || {
        if waiting.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            interrupter.store(true, Ordering::Relaxed);
        }
    });
    // A fault in a rule must not cost the program's exit status, or the prompt.
    let found = panic::catch_unwind(AssertUnwindSafe(|| session.findings().cloned()));
    drop(done);
    let _ = timer.map(thread::JoinHandle::join);
    found.ok()?.ok()
}
