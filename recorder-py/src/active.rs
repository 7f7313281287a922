//! The one recording that is going on, and the way in to it.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use adb_trace::{Log, Status};

use crate::cpython::Owned;
use crate::cpython::runtime::{CollectorPause, Current, after_fork};
use crate::recorder::Recorder;

/// How often to see whether what has been recorded should go to disk, as the program may be waiting.
const TICK: Duration = Duration::from_millis(100);

static CURRENT: Current<Recorder> = Current::new();

/// Whether a call is inside the recorder. The GIL orders all access.
static BUSY: AtomicBool = AtomicBool::new(false);

pub fn is_recording() -> bool {
    CURRENT.get().is_some()
}

pub fn install(recorder: Recorder) -> std::io::Result<()> {
    static FORK_HANDLER: Once = Once::new();
    extern "C" fn forget() {
        // The writer's thread is gone, and the file is the parent's.
        CURRENT.forget();
    }
    FORK_HANDLER.call_once(|| after_fork(forget));
    let shared = CURRENT.set(recorder);
    let tick = move || {
        std::thread::sleep(TICK);
        shared.detached(|recorder| &mut recorder.heap.log, Log::flush_if_due)
    };
    std::thread::Builder::new().name("adb-flush".into()).spawn(move || while tick() {}).map(drop)
}

pub fn take() -> Option<Box<Recorder>> {
    let recorder = CURRENT.get()?.lock().take();
    CURRENT.forget();
    recorder
}

/// Works on the recorder, if there is one. Also returns the objects that it has released: dropping them
/// runs finalizers, which may come back here.
///
/// A fault ends the recording with one warning, and the program goes on.
#[inline]
pub fn enter<T>(work: impl FnOnce(&mut Recorder) -> Option<T>) -> (Option<T>, Vec<Owned>) {
    let Some(shared) = CURRENT.get().filter(|_| !BUSY.load(Relaxed)) else {
        return (None, Vec::new());
    };
    let _pause = CollectorPause::new();
    let mut guard = shared.lock();
    let Some(recorder) = guard.as_deref_mut() else { return (None, Vec::new()) };
    BUSY.store(true, Relaxed);
    let outcome = catch_unwind(AssertUnwindSafe(|| work(recorder)));
    BUSY.store(false, Relaxed);
    match outcome {
        Ok(result) if !recorder.heap.log.is_broken() => (result, recorder.heap.hand_back()),
        _ => {
            drop(guard);
            (None, give_up(outcome.is_err()))
        }
    }
}

/// Like [`enter`], for callers that are not inside a tracing callback.
pub fn with<T>(work: impl FnOnce(&mut Recorder) -> Option<T>) -> Option<T> {
    enter(work).0
}

/// Like [`with`], for work that has no result.
pub fn tell(work: impl FnOnce(&mut Recorder)) {
    with(|recorder| {
        work(recorder);
        Some(())
    });
}

#[cold]
fn give_up(panicked: bool) -> Vec<Owned> {
    let Some(recorder) = take() else { return Vec::new() };
    // After a panic the shadows and the chunk in hand cannot be trusted, so only what was handed over is kept.
    if panicked {
        warn(&format!("the recorder failed, and {} ends here; please report this", recorder.path.display()));
        return recorder.heap.abandon();
    }
    let (result, released) = recorder.finish(Status::Unfinished);
    if let Err(error) = result {
        warn(&format!("recording stopped: {error}"));
    }
    released
}

/// Tells the user, on the real stderr and without failing if that is closed.
pub fn warn(message: &str) {
    _ = writeln!(std::io::stderr(), "adb: {}", adb_trace::visible(message));
}
