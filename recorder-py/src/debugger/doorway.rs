//! Letting a debugger in. The ticker looks for one, so until one comes this costs the program no thread.

use std::io;
use std::path::{Path, PathBuf};

use adb_link::Door;

use super::link;
use crate::active::Remote;

/// If it is 0, no debugger can attach.
const ATTACH_VARIABLE: &str = "ADB_ATTACH";

pub struct Doorway {
    trace: PathBuf,
    door: Option<Door>,
    is_to_open: bool,
}

impl Doorway {
    pub fn new(trace: &Path) -> Self {
        let is_to_open = std::env::var_os(ATTACH_VARIABLE).is_none_or(|value| value != "0");
        Self { trace: trace.into(), door: None, is_to_open }
    }

    pub fn open(&mut self) -> io::Result<()> {
        self.is_to_open = false;
        if self.door.is_none() {
            self.door = Some(Door::open()?);
        }
        Ok(())
    }

    /// Gives each visitor a thread.
    pub fn answer(&mut self, remote: Remote) {
        if self.is_to_open {
            // A recording that nobody can attach to is still a recording.
            _ = self.open();
        }
        while let Some(connection) = self.door.as_mut().and_then(Door::visitor) {
            let trace = self.trace.clone();
            _ = adb_trace::spawn_quietly("adb-debugger", move || link::serve(remote, connection, trace));
        }
    }
}
