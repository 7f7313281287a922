//! A cache that is bounded by the size of what it holds.

use std::hash::Hash;

use lru::LruCache;
use rustc_hash::FxBuildHasher;

/// What an entry costs beyond its contents, so that tiny ones cannot pile up.
const ENTRY_BYTES: usize = 128;

pub struct Cache<K, V> {
    entries: LruCache<K, (V, usize), FxBuildHasher>,
    bytes: usize,
    limit: usize,
}

impl<K: Hash + Eq, V> Cache<K, V> {
    pub fn new(limit: usize) -> Self {
        Self { entries: LruCache::unbounded_with_hasher(FxBuildHasher), bytes: 0, limit }
    }

    pub fn get(&mut self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|(value, _)| value)
    }

    pub fn take(&mut self, key: &K) -> Option<V> {
        let (value, bytes) = self.entries.pop(key)?;
        self.bytes -= bytes;
        Some(value)
    }

    /// Keeps the newest few entries whatever their size, or one large value would defeat the cache.
    pub fn put(&mut self, key: K, value: V, bytes: usize) {
        const ALWAYS_KEPT: usize = 4;
        self.take(&key);
        self.entries.put(key, (value, bytes + ENTRY_BYTES));
        self.bytes += bytes + ENTRY_BYTES;
        while self.bytes > self.limit && self.entries.len() > ALWAYS_KEPT {
            self.bytes -= self.entries.pop_lru().map_or(0, |(_, (_, bytes))| bytes);
        }
    }
}
