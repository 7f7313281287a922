//! The thread that redacts, compresses and commits.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::batch::Batch;
use super::writer::Writer;
use crate::error::Fault;
use crate::redact::{Numbers, Redactor, Sightings};

/// Bounds the memory between the program and the disk. A full queue makes the program wait.
const QUEUED_BATCHES: usize = 8;

/// How long a batch waits for others to share its commit.
const COMMIT_DELAY: Duration = Duration::from_millis(200);

/// How often a writer that has chores looks at them while nothing comes.
const CHORE_INTERVAL: Duration = Duration::from_millis(500);

pub enum Order {
    Write(Box<Batch>),
    /// See [`Log::commit`](super::Log::commit).
    Commit(Box<dyn FnOnce() + Send>),
    /// See [`Log::roll`](super::Log::roll).
    Roll {
        kept: PathBuf,
        removed: Option<PathBuf>,
        first: Box<Batch>,
        numbers: Option<Numbers>,
    },
}

enum State {
    Idle(Box<Writer>),
    Running(SyncSender<Order>, JoinHandle<Result<Box<Writer>, Fault>>),
    Failed(Fault),
}

/// Starts when there is something to write.
pub struct WriterThread {
    state: State,
    progress: Arc<Progress>,
    rolls: u64,
}

#[derive(Default)]
struct Progress {
    rolls: AtomicU64,
    size: AtomicU64,
}

impl WriterThread {
    pub fn new(writer: Writer) -> Self {
        Self { state: State::Idle(Box::new(writer)), progress: Arc::default(), rolls: 0 }
    }

    /// Makes the file on this thread.
    pub fn create_now(&mut self, first: Batch) -> Result<(), Fault> {
        self.idle()?.create(first)
    }

    /// The size of the file that the next order will go to.
    pub fn size(&self) -> u64 {
        if self.progress.rolls.load(Acquire) == self.rolls { self.progress.size.load(Relaxed) } else { 0 }
    }

    pub fn has_failed(&self) -> bool {
        match &self.state {
            State::Idle(_) => false,
            State::Running(_, thread) => thread.is_finished(),
            State::Failed(_) => true,
        }
    }

    /// Whether the order was taken. If not, the thread has failed, and `finish` says why.
    pub fn send(&mut self, order: Order) -> bool {
        self.change(|state, progress| match state {
            State::Idle(writer) => {
                let ((queue, orders), progress) = (sync_channel(QUEUED_BATCHES), progress.clone());
                match spawn_quietly("adb-writer", move || serve(&orders, writer, &progress)) {
                    Ok(thread) => State::Running(queue, thread),
                    Err(error) => State::Failed(error.into()),
                }
            }
            state => state,
        });
        self.rolls += u64::from(matches!(order, Order::Roll { .. }));
        matches!(&self.state, State::Running(queue, _) if queue.send(order).is_ok())
    }

    /// Waits until everything is committed and the thread has ended.
    pub fn pause(&mut self) {
        self.change(|state, _| match state {
            State::Running(queue, thread) => {
                drop(queue);
                thread.join().unwrap_or_else(|_| Err(panicked())).map_or_else(State::Failed, State::Idle)
            }
            state => state,
        })
    }

    fn change(&mut self, change: impl FnOnce(State, &Arc<Progress>) -> State) {
        let state = std::mem::replace(&mut self.state, State::Failed(Fault::new("")));
        self.state = change(state, &self.progress);
    }

    fn idle(&mut self) -> Result<&mut Writer, Fault> {
        self.pause();
        match &mut self.state {
            State::Idle(writer) => Ok(writer),
            State::Failed(fault) => Err(Fault::new(fault)),
            State::Running(..) => Err(panicked()),
        }
    }

    /// Closes the file, with a gap at its end if a reason is given. Returns whether there is a file.
    pub fn finish(mut self, giving_up: Option<(String, Sightings)>) -> Result<bool, Fault> {
        let writer = self.idle()?;
        guarded(writer, |writer| match giving_up {
            Some((reason, sightings)) => writer.give_up(reason, sightings),
            None => writer.close(),
        })
    }

    /// Waits for the thread, which owns it while it runs.
    pub fn redactor(&mut self) -> Option<&mut Redactor> {
        self.idle().ok()?.redactor()
    }

    pub fn into_redactor(self) -> Option<Redactor> {
        match self.state {
            State::Idle(writer) => writer.into_redactor(),
            // The thread did not come along into this process.
            state => {
                std::mem::forget(state);
                None
            }
        }
    }
}

fn serve(orders: &Receiver<Order>, mut writer: Box<Writer>, progress: &Progress) -> Result<Box<Writer>, Fault> {
    guarded(&mut writer, |writer| {
        let mut commit_at: Option<Instant> = None;
        loop {
            let wait = commit_at.map(|moment| moment.saturating_duration_since(Instant::now()));
            let order = match wait.or(writer.has_chores().then_some(CHORE_INTERVAL)) {
                Some(Duration::ZERO) => Err(RecvTimeoutError::Timeout),
                Some(wait) => orders.recv_timeout(wait),
                None => orders.recv().map_err(RecvTimeoutError::from),
            };
            match order {
                Ok(order) => {
                    commit_at.get_or_insert_with(|| Instant::now() + COMMIT_DELAY);
                    obey(order, writer, progress)?;
                }
                Err(RecvTimeoutError::Timeout) => {
                    commit_at = None;
                    writer.commit()?;
                }
                Err(RecvTimeoutError::Disconnected) => return writer.commit(),
            }
        }
    })?;
    Ok(writer)
}

fn obey(order: Order, writer: &mut Writer, progress: &Progress) -> Result<(), Fault> {
    let rolls = u64::from(matches!(order, Order::Roll { .. }));
    match order {
        Order::Write(batch) => writer.write(*batch)?,
        Order::Commit(then) => writer.commit_for_a_reader().map(|()| then())?,
        Order::Roll { kept, removed, first, numbers } => writer.roll(&kept, removed.as_deref(), *first, numbers)?,
    }
    progress.size.store(writer.size()?, Relaxed);
    progress.rolls.fetch_add(rolls, Release);
    Ok(())
}

/// Marks the file's end if the work fails, as far as the file can still be written.
fn guarded<T>(writer: &mut Writer, work: impl FnOnce(&mut Writer) -> Result<T, Fault>) -> Result<T, Fault> {
    let outcome = catch_unwind(AssertUnwindSafe(|| work(writer))).unwrap_or_else(|_| Err(panicked()));
    outcome.inspect_err(|fault| {
        let reason = format!("nothing more could be written: {fault}");
        _ = catch_unwind(AssertUnwindSafe(|| writer.give_up(reason, Sightings::default())));
    })
}

fn panicked() -> Fault {
    Fault::new("the writer failed; please report this")
}

/// Starts a thread that takes none of the signals that are sent to the process, which are the program's.
pub fn spawn_quietly<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    #[cfg(unix)]
    let own_mask = nix::sys::signal::SigSet::all().thread_swap_mask(nix::sys::signal::SigmaskHow::SIG_SETMASK)?;
    let thread = std::thread::Builder::new().name(name.into()).spawn(work);
    #[cfg(unix)]
    own_mask.thread_set_mask()?;
    thread
}
