//! A chunk's events, which are a MessagePack list.

use std::ops::Range;

use serde::Deserialize;

use super::message_pack;
use crate::error::Fault;
use crate::store::limits;
use crate::{Event, Position};

#[derive(Deserialize)]
#[serde(transparent)]
struct Events(#[serde(deserialize_with = "message_pack::at_most::<{ limits::STEPS.most }, _, _>")] Vec<Event>);

/// The events of the chunk that has these positions.
pub fn decode(bytes: &[u8], positions: Range<Position>) -> Result<Vec<Event>, Fault> {
    let Events(events) = message_pack::decode(bytes)?;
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
