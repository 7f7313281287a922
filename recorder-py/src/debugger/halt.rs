//! A thread of the program's, while it has halted for the debugger.

use std::sync::mpsc::channel;

use adb_link::{Cause, News, Order};
use adb_trace::Status;
use pyo3::prelude::*;
use rustix::process::{Signal, getpid, kill_process};

use super::{Link, acts};
use crate::active::gate::Hold;
use crate::active::{self, Remote};

const HAVE_RUN: &str = "\nIt would not end, so the other threads were let run meanwhile, past any breakpoint.";

/// Holds all user code until the debugger lets it go on, or has gone.
pub fn halt(py: Python<'_>, cause: Cause) {
    let Some(hold) = Hold::begin() else { return };
    if let Some((link, has_lines)) = active::with(|recorder| Some((recorder.net.link.clone()?, recorder.has_lines()))) {
        report(&link, &News::Halted(cause));
        // Libraries keep their threads, for heartbeats and the like. Without lines, only the GIL can hold user code.
        while let Some(order) = if has_lines { py.detach(|| link.next_order()) } else { link.next_order() } {
            match order {
                Order::Intervene { act, span, place } => {
                    let (answer, have_run) = hold.with_helpers(|| acts::perform(py, &link, act, span, place));
                    let remark = if have_run { HAVE_RUN } else { "" };
                    report(&link, &News::Answered(answer.map(|it| it + remark).map_err(|it| it + remark)));
                }
                Order::End => end(py),
                Order::Say(text) => {
                    link.keep_said(text);
                    break;
                }
                _ => break,
            }
        }
    }
    drop(hold);
    // What the halt has put off must be done before the program runs on.
    active::tell(|recorder| recorder.hasten_upkeep_to_now());
}

/// The debugger reads the file as soon as it hears.
fn report(link: &Link, news: &News) {
    let (done, committed) = channel();
    Remote::get().log(|log| log.commit(move || _ = done.send(())));
    // If the writer has failed, the recording ends at the next step.
    _ = committed.recv();
    link.tell(news);
}

/// The GIL is not given up from the closing of the file on, so no thread takes another step.
fn end(py: Python<'_>) {
    acts::prepare_to_die(py);
    std::mem::forget(active::close(py, |_| Status::Unfinished));
    _ = kill_process(getpid(), Signal::KILL);
}
