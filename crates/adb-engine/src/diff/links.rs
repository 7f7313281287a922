//! Which position of one trace is which of the other.

use adb_trace::Position;

/// So many successive positions of each trace that belong together.
#[derive(Clone, Copy)]
pub struct Link {
    pub starts: [Position; 2],
    pub length: u64,
}

impl Link {
    /// Its last pair that is not past a position of one side.
    pub fn last_by(self, side: usize, position: Position) -> [Position; 2] {
        let offset = position.saturating_sub(self.starts[side]).min(self.length - 1);
        self.starts.map(|start| start + offset)
    }
}

/// Every link, in the order of each side.
#[derive(Default)]
pub struct Links([Vec<Link>; 2]);

impl Links {
    pub fn new(links: Vec<Link>) -> Self {
        let mut sorted = [links.clone(), links];
        (0..2).for_each(|side| sorted[side].sort_unstable_by_key(|link| (link.starts[side], link.length)));
        Self(sorted)
    }

    /// The last pair at or before a position of one side.
    pub fn last_by(&self, side: usize, position: Position) -> [Position; 2] {
        let (earlier, later) = self.0[side].split_at(self.0[side].partition_point(|it| it.starts[side] <= position));
        // An event that two units link stands twice, once perhaps inside a longer link.
        let nearest = earlier.iter().rev().take(3).map(|link| link.last_by(side, position));
        let last = nearest.max_by_key(|pair| pair[side]).unwrap_or([0; 2]);
        // What is not compared, such as a statement's further lines, belongs together if both have as much of it.
        let is_even = |next: &Link| next.starts[0].checked_sub(last[0]) == next.starts[1].checked_sub(last[1]);
        if later.first().is_some_and(is_even) { last.map(|it| it + (position - last[side])) } else { last }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_side_waits_in_an_uneven_gap_only() {
        let links = Links::new([[2, 3], [6, 7], [9, 14]].map(|starts| Link { starts, length: 2 }).into());
        assert_eq!([3, 5, 8, 10].map(|position| links.last_by(0, position)), [[3, 4], [5, 6], [7, 8], [10, 15]]);
        assert_eq!(links.last_by(1, 12), [7, 8]);
    }
}
