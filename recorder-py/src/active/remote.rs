//! The parts of a recording that threads without the GIL may touch.

use adb_trace::Log;

use super::{Active, CURRENT};
use crate::cpython::process::Shared;
use crate::debugger::Doorway;
use crate::recorder::Net;

/// Each method gives nothing if there is no recording.
#[derive(Clone, Copy)]
pub struct Remote(&'static Shared<Active>);

impl Remote {
    /// For a thread that holds the GIL.
    pub fn get() -> Self {
        Self(CURRENT.get())
    }

    pub fn log<R>(self, work: impl FnOnce(&mut Log) -> R + Send) -> Option<R> {
        self.0.detached(|active| &mut active.recorder.heap.log, work)
    }

    pub fn net<R>(self, work: impl FnOnce(&mut Net) -> R + Send) -> Option<R> {
        self.0.detached(|active| &mut active.recorder.net, work)
    }

    pub fn doorway<R>(self, work: impl FnOnce(&mut Doorway) -> R + Send) -> Option<R> {
        self.0.detached(|active| &mut active.doorway, work)
    }
}
