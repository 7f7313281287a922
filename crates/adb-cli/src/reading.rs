//! What the commands that read a trace share: its path, and a ceiling on memory.
//!
//! The reader bounds each thing that it builds. A reply can still repeat a large value any number of times,
//! and only the process as a whole shows that.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, process, thread};

use adb_text::units;

use crate::settings::parse_size;
use crate::{WRONG_CALL, console};

/// Memory fills at a few gigabytes a second, so the ceiling is passed by some tens of megabytes at most.
const INTERVAL: Duration = Duration::from_millis(10);

/// Enough to compare two states that each hold a list of ten million ints, however well they compress.
const FLOOR: u64 = 2_000_000_000;
const PER_STORED_BYTE: u64 = 16;

#[derive(clap::Args)]
pub struct Reading {
    /// A file that `adb record` wrote
    trace: PathBuf,
    #[command(flatten)]
    ceiling: Ceiling,
}

#[derive(clap::Args)]
pub struct Ceiling {
    /// Stop with an error rather than use more memory than this [default: 2GB, and 16 times the trace's size]
    #[arg(long, value_name = "SIZE", value_parser = parse_size, display_order = 100)]
    max_memory: Option<u64>,
}

impl Reading {
    /// Watches this process's memory from now on, and gives the path to open.
    pub fn begin(&self) -> io::Result<&Path> {
        self.ceiling.watch(&[&self.trace]).map(|()| &*self.trace)
    }
}

impl Ceiling {
    /// Watches this process's memory from now on.
    pub fn watch(&self, traces: &[&Path]) -> io::Result<()> {
        let names = Vec::from_iter(traces.iter().map(|path| path.to_string_lossy())).join(" with ");
        let names = if traces.is_empty() { "a trace".into() } else { names };
        let stored: u64 = traces.iter().map(|path| path.metadata().map_or(0, |file| file.len())).sum();
        let ceiling = self.max_memory.unwrap_or(FLOOR.saturating_add(stored.saturating_mul(PER_STORED_BYTE)));
        adb_trace::spawn_quietly("adb-memory", move || {
            while memory_stats::memory_stats().is_none_or(|used| used.physical_mem as u64 <= ceiling) {
                thread::sleep(INTERVAL);
            }
            adb_tui::restore_terminal();
            console::say(&format!(
                "{names} needs over {} of memory for this; ask for less of it at once, or if you trust it raise --max-memory",
                units::size(ceiling)
            ));
            process::exit(WRONG_CALL);
        })?;
        Ok(())
    }
}
