//! Which positions the timeline shows, and in which of its columns.
//!
//! A position is one unit wide, but the start of a task or a call is wider. So a loop of millions of lines leaves room
//! for the rest of the run, and a click near a start lands on it.

use std::ops::Range;

use adb_trace::Position;

use super::Sense;

/// Zooming in ends at so many positions.
const FEWEST: u64 = 16;

/// The starts together are as wide as all positions, unless they are fewer than this.
const SHARES: u64 = 24;

#[derive(Clone, Debug)]
pub struct Ruler {
    /// In order, and each once.
    starts: Vec<Position>,
    /// How many more units each of them has.
    weight: u128,
    end: Position,
    /// In units.
    shown: Range<u128>,
    columns: u128,
}

impl Ruler {
    pub fn new(end: Position, mut starts: Vec<Position>) -> Self {
        starts.sort_unstable();
        starts.dedup();
        let (end, weight) = (end.min(Position::MAX - 1), (end / SHARES.max(starts.len() as u64)).into());
        let mut ruler = Self { starts, weight, end, shown: 0..0, columns: 1 };
        ruler.show_all();
        ruler
    }

    pub fn resize(&mut self, columns: u16) {
        self.columns = columns.max(1).into();
    }

    /// The positions that are in sight, at least in part.
    pub fn shown(&self) -> Range<Position> {
        self.position_of(self.shown.start)..self.position_of(self.shown.end - 1) + 1
    }

    /// How many times the whole is longer than what is shown.
    pub fn magnification(&self) -> u128 {
        self.total() / self.length()
    }

    /// Halves or doubles what is shown, keeping a position where it is.
    pub fn zoom(&mut self, sense: Sense, fixed: Position) {
        if sense == Sense::Forward && self.shown().count() as u64 <= FEWEST {
            return;
        }
        let length = sense.choose(self.length() / 2, self.length() * 2 + 1).min(self.total());
        let before = self.unit_of(fixed).clamp(self.shown.start, self.shown.end - 1) - self.shown.start;
        let before = ((before as f64 / self.length() as f64 * length as f64) as u128).min(length - 1);
        self.show(self.unit_of(fixed).saturating_sub(before), length);
    }

    pub fn show_all(&mut self) {
        self.shown = 0..self.total();
    }

    /// Brings a position into sight, with some others around it.
    pub fn follow(&mut self, position: Position) {
        if !self.shown.contains(&self.unit_of(position)) {
            self.show(self.unit_of(position).saturating_sub(self.length() / 2), self.length());
        }
        while (self.shown().count() as u64) < FEWEST / 4 && self.length() < self.total() {
            self.zoom(Sense::Backward, position);
        }
    }

    /// The columns that some positions cover: at least one, unless they are out of sight.
    pub fn columns_of(&self, positions: Range<Position>) -> Range<usize> {
        let start = self.unit_of(positions.start).max(self.shown.start);
        let end = self.unit_of(positions.end).min(self.shown.end);
        if start >= end {
            return 0..0;
        }
        let column = |unit| ((unit - self.shown.start) * self.columns / self.length()) as usize;
        column(start)..column(end).max(column(end - 1) + 1)
    }

    pub fn column_of(&self, position: Position) -> Option<usize> {
        self.columns_of(position..position.saturating_add(1)).next()
    }

    /// The positions that begin in a column. There are none where one position is wider than a column.
    pub fn positions_in(&self, column: usize) -> Range<Position> {
        let first = |column: usize| {
            let unit = self.shown.start + (column as u128 * self.length()).div_ceil(self.columns).min(self.length());
            unit.checked_sub(1).map_or(0, |before| self.position_of(before) + 1)
        };
        first(column)..first(column + 1)
    }

    /// The position that a click in a column means.
    pub fn position_at(&self, column: usize) -> Position {
        let positions = self.positions_in(column);
        let start = self.starts.get(self.starts.partition_point(|&start| start < positions.start));
        match start.filter(|start| positions.contains(start)) {
            _ if positions.is_empty() || positions.end > self.end => positions.end.saturating_sub(1),
            _ if positions.start == 0 => 0,
            start => start.copied().unwrap_or(positions.start),
        }
    }

    /// The first unit of a position.
    fn unit_of(&self, position: Position) -> u128 {
        u128::from(position) + self.weight * self.starts.partition_point(|&start| start < position) as u128
    }

    /// The position that a unit is part of.
    fn position_of(&self, unit: u128) -> Position {
        let passed = self.starts.partition_point(|&start| self.unit_of(start) <= unit);
        let position = unit.saturating_sub(self.weight * passed as u128) as Position;
        self.starts[..passed].last().map_or(position, |&start| position.max(start))
    }

    fn total(&self) -> u128 {
        self.unit_of(self.end + 1)
    }

    fn length(&self) -> u128 {
        self.shown.end - self.shown.start
    }

    fn show(&mut self, start: u128, length: u128) {
        let start = start.min(self.total() - length);
        self.shown = start..start + length;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_long_loop_leaves_room_for_many_short_tasks() {
        let mut ruler = Ruler::new(10_000_000, Vec::from_iter((0..1_000).map(|task| task * 10)));
        ruler.resize(100);
        assert_eq!(ruler.column_of(10_000), Some(50));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_click_lands_under_the_pointer_at_any_zoom(
            end in prop_oneof![0..300_u64, 0..u64::MAX],
            starts in prop::collection::vec(any::<u64>(), 0..40),
            columns in 1..250_u16,
            zooms in prop::collection::vec((any::<bool>(), 0..250_usize), 0..12),
        ) {
            let mut ruler = Ruler::new(end, starts.iter().map(|start| start % (end + 1)).collect());
            ruler.resize(columns);
            for (is_inward, column) in zooms {
                let fixed = ruler.position_at(column % usize::from(columns));
                ruler.zoom(if is_inward { Sense::Forward } else { Sense::Backward }, fixed);
                prop_assert!(ruler.shown().contains(&fixed) && ruler.shown().end <= end + 1);
            }
            for column in 0..usize::from(columns) {
                let position = ruler.position_at(column);
                prop_assert!(ruler.columns_of(position..position + 1).contains(&column));
            }
        }
    }
}
