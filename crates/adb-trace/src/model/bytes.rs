//! Bytes that are cheap to copy.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// As many as fit into two words, beside their length.
const INLINE: usize = 14;

/// Shared, immutable bytes. Most texts are keys and names, which are short enough to need no allocation.
#[derive(Clone)]
pub struct Bytes(Storage);

#[derive(Clone)]
enum Storage {
    Inline { length: u8, bytes: [u8; INLINE] },
    Shared(Arc<Box<[u8]>>),
}

/// Tells some [`Bytes`] from others without reading them all. Equal ones may have different identities.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity {
    address_or_length: usize,
    inline: [u8; INLINE],
}

impl Identity {
    /// That of all equal bytes, if they are short enough to have one.
    #[inline]
    pub(crate) fn of_short(bytes: &[u8]) -> Option<Self> {
        (bytes.len() <= INLINE).then(|| Bytes::from(bytes).identity())
    }
}

impl Bytes {
    /// It holds for as long as these or their clones are kept. Inline bytes move, so an address would not do.
    #[inline]
    pub fn identity(&self) -> Identity {
        match self.0 {
            Storage::Inline { length, bytes } => Identity { address_or_length: length.into(), inline: bytes },
            Storage::Shared(ref bytes) => Identity { address_or_length: bytes.as_ptr().addr(), inline: [0; INLINE] },
        }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Inline { length, bytes } => &bytes[..usize::from(*length)],
            Storage::Shared(bytes) => bytes,
        }
    }
}

impl From<&[u8]> for Bytes {
    #[inline(always)]
    fn from(given: &[u8]) -> Self {
        if given.len() > INLINE {
            return given.to_vec().into();
        }
        let [bytes @ .., _, _] = padded(given).to_le_bytes();
        Self(Storage::Inline { length: given.len() as u8, bytes })
    }
}

/// Up to 16 bytes as a number, read from both ends. A copy of any length is a call, which costs several times as much.
#[inline(always)]
fn padded(bytes: &[u8]) -> u128 {
    let join = |first: u64, last: u64, width| u128::from(first) | u128::from(last) << (8 * (bytes.len() - width));
    if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        join(u64::from_le_bytes(first), u64::from_le_bytes(last), 8)
    } else if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        join(u32::from_le_bytes(first).into(), u32::from_le_bytes(last).into(), 4)
    } else {
        bytes.iter().rfold(0, |number, &byte| number << 8 | u128::from(byte))
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        if bytes.len() <= INLINE { bytes[..].into() } else { Self(Storage::Shared(Arc::new(bytes.into()))) }
    }
}

impl Default for Bytes {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "b\"{}\"", self.escape_ascii())
    }
}

impl PartialEq for Bytes {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq::<[u8]>(&**self, &**other) || **self == **other
    }
}

impl Eq for Bytes {}

impl PartialOrd for Bytes {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Bytes {
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(other)
    }
}

impl Hash for Bytes {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (**self).hash(hasher);
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_bytes::ByteBuf::deserialize(deserializer).map(|buffer| buffer.into_vec().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_of_every_length_stay_as_they_are() {
        let all = Vec::from_iter(200..240_u8);
        for length in 0..all.len() {
            assert_eq!(*Bytes::from(&all[..length]), all[..length]);
        }
    }
}
