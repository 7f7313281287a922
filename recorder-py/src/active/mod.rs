//! The one recording that is going on, and the way in to it.

use std::path::{Path, PathBuf};

use adb_trace::{Log, Status};
use pyo3::prelude::*;

use self::gate::State;
pub use self::remote::Remote;
use crate::cpython::Owned;
use crate::cpython::process::Current;
use crate::cpython::runtime::CollectorPause;
use crate::debugger::{self, Doorway};
use crate::faults::{self, Site, warn};
use crate::hooks;
use crate::recorder::{Chore, Recorder};
use crate::ticker::Ticker;

pub mod forks;
pub mod gate;
mod remote;

static CURRENT: Current<Active> = Current::new();

pub struct Active {
    recorder: Recorder,
    /// None from a fork to the next step.
    ticker: Option<Ticker>,
    doorway: Doorway,
    /// Called when the recorder gives up, to take the taps out.
    on_fault: Py<PyAny>,
}

pub fn is_recording() -> bool {
    gate::state() != State::Shut
}

pub fn install(recorder: Recorder, on_fault: Py<PyAny>) -> std::io::Result<()> {
    forks::watch();
    let (ticker, doorway) = (Some(start_ticker(recorder.fault)?), Doorway::new(recorder.path()));
    // What is there can only be a parent's, whose file must not be closed from here.
    std::mem::forget(CURRENT.get().replace(Some(Box::new(Active { recorder, ticker, doorway, on_fault }))));
    gate::set(State::Open);
    Ok(())
}

fn start_ticker(fault: Option<Site>) -> std::io::Result<Ticker> {
    let remote = Remote::get();
    let tick = move |log: &mut Log| {
        Site::Timer.pass(fault);
        log.flush_if_due();
        log.size() > 0
    };
    Ticker::start(move || {
        // A process that has written no file, such as a launcher, has nothing to show a debugger.
        if remote.log(tick) == Some(true) {
            remote.doorway(|doorway| doorway.answer(remote));
        }
    })
}

/// Works on the recorder, if there is one. Then `dispose` drops the objects that it has released, which runs
/// finalizers, and those may come back here.
///
/// A fault ends the recording with one warning, and the program goes on.
#[inline]
pub fn enter<T>(work: impl FnOnce(&mut Recorder) -> Option<T>, dispose: fn(Vec<Owned>)) -> Option<T> {
    let state = gate::pass()?;
    // Returning these from the closure would copy them twice, which costs as much as the rest of a line.
    let (mut result, mut chore, mut released) = (None, Some(Chore::GiveUp), None);
    faults::contain(|| {
        let _pause = CollectorPause::new();
        let mut guard = CURRENT.get().lock().ok()?;
        let active = guard.as_deref_mut()?;
        let outcome = work(&mut active.recorder);
        chore = if active.recorder.needs_upkeep() { active.upkeep() } else { None };
        (result, released) = (outcome, active.recorder.heap.hand_back());
        Some(())
    });
    gate::set(state);
    if chore.is_some() || released.is_some() {
        follow_up(chore, released.unwrap_or_default(), dispose);
    }
    result
}

#[cold]
fn follow_up(chore: Option<Chore>, mut released: Vec<Owned>, dispose: fn(Vec<Owned>)) {
    released.extend(chore.map(attend_to).unwrap_or_default());
    if !released.is_empty() {
        dispose(released);
    }
}

/// Like [`enter`], for callers that are not inside a tracing callback.
pub fn with<T>(work: impl FnOnce(&mut Recorder) -> Option<T>) -> Option<T> {
    enter(work, drop)
}

/// Like [`with`], for work that has no result.
pub fn tell(work: impl FnOnce(&mut Recorder)) {
    with(|recorder| {
        work(recorder);
        Some(())
    });
}

impl Active {
    #[cold]
    fn upkeep(&mut self) -> Option<Chore> {
        if self.ticker.is_none() {
            // If the process can have no more threads just now, the next upkeep tries again.
            self.ticker = start_ticker(self.recorder.fault).ok();
        }
        // The debugger is looking at this file, and at this step.
        if gate::is_held() { None } else { self.recorder.upkeep() }
    }
}

#[cold]
fn attend_to(chore: Chore) -> Vec<Owned> {
    let attend = |py: Python<'_>| {
        let changed = match chore {
            Chore::TurnOnLines => hooks::install(py),
            Chore::Unmute => hooks::unmute(py),
            Chore::TurnOffLines(warning) => {
                warning.inspect(|warning| warn(warning));
                hooks::uninstall(py)
            }
            Chore::Halt(cause) => {
                debugger::halt(py, cause);
                Ok(())
            }
            Chore::GiveUp => return give_up(py),
        };
        if let Err(error) = changed {
            crate::api::events::gap(&format!("some lines are not recorded: {}", error.value(py)));
        }
        Vec::new()
    };
    Python::try_attach(attend).unwrap_or_default()
}

fn give_up(py: Python<'_>) -> Vec<Owned> {
    let Some(closed) = close(py, |_| Status::Unfinished) else { return Vec::new() };
    if let Err(error) = closed.on_fault.call0(py) {
        error.write_unraisable(py, None);
    }
    closed.released
}

pub struct Closed {
    /// The newest file, if there is one and all went well.
    pub path: Option<PathBuf>,
    /// These may have finalizers.
    released: Vec<Owned>,
    on_fault: Py<PyAny>,
}

/// Ends the recording, with the status that `last_words` gives. Warns if that or anything before has failed.
pub fn close(py: Python<'_>, last_words: impl FnOnce(&mut Recorder) -> Status) -> Option<Closed> {
    let (active, is_sound) = gate::pass().map(|_| CURRENT.get().replace(None))?;
    let Active { mut recorder, ticker, doorway, on_fault } = *active?;
    ticker.into_iter().for_each(Ticker::stop);
    drop(doorway);
    remove_hooks(py);

    let _pause = CollectorPause::new();
    let path = recorder.path().to_owned();
    let last_look = || {
        let status = last_words(&mut recorder);
        recorder.take_last_look();
        status
    };
    // After a panic the shadows and the chunk in hand cannot be trusted, so only what was handed over is kept.
    let status = is_sound.then(|| faults::contain(last_look)).flatten();
    let (log, released) = recorder.heap.into_parts();
    let exists =
        finish(log, status, &path).inspect_err(|cause| warn(&format!("recording stopped: {cause}"))) == Ok(true);
    // This tells a debugger that the file is whole.
    recorder.net.link.inspect(|link| link.close());
    Some(Closed { path: exists.then_some(path), released, on_fault })
}

/// Closes the file, with a gap if there is no status. Returns whether there is a file.
fn finish(log: Log, status: Option<Status>, path: &Path) -> Result<bool, String> {
    let Some(status) = status else {
        let cause = faults::describe_panic();
        faults::contain(|| log.abandon(&cause));
        return Err(cause);
    };
    faults::contain(|| log.finish(status)).ok_or_else(faults::describe_panic)?.map_err(|error| {
        // SQLite calls a file that is gone read-only.
        let (error, is_gone) = (error.to_string(), !path.exists());
        if is_gone && error.contains("readonly") { format!("{} was moved or removed", path.display()) } else { error }
    })
}

fn remove_hooks(py: Python<'_>) {
    if let Err(error) = hooks::uninstall(py).and(hooks::collector::uninstall(py)) {
        warn(&format!("could not remove the recorder's hooks: {error}"));
    }
}
