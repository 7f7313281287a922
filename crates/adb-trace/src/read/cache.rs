//! A cache that is bounded by the size of what it holds.

use std::hash::Hash;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

/// What an entry costs beyond its contents, so that tiny ones cannot pile up.
const ENTRY_BYTES: usize = 128;

const CEILING: usize = 1 << 30;

pub struct Cache<K, V> {
    entries: LruCache<K, (V, usize), FxBuildHasher>,
    bytes: usize,
    limit: usize,
}

impl<K: Hash + Eq, V> Cache<K, V> {
    pub fn new(limit: usize) -> Self {
        Self { entries: LruCache::unbounded_with_hasher(FxBuildHasher), bytes: 0, limit }
    }

    /// Makes room for something that was dropped and then needed again.
    pub fn grow(&mut self, bytes: usize) {
        self.limit = (self.limit + bytes).min(CEILING / 2);
    }

    pub fn get(&mut self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|(value, _)| value)
    }

    /// For a change that keeps its size.
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.entries.get_mut(key).map(|(value, _)| value)
    }

    pub fn take(&mut self, key: &K) -> Option<V> {
        let (value, bytes) = self.entries.pop(key)?;
        self.bytes -= bytes;
        Some(value)
    }

    /// The newest few entries may go far past the limit, or one large value would defeat the cache.
    pub fn put(&mut self, key: K, value: V, bytes: usize) {
        const NEWEST: usize = 4;
        self.take(&key);
        self.entries.put(key, (value, bytes + ENTRY_BYTES));
        self.bytes += bytes + ENTRY_BYTES;
        while self.entries.len() > 1 && self.bytes > if self.entries.len() > NEWEST { self.limit } else { CEILING } {
            self.bytes -= self.entries.pop_lru().map_or(0, |(_, (_, bytes))| bytes);
        }
    }
}
