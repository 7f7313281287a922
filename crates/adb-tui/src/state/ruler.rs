//! Which positions the timeline shows, and in which of its columns.

use std::ops::Range;

use adb_trace::Position;

use super::Sense;

/// Zooming in ends at so many positions.
const SHORTEST: u64 = 16;

#[derive(Clone, Debug)]
pub struct Ruler {
    /// How many positions there are.
    total: u64,
    shown: Range<Position>,
    columns: u64,
}

impl Ruler {
    pub fn new(end: Position) -> Self {
        let total = end.saturating_add(1);
        Self { total, shown: 0..total, columns: 1 }
    }

    pub fn resize(&mut self, columns: u16) {
        self.columns = columns.max(1).into();
    }

    pub fn shown(&self) -> Range<Position> {
        self.shown.clone()
    }

    /// How many times the whole is longer than what is shown.
    pub fn magnification(&self) -> u64 {
        self.total / self.length()
    }

    /// Halves or doubles what is shown, keeping a position where it is.
    pub fn zoom(&mut self, sense: Sense, fixed: Position) {
        let length = sense.choose(self.length() / 2, self.length().saturating_mul(2).saturating_add(1));
        let length = length.max(SHORTEST).min(self.total);
        let before = scale(fixed.clamp(self.shown.start, self.shown.end - 1) - self.shown.start, length, self.length());
        self.show(fixed.saturating_sub(before), length);
    }

    pub fn show_all(&mut self) {
        self.shown = 0..self.total;
    }

    /// Brings a position into sight.
    pub fn follow(&mut self, position: Position) {
        if !self.shown.contains(&position) {
            self.show(position.saturating_sub(self.length() / 2), self.length());
        }
    }

    /// The columns that some positions cover: at least one, unless they are out of sight.
    pub fn columns_of(&self, positions: Range<Position>) -> Range<usize> {
        let (start, end) = (positions.start.max(self.shown.start), positions.end.min(self.shown.end));
        if start >= end {
            return 0..0;
        }
        let column = |position| scale(position - self.shown.start, self.columns, self.length()) as usize;
        column(start)..column(end).max(column(end - 1) + 1)
    }

    pub fn column_of(&self, position: Position) -> Option<usize> {
        self.columns_of(position..position.saturating_add(1)).next()
    }

    /// The positions that begin in a column. There are none where one position is wider than a column.
    pub fn positions_in(&self, column: usize) -> Range<Position> {
        let first = |column: usize| {
            let offset = (column as u128 * u128::from(self.length())).div_ceil(self.columns.into());
            self.shown.start + offset.min(self.length().into()) as u64
        };
        first(column)..first(column + 1)
    }

    /// The position that a click in a column means.
    pub fn position_at(&self, column: usize) -> Position {
        match self.positions_in(column) {
            positions if positions.is_empty() || positions.end == self.total => positions.end.saturating_sub(1),
            positions => positions.start,
        }
    }

    fn length(&self) -> u64 {
        self.shown.end - self.shown.start
    }

    fn show(&mut self, start: Position, length: u64) {
        let start = start.min(self.total - length);
        self.shown = start..start + length;
    }
}

fn scale(value: u64, times: u64, over: u64) -> u64 {
    (u128::from(value) * u128::from(times) / u128::from(over)) as u64
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_click_lands_under_the_pointer_at_any_zoom(
            end in prop_oneof![0..300_u64, any::<u64>()],
            columns in 1..250_u16,
            zooms in prop::collection::vec((any::<bool>(), any::<u64>()), 0..8),
        ) {
            let mut ruler = Ruler::new(end);
            ruler.resize(columns);
            for (is_inward, place) in zooms {
                let fixed = ruler.shown.start + place % ruler.length();
                ruler.zoom(if is_inward { Sense::Forward } else { Sense::Backward }, fixed);
                prop_assert!(ruler.shown.contains(&fixed) && ruler.shown.end <= ruler.total);
            }
            for column in 0..usize::from(columns) {
                let position = ruler.position_at(column);
                prop_assert!(ruler.columns_of(position..position + 1).contains(&column));
            }
        }
    }
}
