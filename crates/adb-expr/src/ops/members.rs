//! What a `for` loop gets from a container, read one item at a time.

use std::ops::Range;

use adb_trace::{Bytes, Kind};

use super::listing::Part;
use super::{Operand, holds_items, is_set};
use crate::class::ClassExt;
use crate::types::array::Array;
use crate::types::numpy::NdArray;
use crate::types::range;
use crate::types::slice::Stride;
use crate::view::Held;
use crate::{Datum, Error, Heap, Result, text};

pub(crate) struct Members {
    source: Source,
    /// The indexes that are left; in a `str`, those of bytes.
    left: Range<usize>,
    is_reversed: bool,
    /// Whether they are a built set's, whose order is not the one that Python would give.
    pub is_shuffled: bool,
}

enum Source {
    Object(Held, Part),
    Numbers(Stride),
    Characters(Bytes),
    Bytes(Bytes),
    Listed(Vec<Datum>),
    /// Something whose subscripts give them.
    Rows(Datum),
}

impl Heap<'_> {
    pub(crate) fn members(&self, datum: &Datum) -> Result<Members> {
        match datum {
            Datum::Listing(listing) => self.members_of(&listing.source, listing.part),
            Datum::Lazy(_) => Err(Error::not_computed("this operation on an iterator that is not in list()")),
            _ => self.on_container(datum, &["__iter__"], |datum| self.members_of(datum, Part::Keys)),
        }
    }

    fn members_of(&self, datum: &Datum, part: Part) -> Result<Members> {
        let (operand, mut is_shuffled) = (self.operand(datum)?, false);
        let (count, source) = match (operand.binary_data()?, operand) {
            (Some(bytes), _) => (bytes.len(), Source::Bytes(bytes)),
            (_, Operand::Str(bytes)) => (bytes.len(), Source::Characters(bytes)),
            (_, Operand::Object(view)) => match view.kind() {
                kind if holds_items(kind) || kind.is_mapping() => {
                    is_shuffled = view.is_shuffled();
                    (view.len(), Source::Object(view.hold(), part))
                }
                Kind::Array => {
                    let array = Array::of(&view)?;
                    self.spend_items(array.len())?;
                    (array.len(), Source::Listed(array.items().collect()))
                }
                Kind::Range => range::numbers(&view).map(|numbers| (numbers.len(), Source::Numbers(numbers)))?,
                Kind::NdArray => (NdArray::of(&view)?.len()?, Source::Rows(datum.clone())),
                Kind::Model => return Err(view.class.cannot_run("__iter__")),
                _ if view.class.hides("__getitem__") => return Err(view.class.cannot_run("__getitem__")),
                _ => return Err(self.not_a_container(datum, "is not iterable")?),
            },
            _ => return Err(self.not_a_container(datum, "is not iterable")?),
        };
        Ok(Members { source, left: 0..count, is_reversed: false, is_shuffled })
    }

    /// What `reversed` gives.
    pub(crate) fn members_reversed(&self, datum: &Datum) -> Result<Members> {
        let class = self.type_of(datum)?;
        if is_set(class.kind) || matches!(datum, Datum::Lazy(_)) {
            return Err(self.not_a_container(datum, "is not reversible")?);
        }
        self.allow_for_any_method(datum)?;
        Ok(Members { is_reversed: true, ..self.members(datum)? })
    }

    /// All that a `for` loop would get, for a caller to whom the order is nothing.
    pub(crate) fn iterate(&self, datum: &Datum) -> Result<Vec<Datum>> {
        self.members(datum)?.collect(self)
    }
}

impl Members {
    pub fn next(&mut self, heap: &Heap) -> Result<Option<Datum>> {
        let Some(index) = (if self.is_reversed { self.left.next_back() } else { self.left.next() }) else {
            return Ok(None);
        };
        Ok(Some(match &self.source {
            Source::Object(held, part) => {
                let view = held.view(heap)?;
                match part {
                    Part::Keys | Part::Drained => view.member(index)?,
                    Part::Values => view.value(index)?,
                    Part::Items => heap.pair(view.member(index)?, view.value(index)?)?,
                }
            }
            Source::Numbers(numbers) => Datum::from_i128(numbers.at(index)),
            Source::Bytes(bytes) => Datum::Int(bytes[index].into()),
            Source::Listed(items) => items[index].clone(),
            Source::Rows(array) => heap.subscript(array, &Datum::count(index))?,
            Source::Characters(bytes) => {
                let character = match self.is_reversed {
                    true => text::characters(&bytes[self.left.start..=index]).next_back(),
                    false => text::characters(&bytes[index..self.left.end]).next(),
                };
                let character = character.unwrap_or_default();
                let rest = character.len().saturating_sub(1);
                if self.is_reversed {
                    self.left.end -= rest
                } else {
                    self.left.start += rest
                }
                heap.text(character)?
            }
        }))
    }

    pub fn collect(mut self, heap: &Heap) -> Result<Vec<Datum>> {
        heap.spend_items(self.left.len())?;
        std::iter::from_fn(|| self.next(heap).transpose()).collect()
    }
}
