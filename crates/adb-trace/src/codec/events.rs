//! A chunk's events, which are a MessagePack list. Numbers that count up are stored as differences, which repeat.

use std::ops::Range;

use serde::Deserialize;

use super::message_pack;
use super::numbers::{unzigzag, zigzag};
use crate::error::Fault;
use crate::store::limits;
use crate::{Event, ObjectId, Position, Value};

#[derive(Deserialize)]
#[serde(transparent)]
struct Events(#[serde(deserialize_with = "message_pack::at_most::<{ limits::STEPS.most }, _, _>")] Vec<Event>);

pub fn encode(mut events: Vec<Event>) -> Result<Vec<u8>, Fault> {
    convert(&mut events, |previous, number| {
        zigzag(number.wrapping_sub(std::mem::replace(previous, number)).cast_signed())
    });
    Ok(rmp_serde::to_vec(&events)?)
}

/// Replaces each position, time and object id. `convert` is also given a register for that sort of number.
fn convert(events: &mut [Event], convert: impl Fn(&mut u64, u64) -> u64) {
    let (mut position, mut micros, mut object) = (0, 0, 0);
    for event in events {
        (event.position, event.micros) = (convert(&mut position, event.position), convert(&mut micros, event.micros));
        for (_, value) in &mut event.fields {
            if let Value::Long(ObjectId(id)) | Value::Object(ObjectId(id)) = value {
                *id = convert(&mut object, *id);
            }
        }
    }
}

/// The events of the chunk that has these positions.
pub fn decode(bytes: &[u8], positions: Range<Position>) -> Result<Vec<Event>, Fault> {
    let Events(mut events) = message_pack::decode(bytes)?;
    convert(&mut events, |previous, difference| {
        *previous = previous.wrapping_add_signed(unzigzag(difference));
        *previous
    });
    events.iter().try_for_each(|event| limits::FIELDS.check(event.fields.len()))?;
    let is_in_order = events.is_sorted_by(|a, b| a.position < b.position);
    match is_in_order && events.iter().all(|event| positions.contains(&event.position)) {
        true => Ok(events),
        false => Err(Fault::new("an event is out of place")),
    }
}

/// What a copy of an event takes in memory.
pub fn footprint(event: &Event) -> usize {
    let names = event.fields.iter().map(|(name, _)| name.len()).sum::<usize>();
    size_of::<Event>() + event.name.len() + size_of_val(&event.fields[..]) + names
}
