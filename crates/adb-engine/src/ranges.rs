//! Slices of what is in the order of the timeline.

use std::ops::Range;

use adb_trace::Position;

/// The part of some ascending positions that lies in a range.
pub fn within<'a>(positions: &'a [Position], range: &Range<Position>) -> &'a [Position] {
    within_by(positions, range, |&position| position)
}

pub fn within_by<'a, T>(items: &'a [T], range: &Range<Position>, position: impl Fn(&T) -> Position) -> &'a [T] {
    let items = &items[..items.partition_point(|item| position(item) < range.end)];
    &items[items.partition_point(|item| position(item) < range.start)..]
}
