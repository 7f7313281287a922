//! Breakpoints. Each is a query over the whole run, so it has the same hits from either side.
//!
//! The kinds differ only in their [`sites`]. Conditions, hit counts, messages and movements are written once, for all.

mod changes;
mod definition;
mod exceptions;
mod failures;
mod happening;
mod hits;
mod marks;
mod passage;
mod renewal;
pub mod request;
mod sites;
mod state;
mod tally;
mod targets;
mod transitions;
mod traps;
mod watches;

use std::cell::OnceCell;

pub use self::definition::Definition;
pub use self::happening::Values;
pub use self::hits::Breakpoint;
pub use self::passage::{Met, Passage};
pub use self::tally::BreakpointCount;
pub use self::watches::Watches;
use crate::changes::StateChange;
use crate::suggest::no_such_id;
use crate::{BreakpointId, Result, Session};

#[derive(Default)]
pub struct Breakpoints {
    /// The marks, and then the user's in the order in which they were set.
    pub all: Vec<Breakpoint>,
    latest_id: BreakpointId,
    has_marks: bool,
    /// How many lines with marks have been added, whether or not they were deleted since.
    marks_seen: usize,
    state_hits: OnceCell<Vec<StateChange>>,
}

impl Breakpoints {
    pub fn next_id(&mut self) -> BreakpointId {
        self.latest_id += 1;
        self.latest_id
    }

    /// Those that print a message when a movement passes them.
    pub fn loggers(&mut self) -> impl Iterator<Item = &mut Breakpoint> {
        self.all.iter_mut().filter(|breakpoint| breakpoint.enabled && breakpoint.logs())
    }

    /// Where in [`all`](Self::all) the breakpoint is whose id was typed.
    pub fn index_of(&self, typed: &str) -> Result<usize> {
        let (id, ids) = (typed.parse().ok(), self.all.iter().map(|breakpoint| breakpoint.id));
        ids.clone().position(|other| Some(other) == id).ok_or_else(|| no_such_id("breakpoint", typed, ids))
    }
}

impl Session {
    /// Adds the program's marks to the breakpoints, the first time that those are needed.
    pub(crate) fn load_marks(&mut self) -> Result<()> {
        if !self.breakpoints.has_marks {
            let (marks, Breakpoints { all, marks_seen, has_marks, .. }) = (self.marks()?, &mut self.breakpoints);
            let (seen, after) = (std::mem::replace(marks_seen, marks.len()), all.partition_point(|it| it.id < 0));
            let mut marks = marks.into_iter();
            for again in marks.by_ref().take(seen) {
                if let Some(known) = all.iter_mut().find(|known| known.id == again.id) {
                    known.resite(again.sites, None);
                }
            }
            all.splice(after..after, marks);
            *has_marks = true;
        }
        Ok(())
    }

    /// Deletes the user's breakpoints, and numbers the next from 1 again.
    pub fn forget_breakpoints(&mut self) {
        self.breakpoints.all.retain(|breakpoint| breakpoint.id <= 0);
        self.breakpoints.latest_id = 0;
    }

    /// Every id, those of the marks too.
    pub(crate) fn breakpoint_ids(&self) -> Result<Vec<BreakpointId>> {
        let marks = if self.breakpoints.has_marks { Vec::new() } else { self.marks()? };
        Ok(marks
            .iter()
            .skip(self.breakpoints.marks_seen)
            .chain(&self.breakpoints.all)
            .map(|breakpoint| breakpoint.id)
            .collect())
    }
}

/// How much of one reply the messages or the hits have taken.
#[derive(Default)]
pub struct Room {
    rows: usize,
    bytes: usize,
}

impl Room {
    const ROWS: usize = 100_000;
    const BYTES: usize = 32 << 20;

    pub fn is_full(&self) -> bool {
        self.rows >= Self::ROWS || self.bytes >= Self::BYTES
    }

    pub fn take(&mut self, bytes: usize) {
        self.rows += 1;
        self.bytes += bytes;
    }
}
