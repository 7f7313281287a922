//! One self-contained page, for a reader who installs nothing.
//!
//! The page has no debugging logic. For each position it gets what to show and where each key leads, as references into
//! one list of JSON items. `page/` has its script and style, which go in as they are.

mod diff;
mod document;
mod graph;
mod moments;
mod overview;
mod source;
mod store;
mod trace;

use std::io::Write;
use std::sync::atomic::AtomicU64;

use adb_engine::Session;
use adb_engine::browse::album::Halt;
use adb_engine::diff::Comparison;
use adb_text::units::{self, count, grouped};
use serde::Serialize;

use self::store::{Store, encode};
use self::trace::Index;
use crate::{Error, Result};

/// The size that a page keeps to unless it is given another.
pub const DEFAULT_SIZE: u64 = 10_000_000;

/// Browsers cannot hold a text that is much longer.
const LARGEST_SIZE: u64 = 400_000_000;

/// Room for the page's own script and style, and for a small trace.
pub const SMALLEST_SIZE: u64 = 250_000;

/// What the progress of an export counts up to.
pub const PROGRESS: u64 = 1_000;

/// Room for the index, apart from the lists that grow with a trace.
const INDEX_BYTES: usize = 2_000;

/// Differences get no more than this part of the room.
const DIFF_SHARE: usize = 4;

/// A page that is ready to be written.
pub struct Page {
    around_data: [String; 2],
    store: Store,
    contents: Contents,
}

#[derive(Serialize)]
struct Contents {
    traces: Vec<Index>,
    diff: Option<diff::Index>,
    size: String,
}

impl Page {
    /// The page for one trace, in at most `size` bytes.
    pub fn of_trace(session: &mut Session, size: u64, progress: &AtomicU64) -> Result<Self> {
        let (mut page, room) = Self::empty(size)?;
        let index = trace::pack(session, &mut page.store, room, &[], (progress, 1))?;
        page.contents.traces.push(index.ok_or_else(|| too_small(size))?);
        Ok(page)
    }

    /// The page for how two traces differ, with both of them, in at most `size` bytes.
    pub fn of_comparison(comparison: Comparison, size: u64, progress: &AtomicU64) -> Result<Self> {
        let ((mut page, room), (report, mut sessions)) = (Self::empty(size)?, comparison.into_parts());
        let diff = fitted(diff::pack(&report, &mut page.store, room / DIFF_SHARE))?.ok_or_else(|| too_small(size))?;
        let listed = &report.differences[..diff.differences.len()];
        for (side, session) in sessions.iter_mut().enumerate() {
            let landmarks = Vec::from_iter(listed.iter().map(|it| [it.position_a, it.position_b][side]));
            let room = (room - page.store.bytes()) / (2 - side);
            let index = trace::pack(session, &mut page.store, room, &landmarks, (progress, 2))?;
            page.contents.traces.push(index.ok_or_else(|| too_small(size))?);
        }
        page.contents.diff = Some(diff);
        Ok(page)
    }

    /// With the room that it has for data.
    fn empty(size: u64) -> Result<(Self, usize)> {
        if !(SMALLEST_SIZE..=LARGEST_SIZE).contains(&size) {
            let [least, most] = [SMALLEST_SIZE, LARGEST_SIZE].map(units::size);
            return Err(Error::Setting(format!(
                "a page can have from {least} to {most}; give --max-size a size between them"
            )));
        }
        let around_data = document::around_data();
        let room = size as usize - around_data.iter().map(String::len).sum::<usize>() - INDEX_BYTES;
        let contents = Contents { traces: Vec::new(), diff: None, size: units::size(size) };
        Ok((Self { around_data, store: Store::default(), contents }, room))
    }

    /// For each trace, what had no room, such as "12 of 40 positions".
    pub fn left_out(&self) -> impl Iterator<Item = &[String]> {
        self.contents.traces.iter().map(|trace| &trace.left_out[..])
    }

    /// The differences that had no room, such as "12 of 40 differences".
    pub fn differences_left_out(&self) -> Option<String> {
        let diff = self.contents.diff.as_ref().filter(|diff| diff.differences.len() < diff.count)?;
        Some(format!("{} of {}", grouped(diff.count - diff.differences.len()), count(diff.count, "difference")))
    }

    /// Writes all of it.
    pub fn write(&self, output: &mut impl Write) -> Result<()> {
        let ([before, after], mut contents) = (&self.around_data, Vec::new());
        encode(&mut contents, &self.contents)?;
        let parts = [before.as_bytes(), b"[", &contents, b",[", self.store.items(), b"]]", after.as_bytes()];
        Ok(parts.into_iter().try_for_each(|part| output.write_all(part))?)
    }
}

/// None if there was no room.
fn fitted<T>(outcome: Result<T, Halt>) -> Result<Option<T>> {
    match outcome {
        Ok(it) => Ok(Some(it)),
        Err(Halt::Full) => Ok(None),
        Err(Halt::Failed(error)) => Err(error.into()),
    }
}

fn too_small(size: u64) -> Error {
    Error::Setting(format!("not even the gist fits in a page of {}; raise --max-size", units::size(size)))
}
