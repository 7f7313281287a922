//! A line on standard error that shows how far long work has come.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::console;

/// Work that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const INTERVAL: Duration = Duration::from_millis(100);

/// Erases the line that the cursor is in.
const ERASE: &str = "\r\x1b[K";

/// Shows progress until it is dropped, and then erases it. It shows nothing unless standard error is a terminal.
pub struct Progress(Option<(Sender<()>, JoinHandle<()>)>);

impl Progress {
    /// `doing` is a word such as "exporting". `reached` counts up to `end`, and is 0 while that is not known.
    pub fn show(doing: &'static str, reached: Arc<AtomicU64>, end: u64) -> Self {
        if !io::stderr().is_terminal() || console::is_dumb() {
            return Self(None);
        }
        let (stop, stopped) = mpsc::channel();
        // The work can do without it.
        let thread = adb_trace::spawn_quietly("adb-progress", move || draw(doing, &reached, end, &stopped)).ok();
        Self(thread.map(|thread| (stop, thread)))
    }

    /// Says something on a line of its own.
    pub fn say(&self, message: &str) {
        let mut stderr = io::stderr().lock();
        if self.0.is_some() {
            let _ = stderr.write_all(ERASE.as_bytes());
        }
        console::say(message);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn draw(doing: &str, reached: &AtomicU64, end: u64, stopped: &Receiver<()>) {
    let (began, mut is_drawn) = (Instant::now(), false);
    while stopped.recv_timeout(if is_drawn { INTERVAL } else { DELAY }) == Err(RecvTimeoutError::Timeout) {
        let share = match reached.load(Ordering::Relaxed) {
            0 => String::new(),
            reached => format!(" {}%,", (reached.saturating_mul(100) / end.max(1)).min(99)),
        };
        let line = format!("{ERASE}adb: {doing},{share} {} s", began.elapsed().as_secs());
        let _ = io::stderr().write_all(line.as_bytes());
        is_drawn = true;
    }
    if is_drawn {
        let _ = io::stderr().write_all(ERASE.as_bytes());
    }
}
