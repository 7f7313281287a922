//! When values changed, and what changed them.
//!
//! | Question | Ask |
//! |---|---|
//! | How did a run's state change, key by key? | [`Timeline::state_changes`] |
//! | What changed in place within a value? | [`Timeline::edits`] |
//! | When did an expression's value change? | [`Subject::changes`] and [`Subject::last_change`] |
//! | Which line did it, and how surely? | [`Timeline::author`] for an [`Edit`], [`Timeline::write_line`] for a [`Write`] |
//!
//! A value has changed if it is not the [`same`](adb_expr::Heap::same) as at the position before. Each object that it
//! reaches is walked once, and after that only the object's own splices are read. So the cost follows the value and
//! its changes, and not the length of the trace.

mod author;
mod commits;
mod difference;
mod follower;
mod names;
mod reach;
mod state;
mod subject;

use std::ops::Range;

use adb_expr::Datum;
use adb_trace::{ObjectId, Position};

pub use self::commits::{Commit, ROOT, Write, Writer, committed_by, state_expression, state_keys};
pub use self::difference::Comparison;
pub use self::follower::{is_identical, same};
pub use self::names::Home;
use self::reach::Reach;
pub use self::state::{How, StateChange};
pub use self::subject::Subject;
use crate::Result;
use crate::timeline::Timeline;

/// What was changed between one position and the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The first position that shows it. The one before still has the old values.
    pub position: Position,
    /// The objects whose own values changed; a variable is in a frame, a cell or a dict of globals.
    /// [`Trace::splices`](adb_trace::Trace::splices) tells which values.
    ///
    /// A [`Subject`] can change with none: by a checkpoint, by a write to the store, or as a call binds a parameter.
    pub objects: Vec<ObjectId>,
}

impl Timeline {
    /// The changes in place, at any depth, that a value shows after the first position of a range and before its end.
    ///
    /// What is put into the value counts from then on, and what is taken out no longer does.
    pub fn edits(&self, value: &Datum, within: Range<Position>) -> Result<Vec<Edit>> {
        let (mut reach, mut edits) = (Reach::new(self, within.end), Vec::new());
        reach.hold(Some(value), within.start)?;
        while let Some(position) = reach.next() {
            let objects = reach.advance(position)?;
            edits.extend((!objects.is_empty()).then_some(Edit { position, objects }));
        }
        Ok(edits)
    }
}
