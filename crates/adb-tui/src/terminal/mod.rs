//! Putting an [`App`] on the terminal.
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
use ratatui::buffer::Buffer;

use self::modes::Takeover;
pub use self::modes::restore_terminal;
use self::watcher::{Input, Watcher};
use crate::view::Theme;
use crate::{App, Options, Request};

/// How often the screen shows what has been done between keys.
const REFRESH: Duration = Duration::from_millis(100);

/// Runs the interface until the user quits.
pub fn run(session: Session, options: Options) -> io::Result<()> {
    let takeover = Takeover::begin()?;
    let watcher = Watcher::new(&session, Theme { has_colour: options.has_colour })?;
    let signal = thread::scope(|scope| {
        let _stop = watcher.stopper();
        thread::Builder::new().name("adb-keys".into()).spawn_scoped(scope, || watcher.watch())?;
        let area = watcher.screen().area()?;
        let preview = |app: &mut App| {
            let mut frame = Buffer::empty(area);
            app.draw(&mut frame);
            watcher.screen().backdrop = Some(frame);
        };
        converse(&mut App::open(session, options, area, preview), &watcher)
    })?;
    drop(takeover);
    signal.map_or(Ok(()), signal_hook::low_level::emulate_default_handler)
}

/// Returns the signal that ended it, if one did.
fn converse(app: &mut App, watcher: &Watcher) -> io::Result<Option<i32>> {
    loop {
        draw(app, watcher)?;
        let mut drawn = Instant::now();
        while app.has_work() && watcher.while_idle(|| app.work()) {
            if !app.has_work() || drawn.elapsed() > REFRESH {
                draw(app, watcher)?;
                drawn = Instant::now();
            }
        }
        let request = match watcher.next() {
            Input::Event(event) => panic::catch_unwind(AssertUnwindSafe(|| app.handle(&event))).unwrap_or_else(|_| {
                // A fault in adb costs one key, not the user's position and breakpoints.
                app.complain("adb has a bug in this command; please report it with the trace");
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

fn draw(app: &mut App, watcher: &Watcher) -> io::Result<()> {
    let mut buffer = Buffer::empty(watcher.screen().area()?);
    let cursor = app.draw(&mut buffer);
    watcher.show(buffer, cursor)
}
