//! A chunk's heap records.
//!
//! Structure and data go to separate streams, because structure repeats and data does not.

mod decoder;
mod encoder;
mod recent;

use std::ops::Range;

use self::decoder::Decoder;
pub use self::encoder::{HeapEncoder, Subject, Values};
use self::recent::RecentInts;
use crate::error::Fault;
use crate::{Bytes, ClassId, ObjectId, Position, TextKind, Value};

mod record {
    pub const SNAPSHOT: u8 = 0;
    pub const DERIVED: u8 = 1;
    pub const SPLICE: u8 = 2;
    pub const TEXT: u8 = 3;
    pub const BLOB: u8 = 4;
    pub const DOUBT: u8 = 5;
    /// A splice of one value for one.
    pub const SET: u8 = 6;
}

mod tag {
    pub const UNBOUND: u8 = 0;
    pub const NONE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const TRUE: u8 = 3;
    pub const INT: u8 = 4;
    pub const FLOAT: u8 = 5;
    pub const LONG: u8 = 6;
    pub const OBJECT: u8 = 7;
    pub const CLASS: u8 = 8;
    pub const OPAQUE: u8 = 9;
    /// Plus the kind of text.
    pub const SHORT: u8 = 10;
    /// These two are plus the age of a recent `int`.
    pub const SAME_INT: u8 = 16;
    pub const NEAR_INT: u8 = SAME_INT + super::RecentInts::COUNT;
    pub const END: u8 = NEAR_INT + super::RecentInts::COUNT;
}

/// A fact about one object that holds from `position` on.
pub struct Record {
    pub object: ObjectId,
    pub position: Position,
    pub body: Body,
}

/// The ranges named `values` index [`Records::values`].
pub enum Body {
    Snapshot { class: ClassId, values: Range<u32> },
    Derived { base: ObjectId, shared: u32, values: Range<u32> },
    Splice { start: u32, removed: u32, values: Range<u32> },
    Text { kind: TextKind, base: Option<ObjectId>, tail: Bytes },
    Blob { kind: TextKind, hash: Box<[u8; 32]>, cut_from: Option<u64> },
    Doubt { since: Position },
}

pub struct Records {
    pub records: Vec<Record>,
    pub values: Vec<Value>,
}

pub fn decode(bytes: &[u8], first_position: Position) -> Result<Records, Fault> {
    let mut decoder = Decoder::new(bytes, first_position)?;
    // What a hot loop needs. A forged length gets no more than a full chunk's room.
    let room = (decoder.structure_left() / 4).min(1 << 16);
    decoder.values.reserve(room + room / 2);
    let mut records = Vec::with_capacity(room);
    while let Some(record) = decoder.next_record()? {
        records.push(record);
    }
    Ok(Records { records, values: decoder.values })
}

/// Shows `edit` each record with its own values, and gives the new bytes if it says that it has changed any.
///
/// Only one record is unpacked at a time. A whole chunk would take many times its size in fresh memory.
pub fn rewrite(
    bytes: &[u8],
    first_position: Position,
    mut edit: impl FnMut(&mut Record, &mut [Value]) -> bool,
) -> Result<Option<Vec<u8>>, Fault> {
    let (mut decoder, mut encoder) = (Decoder::new(bytes, first_position)?, None);
    while let Some(mut record) = decoder.next_record()? {
        if edit(&mut record, &mut decoder.values) && encoder.is_none() {
            encoder = Some(copy_of_first(decoder.records - 1, bytes, first_position)?);
        }
        encoder.iter_mut().for_each(|encoder| encoder.copy(&record, &decoder.values, first_position));
        decoder.drop_values();
    }
    Ok(encoder.map(HeapEncoder::finish))
}

fn copy_of_first(count: usize, bytes: &[u8], first_position: Position) -> Result<HeapEncoder, Fault> {
    let (mut decoder, mut encoder) = (Decoder::new(bytes, first_position)?, HeapEncoder::default());
    while decoder.records < count
        && let Some(record) = decoder.next_record()?
    {
        encoder.copy(&record, &decoder.values, first_position);
        decoder.drop_values();
    }
    Ok(encoder)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lists of a number and a text, at one step after another.
    fn lists(texts: [&str; 3]) -> Vec<u8> {
        let mut encoder = HeapEncoder::default();
        for (step, text) in (0..).zip(texts) {
            let values = encoder.snapshot((ObjectId(1 + u64::from(step)), step), ClassId(2), 2);
            values.push_int(1_000 + i64::from(step));
            values.push_short(TextKind::Str, text.as_bytes());
        }
        encoder.finish()
    }

    #[test]
    fn a_rewrite_keeps_what_is_around_a_change() {
        let text = |text: &str| Value::Short(TextKind::Str, text.as_bytes().into());
        let replace = |old| {
            let edit = |_: &mut Record, values: &mut [Value]| {
                values.iter_mut().find(|value| **value == text(old)).map(|value| *value = text("new")).is_some()
            };
            rewrite(&lists(["a", "b", "c"]), 7, edit).unwrap()
        };
        assert_eq!(replace("a"), Some(lists(["new", "b", "c"])));
        assert_eq!(replace("b"), Some(lists(["a", "new", "c"])));
        assert_eq!(replace("c"), Some(lists(["a", "b", "new"])));
        assert_eq!(replace("d"), None);
    }
}
