//! MessagePack from a stranger.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::error::Fault;

/// Deeper than anything that adb writes, with room for a newer adb's keys.
const DEPTH: usize = 32;

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    let mut deserializer = rmp_serde::Deserializer::from_read_ref(bytes);
    deserializer.set_max_depth(DEPTH);
    Ok(T::deserialize(&mut deserializer)?)
}

/// A list of items that are far larger in memory than in their shortest encoding.
pub fn at_most<'de, const MOST: usize, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    struct List<const MOST: usize, T>(PhantomData<T>);

    impl<'de, const MOST: usize, T: Deserialize<'de>> Visitor<'de> for List<MOST, T> {
        type Value = Vec<T>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(formatter, "a list of at most {MOST} items")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<T>, A::Error> {
            // MessagePack always states a list's length.
            match items.size_hint().unwrap_or(usize::MAX) {
                length if length > MOST => Err(A::Error::invalid_length(length, &self)),
                _ => std::iter::from_fn(|| items.next_element().transpose()).collect(),
            }
        }
    }

    deserializer.deserialize_seq(List::<MOST, T>(PhantomData))
}
