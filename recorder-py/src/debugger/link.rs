//! The thread that takes a debugger's orders. It never waits for the GIL, so it answers whatever the program does.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use adb_link::{Connection, Greeting, News, Order, VERSION};
use pyo3::Python;

use super::acts::{interrupt, spend_interrupt};
use crate::active::{self, Remote};
use crate::recorder::{Net, Recorder};

/// How long a visitor has to say that it is a debugger.
const PATIENCE: Duration = Duration::from_secs(5);

/// How long a pause waits for the program's next step, before it halts the program where it is.
const STEP_PATIENCE: Duration = Duration::from_millis(25);

/// How long an interrupted `eval` may go on, before it is taken to be waiting for a thread that the halt holds.
const EVAL_PATIENCE: Duration = Duration::from_secs(1);

pub struct Link {
    connection: Connection,
    /// The orders that only a halted thread can obey. They end when the debugger goes.
    orders: Mutex<Receiver<Order>>,
    wants_pause: AtomicBool,
    /// The `get_ident` of the thread that is evaluating, or 0.
    evaluator: AtomicU64,
    said: Mutex<Option<String>>,
}

pub fn serve(remote: Remote, connection: Connection, trace: PathBuf) {
    let is_taken = remote.net(|net| net.link.is_some()) != Some(false);
    connection.send(&Greeting { version: VERSION.into(), trace: trace.into(), is_taken });
    let Ok(Order::Join) = connection.receive(Some(PATIENCE)) else { return };
    let ((forward, orders), (wants_pause, evaluator, said)) = (channel(), Default::default());
    let link = Arc::new(Link { connection, orders: orders.into(), wants_pause, evaluator, said });
    let is_first = remote.net(|net| Arc::ptr_eq(net.link.get_or_insert_with(|| link.clone()), &link)) == Some(true);
    link.tell(&News::Joined(is_first));
    while is_first && let Ok(order) = link.connection.receive(None) {
        link.obey(order, remote, &forward);
    }
    link.wants_pause.store(false, SeqCst);
    link.with_net(remote, Net::take_in);
    link.close();
    // An `eval` that nobody waits for must not hold the program.
    if link.evaluator.load(SeqCst) != 0 {
        active::gate::admit_all();
        Python::try_attach(|py| link.insist(py));
    }
}

impl Link {
    pub fn tell(&self, news: &News) {
        self.connection.send(news);
    }

    pub fn close(&self) {
        self.connection.close();
    }

    /// Waits for the next order to a halted thread.
    pub fn next_order(&self) -> Option<Order> {
        self.orders.lock().ok()?.recv().ok()
    }

    pub fn keep_said(&self, text: String) {
        self.said.lock().iter_mut().for_each(|said| **said = Some(text.clone()));
    }

    pub fn take_said(&self) -> Option<String> {
        self.said.lock().ok()?.take()
    }

    /// Does work on this thread that a pause interrupts.
    pub fn interruptibly<T>(&self, py: Python<'_>, ident: u64, work: impl FnOnce() -> T) -> T {
        self.evaluator.store(ident, SeqCst);
        let result = work();
        self.evaluator.store(0, SeqCst);
        // One that came too late must not reach the program.
        spend_interrupt(py);
        result
    }

    fn obey(self: &Arc<Self>, order: Order, remote: Remote, forward: &Sender<Order>) {
        match order {
            Order::Join => {}
            Order::Arm(traps) => self.with_net(remote, |net| net.cast(traps)),
            Order::Save => _ = remote.log(|log| log.commit(self.telling(News::Saved))),
            Order::Pause => self.pause(remote),
            Order::End => {
                _ = forward.send(order);
                self.pause(remote);
            }
            // A pause that came too late to halt the program is not meant for these.
            Order::Resume | Order::Say(_) | Order::Intervene { .. } => {
                self.wants_pause.store(false, SeqCst);
                self.with_net(remote, |net| net.catch_anything(false));
                _ = forward.send(order);
            }
        }
    }

    fn telling(self: &Arc<Self>, news: News) -> impl FnOnce() + Send + use<> {
        let link = self.clone();
        move || link.tell(&news)
    }

    /// A later recording of the same process is not this debugger's.
    fn with_net(self: &Arc<Self>, remote: Remote, work: impl FnOnce(&mut Net) + Send) {
        remote.net(|net| net.link.as_ref().is_some_and(|link| Arc::ptr_eq(link, self)).then(|| work(net)));
    }

    fn pause(self: &Arc<Self>, remote: Remote) {
        self.wants_pause.store(true, SeqCst);
        self.with_net(remote, |net| net.catch_anything(true));
        let link = self.clone();
        _ = adb_trace::spawn_quietly("adb-pause", move || {
            std::thread::sleep(STEP_PATIENCE);
            link.wants_pause.load(SeqCst).then(|| Python::try_attach(|py| link.insist(py)));
            if link.evaluator.load(SeqCst) != 0 {
                std::thread::sleep(EVAL_PATIENCE);
                link.wants_pause.load(SeqCst).then(active::gate::admit_all);
            }
        });
    }

    /// The program is waiting in library code, or has halted by now.
    fn insist(&self, py: Python<'_>) {
        match self.evaluator.load(SeqCst) {
            0 if self.wants_pause.load(SeqCst) && !active::gate::is_held() => {
                active::tell(Recorder::pause_from_outside)
            }
            0 => {}
            ident => interrupt(py, ident),
        }
    }
}
