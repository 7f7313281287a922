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
        let earlier = &self.0[side][..self.0[side].partition_point(|link| link.starts[side] <= position)];
        // An event that two units link stands twice, once perhaps inside a longer link.
        let nearest = earlier.iter().rev().take(3).map(|link| link.last_by(side, position));
        nearest.max_by_key(|pair| pair[side]).unwrap_or([0; 2])
    }
}
