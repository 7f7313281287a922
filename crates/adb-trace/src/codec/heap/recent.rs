//! The latest large ints. Most ints were passed or returned just before, or count on from one that was.

/// Up to this size an int, or a difference, takes two bytes at most.
const SMALL: i64 = 127;

/// The ints that are near to one lie in two bands of this width at most.
const BAND_BITS: u32 = 8;
const BANDS: usize = 1024;

#[derive(Default)]
pub struct RecentInts {
    ring: [i64; Self::COUNT as usize],
    /// The place of the latest. It wraps, as the ring does.
    turn: u8,
}

impl RecentInts {
    pub const COUNT: u8 = 8;

    #[inline]
    pub fn get(&self, age: u8) -> i64 {
        self.ring[usize::from(self.turn.wrapping_sub(age) % Self::COUNT)]
    }

    #[inline]
    pub fn remember(&mut self, number: i64) {
        if !is_small(number) {
            self.turn = self.turn.wrapping_add(1);
            self.ring[usize::from(self.turn % Self::COUNT)] = number;
        }
    }
}

/// The same for the encoder, which finds a near one without trying each. One that it misses costs only a few bytes.
pub struct IndexedInts {
    recent: RecentInts,
    /// For each band of numbers, the turn of the latest int that is near to one of them.
    turns: Box<[u8; BANDS]>,
}

impl Default for IndexedInts {
    fn default() -> Self {
        Self { recent: RecentInts::default(), turns: Box::new([0; BANDS]) }
    }
}

impl IndexedInts {
    /// The age of one that is near to a large number, and what must be added to it.
    #[inline(always)]
    pub fn find(&self, number: i64) -> Option<(u8, i64)> {
        let age = self.recent.turn.wrapping_sub(self.turns[band(number)]) % RecentInts::COUNT;
        let difference = number.wrapping_sub(self.recent.get(age));
        (is_small(difference) && !is_small(number)).then_some((age, difference))
    }

    #[inline(always)]
    pub fn remember(&mut self, number: i64) {
        if !is_small(number) {
            self.recent.remember(number);
            self.turns[band(number.wrapping_sub(SMALL))] = self.recent.turn;
            self.turns[band(number.wrapping_add(SMALL))] = self.recent.turn;
        }
    }
}

#[inline]
fn is_small(number: i64) -> bool {
    (-SMALL..=SMALL).contains(&number)
}

#[inline]
fn band(number: i64) -> usize {
    (number >> BAND_BITS) as usize % BANDS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_int_is_found_across_bands_until_it_is_too_old() {
        for number in [1_024, 1_279, -70_000, i64::MAX] {
            let mut ints = IndexedInts::default();
            ints.remember(number);
            for age in 0..RecentInts::COUNT {
                for difference in [-SMALL, 0, SMALL] {
                    assert_eq!(ints.find(number.wrapping_add(difference)), Some((age, difference)));
                }
                assert_eq!(ints.find(number.wrapping_add(SMALL + 1)), None);
                ints.remember(5);
                ints.remember(10_000 + i64::from(age));
            }
            assert_eq!(ints.find(number), None);
        }
    }
}
