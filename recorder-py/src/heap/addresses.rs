//! A table by address that follows the order of memory.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};

use rustc_hash::FxBuildHasher;

const PAGE: usize = 4096;
const ALIGNMENT: usize = 16;

/// Objects that are made together are captured and released together. Those of one page get neighbouring places,
/// so that not each of them misses the processor's cache.
pub type ByAddress<T> = HashMap<usize, T, BuildHasherDefault<PageHasher>>;

#[derive(Default)]
pub struct PageHasher(u64);

impl Hasher for PageHasher {
    #[inline]
    fn write_usize(&mut self, address: usize) {
        let place = FxBuildHasher.hash_one(address / PAGE).wrapping_add((address % PAGE / ALIGNMENT) as u64);
        // The table takes a place from the low bits, and tells neighbours apart by the high ones.
        self.0 = place ^ (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32 << 32;
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = FxBuildHasher.hash_one(bytes);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
