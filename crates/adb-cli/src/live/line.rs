//! The debugger's end of the link to a program.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use adb_link::{Connection, Greeting, News, Order, VERSION};
use anyhow::{Context, ensure};

/// A recorder looks for visitors ten times a second, unless its process is frozen.
const PATIENCE: Duration = Duration::from_secs(3);

/// Dropping it lets the program go on.
pub struct Line {
    connection: Arc<Connection>,
    news: Receiver<News>,
    pub trace: PathBuf,
}

impl Line {
    pub fn connect(pid: u32) -> io::Result<Connection> {
        Connection::to(&adb_link::socket_of(pid)?)
    }

    /// Becomes the debugger of the process at the other end.
    pub fn join(connection: Connection, pid: u32) -> anyhow::Result<Self> {
        let is_silent = || format!("process {pid} does not answer; if it is suspended, let it go on first");
        let Greeting { version, trace, .. } = connection.receive(Some(PATIENCE)).with_context(is_silent)?;
        ensure!(
            version == VERSION,
            "process {pid} is recorded by adb {version}, and this is {VERSION}; use the same one"
        );
        connection.send(&Order::Join);
        let is_first = connection.receive::<News>(Some(PATIENCE)).with_context(is_silent)? == News::Joined(true);
        ensure!(is_first, "process {pid} has a debugger already; `detach` in that one first");

        let (connection, (sender, news)) = (Arc::new(connection), channel());
        let reading = connection.clone();
        adb_trace::spawn_quietly("adb-news", move || {
            std::iter::from_fn(|| reading.receive(None).ok()).try_for_each(|news| sender.send(news))
        })?;
        Ok(Self { connection, news, trace: trace.into() })
    }

    pub fn order(&self, order: &Order) {
        self.connection.send(order);
    }

    pub fn hear(&self, patience: Duration) -> Result<News, RecvTimeoutError> {
        self.news.recv_timeout(patience)
    }

    pub fn hang_up(&self) {
        self.connection.close();
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        self.hang_up();
    }
}

/// A process of this user's that is being recorded.
pub struct Listed {
    pub pid: u32,
    /// None if it does not answer.
    pub greeting: Option<Greeting>,
}

/// All of them, in order.
pub fn sessions() -> io::Result<Vec<Listed>> {
    const SHORT_PATIENCE: Duration = Duration::from_secs(1);
    adb_link::forget_dead();
    // They are all called before any is listened to, so that their delays overlap.
    let called =
        Vec::from_iter(adb_link::listening()?.into_iter().filter_map(|pid| Some((pid, Line::connect(pid).ok()?))));
    let deadline = Instant::now() + SHORT_PATIENCE;
    let patience = || Some(deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(1)));
    Ok(called
        .into_iter()
        .map(|(pid, connection)| Listed { pid, greeting: connection.receive(patience()).ok() })
        .collect())
}
