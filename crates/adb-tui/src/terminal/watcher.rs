//! The thread that reads keys and signals, and what it shares with the session's.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use adb_engine::Session;
use crossterm::event::{self, Event, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::Position;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::modes;
use super::screen::Screen;
use crate::keys::{self, Action};
use crate::view::{self, Theme};

/// How often signals are looked for, and progress is drawn.
const TICK: Duration = Duration::from_millis(50);

/// What takes longer than this is a search: it shows progress, and Esc cancels it.
const PATIENCE: Duration = Duration::from_millis(200);

pub enum Input {
    Event(Event),
    /// The process was stopped from outside, and goes on.
    Continued,
    /// A signal asks it to end.
    Signal(i32),
    /// No more keys will come.
    Closed(io::Result<()>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Activity {
    Waiting,
    /// On something that any key interrupts.
    Idle,
    /// On a key or a frame, since then.
    Busy(Instant),
}

struct Shared {
    inputs: VecDeque<Input>,
    activity: Activity,
    /// Whether no frame has been shown yet.
    is_opening: bool,
}

pub struct Watcher {
    shared: Mutex<Shared>,
    has_input: Condvar,
    screen: Mutex<Screen>,
    is_stopped: AtomicBool,
    /// The signal that asks the process to end, or 0.
    signal: Arc<AtomicUsize>,
    was_continued: Arc<AtomicBool>,
    interrupter: Arc<AtomicBool>,
    reached: Arc<AtomicU64>,
    end: u64,
    theme: Theme,
}

/// Ends the watcher's thread when it is dropped, and tells the session's thread that it has ended.
pub struct Stopper<'a>(&'a Watcher);

impl Drop for Stopper<'_> {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, Ordering::Relaxed);
        self.0.push(Input::Closed(Ok(())));
    }
}

impl Watcher {
    pub fn new(session: &Session, theme: Theme) -> io::Result<Self> {
        let (has_input, screen, is_stopped, signal, was_continued) = Default::default();
        let shared =
            Mutex::new(Shared { inputs: VecDeque::new(), activity: Activity::Busy(Instant::now()), is_opening: true });
        let (interrupter, reached, end) = (session.interrupter(), session.progress(), session.info().end);
        let watcher =
            Self { shared, has_input, screen, is_stopped, signal, was_continued, interrupter, reached, end, theme };
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            signal_hook::flag::register_usize(signal, watcher.signal.clone(), signal as usize)?;
        }
        signal_hook::flag::register(SIGCONT, watcher.was_continued.clone())?;
        Ok(watcher)
    }

    pub fn stopper(&self) -> Stopper<'_> {
        Stopper(self)
    }

    pub fn screen(&self) -> MutexGuard<'_, Screen> {
        self.screen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Shows a finished frame. No progress is drawn over it.
    pub fn show(&self, frame: Buffer, cursor: Option<Position>) -> io::Result<()> {
        let mut shared = self.shared();
        (shared.activity, shared.is_opening) = (Activity::Waiting, false);
        self.screen().show(frame, cursor)
    }

    /// Waits for an input, after which the session's thread counts as busy.
    pub fn next(&self) -> Input {
        let waited = self.has_input.wait_while(self.shared(), |shared| shared.inputs.is_empty());
        let mut shared = waited.unwrap_or_else(PoisonError::into_inner);
        shared.activity = Activity::Busy(Instant::now());
        self.reached.store(0, Ordering::Relaxed);
        shared.inputs.pop_front().unwrap_or(Input::Closed(Ok(())))
    }

    /// Does some work that any input interrupts, and says whether none has come.
    pub fn while_idle(&self, work: impl FnOnce()) -> bool {
        let enter = |activity| {
            let mut shared = self.shared();
            self.interrupter.store(false, Ordering::Relaxed);
            shared.activity = activity;
            shared.inputs.is_empty()
        };
        enter(Activity::Idle) && {
            work();
            enter(Activity::Waiting)
        }
    }

    /// Stops the whole job, as the terminal would have for Ctrl+Z, and takes the terminal again when it goes on.
    pub fn suspend(&self) -> io::Result<()> {
        let mut shared = self.shared();
        modes::restore_terminal();
        rustix::process::kill_current_process_group(rustix::process::Signal::TSTP)?;
        shared.activity = Activity::Busy(Instant::now());
        self.screen().start_afresh()
    }

    /// The body of the thread.
    pub fn watch(&self) {
        let _stop = self.stopper();
        while !self.is_stopped.load(Ordering::Relaxed) {
            if let Err(error) = self.tick() {
                return self.push(Input::Closed(Err(error)));
            }
        }
    }

    fn tick(&self) -> io::Result<()> {
        if event::poll(TICK)? {
            match event::read()? {
                Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved => {}
                event => self.push(Input::Event(event)),
            }
        }
        if self.was_continued.swap(false, Ordering::Relaxed) {
            self.push(Input::Continued);
        }
        if let signal @ 1.. = self.signal.swap(0, Ordering::Relaxed) {
            self.shared().inputs.clear();
            self.push(Input::Signal(signal as i32));
        }
        let mut shared = self.shared();
        let Activity::Busy(since) = shared.activity else { return Ok(()) };
        if since.elapsed() < PATIENCE {
            return Ok(());
        }
        // What was typed ahead of Esc is cancelled with it.
        let cancelled = shared.inputs.iter().rposition(|input| asks_for(input, Action::Cancel));
        shared.inputs.drain(..cancelled.map_or(0, |index| index + 1));
        let ends = |input: &Input| matches!(input, Input::Signal(_) | Input::Closed(_));
        if shared.is_opening {
            // The cursor may yet move to a problem, where keys would do something else than was meant.
            shared.inputs.retain(|input| ends(input) || asks_for(input, Action::Quit));
        }
        let is_ending = shared.inputs.iter().any(|input| shared.is_opening || ends(input));
        let doing = if shared.is_opening { "Looking for problems" } else { "Searching" };
        self.interrupter.fetch_or(cancelled.is_some() || is_ending, Ordering::Relaxed);

        // A trace that has grown since the screen opened has no known end.
        let reached = Some(self.reached.load(Ordering::Relaxed)).filter(|&it| it <= self.end).unwrap_or(0);
        self.screen().overlay(|frame| view::progress(frame, self.theme, doing, since.elapsed(), reached, self.end))
    }

    fn push(&self, input: Input) {
        let mut shared = self.shared();
        // Only the end of a drag or a resize matters, once drawing has fallen behind.
        shared.inputs.pop_back_if(|last| is_fleeting(last) && is_fleeting(&input));
        shared.inputs.push_back(input);
        self.interrupter.fetch_or(shared.activity == Activity::Idle, Ordering::Relaxed);
        self.has_input.notify_one();
    }
}

fn asks_for(input: &Input, action: Action) -> bool {
    matches!(input, Input::Event(Event::Key(key)) if keys::action(*key) == Some(action))
}

fn is_fleeting(input: &Input) -> bool {
    match input {
        Input::Event(Event::Mouse(mouse)) => matches!(mouse.kind, MouseEventKind::Drag(_)),
        input => matches!(input, Input::Event(Event::Resize(..))),
    }
}
