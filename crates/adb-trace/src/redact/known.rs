//! The secrets that have been recognised, and where they occur again.
//!
//! A general string searcher would have to be rebuilt for each new secret, and finds only whole ones. This
//! indexes some of each secret's eight-byte windows, and grows a hit in both directions.

use rustc_hash::FxHashMap;

use super::MATCHED_BY_VALUE as WINDOW;
use super::names::is_address;
use super::placeholder::Found;
use crate::Bytes;

/// This much of a longer secret counts as the secret. Any such stretch has a window that is indexed.
pub const FRAGMENT: usize = 2 * WINDOW;

/// Of many secrets, this many bytes of the first are remembered, which are the environment's and the settings',
/// and as many of the latest.
const REMEMBERED_BYTES: usize = 128 << 10;

/// Secrets of one kind share windows, and looking at all of them for each would cost their square.
const SHARERS: usize = 4;

const FILTER_BITS: u32 = 16;

pub struct Secret {
    pub value: Bytes,
    /// What it is numbered as: itself, or a beginning of it that was met first.
    pub identity: Bytes,
}

/// Where a secret has a window, and how much must match around it.
#[derive(Clone, Copy)]
struct Place {
    secret: usize,
    offset: usize,
    needed: usize,
}

#[derive(Default)]
pub struct Known {
    secrets: Vec<Secret>,
    bytes: usize,
    windows: FxHashMap<u64, Vec<Place>>,
    /// A bit for each hash of a window, so that most of a text costs no look-up.
    filter: Vec<u64>,
}

impl Known {
    /// The secret must be at least a window long.
    pub fn insert(&mut self, secret: Secret) {
        self.filter.resize(1 << (FILTER_BITS - 6), 0);
        let value = &secret.value;
        let place = |offset, needed| Place { secret: self.secrets.len(), offset, needed };
        let mut places = vec![place(self.rarest_window(value), value.len())];
        // Parts of a sentence or a path say nothing, and turn up everywhere.
        let mut start = 0;
        for word in value.split(u8::is_ascii_whitespace) {
            if word.len() >= FRAGMENT && !is_address(word) {
                places.extend(
                    (start..=start + word.len() - WINDOW).step_by(WINDOW).map(|offset| place(offset, FRAGMENT)),
                );
            }
            start += word.len() + 1;
        }
        for (rank, place) in places.into_iter().enumerate() {
            let Some(&window) = value[place.offset..].first_chunk() else { continue };
            // Nor does a run of one character.
            if rank > 0 && window.iter().all(|&byte| byte == window[0]) {
                continue;
            }
            let (word, bit) = filter_place(window);
            self.filter[word] |= bit;
            let sharers = self.windows.entry(u64::from_le_bytes(window)).or_default();
            if rank == 0 || sharers.len() < SHARERS {
                sharers.push(place);
            }
        }
        self.bytes += value.len();
        self.secrets.push(secret);
    }

    /// The offset of the window that finds the whole of a secret.
    fn rarest_window(&self, value: &[u8]) -> usize {
        let sharers = |offset: &usize| {
            let window = value[*offset..].first_chunk().map(|&window| u64::from_le_bytes(window));
            window.and_then(|window| self.windows.get(&window)).map_or(0, Vec::len)
        };
        let offsets = || (0..=value.len() - WINDOW).rev();
        offsets().find(|offset| sharers(offset) == 0).or_else(|| offsets().min_by_key(sharers)).unwrap_or(0)
    }

    /// Keeps memory flat in a process that meets new secrets for ever.
    pub fn forget_some(&mut self) {
        if self.bytes > 3 * REMEMBERED_BYTES {
            let Self { secrets, bytes, .. } = std::mem::take(self);
            let mut passed = 0;
            for secret in secrets {
                passed += secret.value.len();
                if passed <= REMEMBERED_BYTES || bytes - passed < REMEMBERED_BYTES {
                    self.insert(secret);
                }
            }
        }
    }

    /// The stretches of a text that are a secret, or a long enough part of one.
    pub fn find(&self, text: &[u8]) -> Vec<Found> {
        let mut found: Vec<Found> = Vec::new();
        if self.secrets.is_empty() {
            return found;
        }
        let mut at = 0;
        while let Some(&window) = text[at..].first_chunk() {
            let (word, bit) = filter_place(window);
            let sharers = (self.filter[word] & bit != 0).then(|| self.windows.get(&u64::from_le_bytes(window)));
            let hits = sharers.flatten().into_iter().flatten().filter_map(|&hit| self.grow(text, at, hit));
            match hits.max_by_key(|hit| hit.range.len()) {
                Some(hit) => {
                    at = hit.range.end - WINDOW + 1;
                    found.pop_if(|last| last.range.start >= hit.range.start && last.range.end <= hit.range.end);
                    found.push(hit);
                }
                None => at += 1,
            }
        }
        found
    }

    fn grow(&self, text: &[u8], at: usize, Place { secret, offset, needed }: Place) -> Option<Found> {
        let Secret { value, identity, .. } = &self.secrets[secret];
        let is_same = |(left, right): &(&u8, &u8)| left == right;
        let back = text[..at].iter().rev().zip(value[..offset].iter().rev()).take_while(is_same).count();
        let forward = text[at..].iter().zip(&value[offset..]).take_while(is_same).count();
        (back + forward >= needed).then(|| Found { range: at - back..at + forward, secret: identity.clone() })
    }
}

#[inline]
fn filter_place(window: [u8; WINDOW]) -> (usize, u64) {
    let hash = u64::from_le_bytes(window).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - FILTER_BITS);
    ((hash >> 6) as usize, 1 << (hash & 63))
}
