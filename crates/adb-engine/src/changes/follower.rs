//! One value through time: it changes in place, or another takes its place.

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::{ObjectId, Position};

use super::reach::Reach;
use crate::timeline::Timeline;
use crate::{Error, Result};

pub struct Follower<'t> {
    timeline: &'t Timeline,
    pub reach: Reach<'t>,
    /// None while there is no value, as before a variable is bound.
    value: Option<Datum>,
    /// The value's object, unless it is a copy that was read as of some other position, and so cannot change.
    live: Option<ObjectId>,
}

impl<'t> Follower<'t> {
    pub fn new(timeline: &'t Timeline, until: Position) -> Self {
        Self { timeline, reach: Reach::new(timeline, until), value: None, live: None }
    }

    /// Takes a value at a position, and says whether it differs from what the old one was at `since`.
    ///
    /// Parts that the two share are not compared if `since` is that very position.
    pub fn replace(&mut self, new: Option<Datum>, position: Position, since: Position) -> Result<bool> {
        let live = match new {
            Some(Datum::Recorded(id, at)) if at == position => Some(id),
            _ => None,
        };
        if live.is_some() && live == self.live {
            return Ok(since != position);
        }
        let old = self.live.map(|id| Datum::object(id, since)).or(self.value.take());
        let differs = match (&old, &new) {
            (Some(old), Some(new)) => !same(&Heap::new(&self.timeline.trace), old, new)?,
            _ => old.is_some() || new.is_some(),
        };
        self.reach.hold(new.as_ref().filter(|new| new.identity() == live), position)?;
        (self.value, self.live) = (new, live);
        Ok(differs)
    }
}

/// Whether two values are one object of the program's, at whatever positions.
pub fn is_identical(one: &Datum, other: &Datum) -> bool {
    one.identity().is_some() && one.identity() == other.identity()
}

/// Values that are too large to compare count as different, with a doubt.
pub fn same(heap: &Heap<'_>, old: &Datum, new: &Datum) -> Result<bool> {
    match heap.same(old, new).map_err(Error::from) {
        Err(error) if error.is_about_a_value() => {
            heap.note(Doubt::Cut);
            Ok(false)
        }
        same => same,
    }
}
