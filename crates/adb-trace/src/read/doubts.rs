//! The intervals in which objects are uncertain.

use std::ops::Range;

use crate::{ObjectId, Position};

/// Sorted and merged, so that a look-up is one binary search however many there are.
pub struct Doubts(Vec<(ObjectId, Range<Position>)>);

impl Doubts {
    pub fn new(mut doubts: Vec<(ObjectId, Range<Position>)>) -> Self {
        doubts.sort_unstable_by_key(|(object, interval)| (*object, interval.start));
        doubts.dedup_by(|(object, later), (earlier_object, earlier)| {
            let joins = object == earlier_object && later.start <= earlier.end;
            if joins {
                earlier.end = earlier.end.max(later.end);
            }
            joins
        });
        Self(doubts)
    }

    pub fn cover(&self, id: ObjectId, position: Position) -> bool {
        self.since(id, position).is_some()
    }

    pub fn of(&self, id: ObjectId) -> impl Iterator<Item = Range<Position>> {
        let later = self.0[self.0.partition_point(|(object, _)| *object < id)..].iter();
        later.map_while(move |(object, interval)| (*object == id).then(|| interval.clone()))
    }

    /// The first position after one at which an object's interval begins or ends.
    pub fn next_edge(&self, id: ObjectId, position: Position) -> Option<Position> {
        let over = self.0.partition_point(|(object, interval)| (*object, interval.end) <= (id, position));
        let (_, interval) = self.0.get(over).filter(|(object, _)| *object == id)?;
        Some(if interval.start > position { interval.start } else { interval.end })
    }

    /// The start of the interval that covers a position.
    pub fn since(&self, id: ObjectId, position: Position) -> Option<Position> {
        let begun = self.0.partition_point(|(object, interval)| (*object, interval.start) <= (id, position));
        let (object, interval) = self.0[..begun].last()?;
        (*object == id && interval.contains(&position)).then_some(interval.start)
    }
}
