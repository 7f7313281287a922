//! What a chunk's summary counts, with the latest entries kept where they cost no hashing.

use std::hash::Hash;

use rustc_hash::FxHashMap;

const RECENT: usize = 64;

/// A number for each key. A loop comes back to a few keys again and again.
pub struct Tally<K> {
    recent: Box<[Option<(K, u64)>; RECENT]>,
    earlier: FxHashMap<K, u64>,
}

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self { recent: Box::new([const { None }; RECENT]), earlier: FxHashMap::default() }
    }
}

impl<K: Copy + Ord + Hash> Tally<K> {
    /// A key's number, which begins at 0. `spread` must follow from the key, and should differ between neighbours.
    #[inline(always)]
    pub fn entry(&mut self, key: K, spread: u64) -> &mut u64 {
        let place = &mut self.recent[spread as usize % RECENT];
        if place.is_none_or(|(occupant, _)| occupant != key) {
            Self::fetch(place, key, &mut self.earlier);
        }
        &mut place.get_or_insert((key, 0)).1
    }

    #[inline(never)]
    fn fetch(place: &mut Option<(K, u64)>, key: K, earlier: &mut FxHashMap<K, u64>) {
        let number = earlier.get(&key).copied().unwrap_or(0);
        if let Some((occupant, its_number)) = place.replace((key, number)) {
            earlier.insert(occupant, its_number);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.recent.iter().all(Option::is_none)
    }

    /// In the order of the keys.
    pub fn finish(mut self) -> impl Iterator<Item = (K, u64)> {
        self.earlier.extend(self.recent.into_iter().flatten());
        let mut all = Vec::from_iter(self.earlier);
        all.sort_unstable();
        all.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_take_each_others_place_keep_their_numbers() {
        let mut tally = Tally::default();
        assert!(tally.is_empty());
        for key in [1, 65, 1, 2, 129, 65, 1] {
            *tally.entry(key, key) += 1;
        }
        assert_eq!(Vec::from_iter(tally.finish()), [(1, 3), (2, 1), (65, 2), (129, 1)]);
    }
}
