//! Which items of a sequence an index or a slice selects.

use adb_trace::Kind;

use crate::class::ClassExt;
use crate::error::raise;
use crate::ops::Operand;
use crate::types::numpy;
use crate::{Datum, Heap, Result};

#[derive(Clone, Copy)]
pub(crate) enum Selection {
    One(usize),
    Many(Stride),
}

/// A slice that has been fitted to a length, as by `slice.indices`.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    pub start: i128,
    pub stop: i128,
    pub step: i128,
}

impl Stride {
    pub fn all(length: usize) -> Self {
        Self { start: 0, stop: length as i128, step: 1 }
    }

    pub fn len(self) -> usize {
        let distance = (self.stop - self.start) * self.step.signum();
        if distance > 0 { ((distance - 1) / self.step.abs() + 1) as usize } else { 0 }
    }

    pub fn at(self, index: usize) -> i128 {
        self.start + index as i128 * self.step
    }

    pub fn indexes(self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(move |index| self.at(index) as usize)
    }
}

impl Selection {
    pub fn stride(self) -> Stride {
        match self {
            Self::One(index) => Stride { start: index as i128, stop: index as i128 + 1, step: 1 },
            Self::Many(stride) => stride,
        }
    }
}

impl Heap<'_> {
    /// What `key` selects from `length` items. Errors call the sequence `what`.
    pub(crate) fn select(&self, key: &Datum, length: usize, what: &str) -> Result<Selection> {
        let length = length as i128;
        if let Some(index) = self.as_index(key)? {
            let from_start = if index < 0 { index + length } else { index };
            if !(0..length).contains(&from_start) {
                raise!(Index, "{what} index out of range");
            }
            return Ok(Selection::One(from_start as usize));
        }
        let Some(slice) = self.view(key)?.filter(|view| view.kind() == Kind::Slice) else {
            raise!(Type, "{what} indices must be integers or slices, not {}", self.type_name(key)?);
        };
        let bound = |name| {
            let bound = slice.required(name)?;
            match self.as_index(&bound)? {
                None if !bound.is_none() => raise!(Type, "slice indices must be integers or None"),
                index => Ok(index),
            }
        };
        let step = bound("step")?.unwrap_or(1);
        let (first, last) = match step {
            0 => raise!(Value, "slice step cannot be zero"),
            1.. => (0, length),
            _ => (length - 1, -1),
        };
        let fit =
            |index: i128| (if index < 0 { index + length } else { index }).clamp(first.min(last), first.max(last));
        let (start, stop) = (bound("start")?.map_or(first, fit), bound("stop")?.map_or(last, fit));
        Ok(Selection::Many(Stride { start, stop, step }))
    }

    /// What `__index__` gives, for a value that has it.
    pub(crate) fn as_index(&self, datum: &Datum) -> Result<Option<i128>> {
        match self.operand(datum)? {
            Operand::Number(number) => Ok(number.to_index()),
            Operand::Object(view) if view.kind() == Kind::NdArray => numpy::as_index(&view),
            _ => match self.class_of(datum)?.filter(|class| class.hides("__index__")) {
                Some(class) => Err(class.cannot_run("__index__")),
                None => Ok(None),
            },
        }
    }
}
