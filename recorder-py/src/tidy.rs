//! Keeping maps from growing for as long as the process lives.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A smaller map is left to grow.
const SMALL: usize = 200;

/// Whether a map would have to grow for one more entry.
#[inline]
pub fn is_full<K, V>(map: &FxHashMap<K, V>) -> bool {
    map.len() >= SMALL && map.len() == map.capacity()
}

/// Takes out the entries that are no longer needed, and leaves room for as many as remain,
/// so that doing this whenever the map [`is_full`] costs a constant for each entry.
pub fn prune<K: Eq + Hash, V>(map: &mut FxHashMap<K, V>, mut is_needed: impl FnMut(&K, &V) -> bool) {
    // An entry may be all that keeps another needed, as code does the code that is nested in it.
    while map.extract_if(|key, value| !is_needed(key, value)).count() > 0 {}
    map.shrink_to(2 * map.len());
    map.reserve(map.len());
}
