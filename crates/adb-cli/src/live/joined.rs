//! A program that something else has started.

use std::path::PathBuf;
use std::sync::mpsc::RecvTimeoutError;
use std::time::Duration;

use adb_engine::live::{OwnProgram, Program, Tidings};
use adb_link::Order;
use anyhow::anyhow;

use super::line::Line;

pub struct Joined {
    pid: u32,
    line: Line,
}

impl Joined {
    pub fn new(pid: u32) -> anyhow::Result<Self> {
        let connection = Line::connect(pid)
            .map_err(|cause| anyhow!("cannot reach process {pid}: {cause}; `adb sessions` lists those that can be"))?;
        Ok(Self { pid, line: Line::join(connection, pid)? })
    }
}

impl Program for Joined {
    fn pid(&self) -> u32 {
        self.pid
    }

    fn trace(&self) -> PathBuf {
        self.line.trace.clone()
    }

    fn order(&mut self, order: Order) {
        self.line.order(&order);
    }

    fn hear(&mut self, patience: Duration) -> Option<Tidings> {
        match self.line.hear(patience) {
            Ok(news) => Some(Tidings::News(news)),
            // A forked child may keep the link open.
            Err(RecvTimeoutError::Timeout) if adb_link::is_running(self.pid) => None,
            Err(_) => Some(Tidings::Gone),
        }
    }

    fn detach(&mut self) {
        self.line.hang_up();
    }

    fn as_own(&mut self) -> Option<&mut dyn OwnProgram> {
        None
    }
}
