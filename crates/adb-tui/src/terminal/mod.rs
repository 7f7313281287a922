//! Putting an [`Interface`] on the terminal.
//!
//! The session stays on the calling thread. A second one reads keys, and while the first is busy it shows progress and
//! lets Esc interrupt.

mod modes;
mod screen;
mod watcher;

use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};
use std::{io, thread};

use adb_engine::Session;
use adb_engine::diff::Comparison;
use crossterm::event::Event;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use self::modes::Takeover;
pub use self::modes::restore_terminal;
use self::watcher::{Input, Watcher};
use crate::view::Theme;
use crate::{App, Options, Request, SideBySide};

/// How often the screen shows what has been done between keys.
const REFRESH: Duration = Duration::from_millis(100);

/// What can be put on the terminal.
pub trait Interface {
    /// Acts on a key, a click or a paste.
    fn handle(&mut self, event: &Event) -> Option<Request>;

    /// Draws the screen into an empty buffer, and returns where the cursor goes if it is shown.
    fn draw(&mut self, buffer: &mut Buffer) -> Option<Position>;

    /// Shows an error until the next key.
    fn complain(&mut self, message: &str);

    /// Whether [`work`](Self::work) has something to do.
    fn has_work(&self) -> bool {
        false
    }

    /// Does a little of what can wait until no key does. The session's interrupter cuts it short.
    fn work(&mut self) -> Change {
        Change::None
    }
}

/// What some work has done to the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// Nothing.
    None,
    /// Something that can wait for more.
    Slight,
    /// Something that the user is waiting for.
    Awaited,
}

/// Shows a session until the user quits, and gives it back.
pub fn run(session: Session, options: Options) -> io::Result<Session> {
    let app = take_over(Watcher::new(&session, Theme { has_colour: options.has_colour })?, |watcher, area| {
        let preview = |app: &mut App| {
            let mut frame = Buffer::empty(area);
            app.draw(&mut frame);
            watcher.screen().backdrop = Some(frame);
        };
        App::open(session, options, area, preview)
    });
    app.map(|app| app.session)
}

/// Shows two runs side by side until the user quits.
pub fn run_side_by_side(comparison: Comparison, has_colour: bool) -> io::Result<()> {
    take_over(Watcher::new(&comparison.sessions()[0], Theme { has_colour })?, |_, _| {
        SideBySide::open(comparison, has_colour)
    })
    .map(drop)
}

fn take_over<I: Interface>(watcher: Watcher, open: impl FnOnce(&Watcher, Rect) -> I) -> io::Result<I> {
    let takeover = Takeover::begin()?;
    let (app, signal) = thread::scope(|scope| {
        let _stop = watcher.stopper();
        thread::Builder::new().name("adb-keys".into()).spawn_scoped(scope, || watcher.watch())?;
        let area = watcher.screen().area()?;
        let mut app = open(&watcher, area);
        converse(&mut app, &watcher).map(|signal| (app, signal))
    })?;
    drop(takeover);
    signal.map_or(Ok(()), signal_hook::low_level::emulate_default_handler).map(|()| app)
}

/// Returns the signal that ended it, if one did.
fn converse(app: &mut impl Interface, watcher: &Watcher) -> io::Result<Option<i32>> {
    loop {
        draw(app, watcher)?;
        let (mut drawn, mut change) = (Instant::now(), Change::None);
        while app.has_work() && watcher.while_idle(|| change = change.max(app.work())) {
            if change == Change::Awaited || !app.has_work() || change == Change::Slight && drawn.elapsed() > REFRESH {
                draw(app, watcher)?;
                (drawn, change) = (Instant::now(), Change::None);
            }
        }
        let request = match watcher.next() {
            Input::Event(event) => panic::catch_unwind(AssertUnwindSafe(|| app.handle(&event))).unwrap_or_else(|_| {
                // A fault in adb costs one key, not the user's position and breakpoints.
                app.complain(adb_text::BUG);
                None
            }),
            Input::Continued => Some(Request::Redraw),
            Input::Signal(signal) => return Ok(Some(signal)),
            Input::Closed(outcome) => return outcome.map(|()| None),
        };
        match request {
            Some(Request::Copy(text)) => watcher.screen().copy(&text)?,
            Some(Request::Redraw) => watcher.screen().start_afresh()?,
            Some(Request::Suspend) => watcher.suspend()?,
            Some(Request::Quit) => return Ok(None),
            None => {}
        }
    }
}

fn draw(app: &mut impl Interface, watcher: &Watcher) -> io::Result<()> {
    let mut buffer = Buffer::empty(watcher.screen().area()?);
    let cursor = app.draw(&mut buffer);
    watcher.show(buffer, cursor)
}
