//! What a value holds, for a front end that unfolds it a part at a time.

use super::{holds_items, is_set};
use crate::view::Held;
use crate::{Datum, Heap, Result};

/// The items, entries or attributes of one value. A container's are read only as they are asked for.
pub struct Parts(Store);

enum Store {
    Container(Held, usize),
    Attributes(Vec<(String, Datum)>),
}

/// What tells a part from the others.
pub enum Key {
    /// Its place in a sequence.
    Index(usize),
    /// Nothing but itself, as it is in a set.
    Member,
    /// Its key in a mapping.
    Entry(Datum),
    /// Its name.
    Attribute(String),
}

impl Heap<'_> {
    /// A value's parts, if it is a container or an object with attributes.
    pub fn parts(&self, datum: &Datum) -> Result<Option<Parts>> {
        let container = self.view(&self.unwrapped(datum)?)?;
        Ok(match container.filter(|view| holds_items(view.kind()) || view.kind().is_mapping()) {
            Some(view) => Some(Parts(Store::Container(view.clone().hold(), view.len()))),
            None => self.attributes(datum)?.map(|attributes| Parts(Store::Attributes(attributes))),
        })
    }
}

impl Parts {
    /// How many there are.
    pub fn count(&self) -> usize {
        match &self.0 {
            Store::Container(_, count) => *count,
            Store::Attributes(attributes) => attributes.len(),
        }
    }

    /// Whether they are a container's, so that their number is its `len`.
    pub fn are_contents(&self) -> bool {
        matches!(self.0, Store::Container(..))
    }

    /// The part at an index, if there are so many.
    pub fn get(&self, heap: &Heap<'_>, index: usize) -> Result<Option<(Key, Datum)>> {
        let view = match &self.0 {
            Store::Container(held, count) if index < *count => held.view(heap)?,
            Store::Container(..) => return Ok(None),
            Store::Attributes(all) => return Ok(all.get(index).cloned().map(|(name, it)| (Key::Attribute(name), it))),
        };
        Ok(Some(match view.kind() {
            kind if kind.is_mapping() => (Key::Entry(view.member(index)?), view.value(index)?),
            kind if is_set(kind) => (Key::Member, view.member(index)?),
            _ => (Key::Index(index), view.member(index)?),
        }))
    }
}
