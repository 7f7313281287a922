//! Where a program's output goes while the terminal is the full screen's.
//!
//! It is a file and no pipe, so that the program can write to it whatever becomes of the debugger.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::process::Stdio;

/// How much of its end is shown.
const TAIL: u64 = 256 << 10;

pub struct Spool(File);

impl Spool {
    pub fn new() -> io::Result<Self> {
        tempfile::tempfile().map(Self)
    }

    pub fn stream(&self) -> io::Result<Stdio> {
        self.0.try_clone().map(Into::into)
    }

    pub fn tail(&self) -> String {
        let length = self.0.metadata().map_or(0, |file| file.len());
        let mut bytes = vec![0; length.min(TAIL) as usize];
        let read = self.0.read_exact_at(&mut bytes, length.saturating_sub(TAIL));
        read.map(|()| String::from_utf8_lossy(&bytes).into()).unwrap_or_default()
    }
}
