//! The thread that hands what has been recorded to the writer while the program waits.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(100);

/// The longest wait for the kernel to stop counting threads that have ended.
const LONGEST_LINGER: Duration = Duration::from_millis(250);

pub struct Ticker {
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Ticker {
    pub fn start(tick: impl Fn() + Send + 'static) -> std::io::Result<Self> {
        let (stop, stopped) = channel();
        let thread = adb_trace::spawn_quietly("adb-flush", move || {
            while stopped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        })?;
        Ok(Self { stop, thread })
    }

    /// Waits for the thread, so the caller must not hold a lock that a tick takes.
    pub fn stop(self) {
        drop(self.stop);
        // A tick that panicked has poisoned that lock, which tells of it.
        _ = self.thread.join();
    }
}

/// Waits until Linux no longer lists the recorder's threads, which it does for a moment after they are joined.
pub fn outlast_threads() {
    let is_ours = |task: std::fs::DirEntry| {
        std::fs::read(task.path().join("comm")).is_ok_and(|name| matches!(&name[..], b"adb-flush\n" | b"adb-writer\n"))
    };
    let began = Instant::now();
    while std::fs::read_dir("/proc/self/task").is_ok_and(|tasks| tasks.flatten().any(is_ours))
        && began.elapsed() < LONGEST_LINGER
    {
        std::thread::sleep(Duration::from_micros(50));
    }
}
