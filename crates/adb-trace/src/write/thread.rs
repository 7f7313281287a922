//! The thread that compresses batches and commits them.

use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::database::{Batch, Database};
use crate::error::Fault;

/// Bounds the memory between the program and the disk. A full queue makes the program wait.
const QUEUED_BATCHES: usize = 8;

/// How long a batch waits for others to share its commit.
const COMMIT_DELAY: Duration = Duration::from_millis(200);

pub struct WriterThread {
    queue: SyncSender<Batch>,
    thread: JoinHandle<Result<(), Fault>>,
}

impl WriterThread {
    pub fn spawn(database: Database) -> Result<Self, Fault> {
        let (queue, batches) = sync_channel(QUEUED_BATCHES);
        let thread = std::thread::Builder::new().name("adb-writer".into()).spawn(move || drain(&batches, database))?;
        Ok(Self { queue, thread })
    }

    /// Whether the batch was taken. If not, the thread has failed, and `finish` says why.
    pub fn send(&self, batch: Batch) -> bool {
        self.queue.send(batch).is_ok()
    }

    pub fn finish(self) -> Result<(), Fault> {
        drop(self.queue);
        self.thread.join().unwrap_or_else(|_| Err(Fault::new("the writer panicked")))
    }
}

fn drain(batches: &Receiver<Batch>, mut database: Database) -> Result<(), Fault> {
    while let Ok(first) = batches.recv() {
        let deadline = Instant::now() + COMMIT_DELAY;
        database.write(first)?;
        while let Some(wait) = deadline.checked_duration_since(Instant::now()) {
            match batches.recv_timeout(wait) {
                Ok(batch) => database.write(batch)?,
                Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => break,
            }
        }
        database.commit()?;
    }
    Ok(())
}
