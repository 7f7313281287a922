//! Traces that are damaged, forged or in bad company, and the fuzzers' harnesses on seeded inputs.
#![cfg(test)]

mod company;
mod files;
mod harnesses;
mod limits;

use std::fs;
use std::path::PathBuf;

use adb_fuzz::{Forgery, SEEDS};
use adb_trace::{Result, Trace};
use rusqlite::Connection;
use tempfile::TempDir;

/// A copy of a sound trace, in a folder of its own.
struct Copy {
    folder: TempDir,
    path: PathBuf,
}

impl Copy {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("a b%20é?.adb");
        fs::write(&path, SEEDS[0]).unwrap();
        Self { folder, path }
    }

    fn forged(change: impl FnOnce(&mut Forgery)) -> Self {
        let (copy, mut forgery) = (Self::new(), Forgery::of(SEEDS[0]));
        change(&mut forgery);
        forgery.write(&copy.path);
        copy
    }

    fn after(sql: &str) -> Self {
        let copy = Self::new();
        copy.connect().execute_batch(sql).unwrap();
        copy
    }

    fn connect(&self) -> Connection {
        Connection::open(&self.path).unwrap()
    }

    /// Opens it, checks it, and unpacks every column.
    fn read(&self) -> Result<Trace> {
        let trace = Trace::open(&self.path)?;
        trace.verify()?;
        for chunk in trace.chunks(0..trace.end()) {
            chunk.events()?;
            for (position, step) in chunk.summary().positions().zip(chunk.steps()?.iter()) {
                step.place.map(|place| trace.frame(place.frame, position)).transpose()?;
            }
        }
        Ok(trace)
    }

    #[track_caller]
    fn is_refused(&self, words: &str) {
        let message = self.read().err().expect("it was read").to_string();
        assert!(message.contains(words) && message.contains(self.path.to_str().unwrap()), "{message}");
    }
}
