//! Python's operations, each across all the types that it applies to.

mod attribute;
mod binary;
mod coerce;
mod collection;
mod compare;
mod index;
pub mod listing;
pub mod members;
mod missing;
mod natural;
pub mod parts;
mod same;
mod subscript;
pub mod table;

use adb_trace::{Bytes, Kind};

pub(crate) use self::index::Searched;
use crate::class::ClassExt;
use crate::types::complex::Complex;
use crate::types::number::Number;
use crate::types::numpy::NdArray;
use crate::view::View;
use crate::{Datum, Heap, Result};

/// A value as an operator sees it: a member of an `IntEnum` is a number, and an instance of a
/// subclass of `str` is a `str`.
pub(crate) enum Operand<'h> {
    Number(Number),
    Str(Bytes),
    Bytes(Bytes),
    Object(View<'h>),
    /// Something that has only its identity.
    Other,
}

impl Operand<'_> {
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Object(view) => Some(view.kind()),
            _ => None,
        }
    }

    /// The contents of a `bytes` or a `bytearray`.
    pub fn binary_data(&self) -> Result<Option<Bytes>> {
        Ok(match self {
            Self::Bytes(bytes) => Some(bytes.clone()),
            Self::Object(view) if view.kind() == Kind::ByteArray => Some(view.heap.share(&view.text("__value__")?)),
            _ => None,
        })
    }
}

impl Heap<'_> {
    pub(crate) fn operand(&self, datum: &Datum) -> Result<Operand<'_>> {
        let Some(view) = self.view(datum)? else { return Ok(self.scalar_operand(datum)) };
        Ok(match base_scalar(&view)? {
            Some(scalar) => self.scalar_operand(&scalar),
            None if view.kind() == Kind::Complex => Operand::Number(Number::Complex(Complex::of(&view)?)),
            None => Operand::Object(view),
        })
    }

    fn scalar_operand(&self, datum: &Datum) -> Operand<'_> {
        match datum {
            Datum::Bool(value) => Operand::Number(Number::Int((*value).into())),
            Datum::Int(value) => Operand::Number(Number::Int(*value)),
            Datum::BigInt(value) => Operand::Number(Number::Big(value.clone())),
            Datum::Float(value) => Operand::Number(Number::Float(*value)),
            Datum::Str(text) => Operand::Str(self.share(text)),
            Datum::Bytes(text) => Operand::Bytes(self.share(text)),
            _ => Operand::Other,
        }
    }
}

/// The `int`, `float`, `str` or `bytes` that an object is by inheritance.
pub(crate) fn base_scalar(view: &View) -> Result<Option<Datum>> {
    const SCALARS: [&str; 4] = ["builtins.int", "builtins.float", "builtins.str", "builtins.bytes"];
    match view.kind() {
        Kind::Scalar => view.required("__value__").map(Some),
        Kind::Enum if SCALARS.iter().any(|base| view.class.inherits(base)) => view.field("value"),
        Kind::NdArray => Ok(NdArray::of(view)?.as_text()),
        _ => Ok(None),
    }
}

/// Whether its items are what iterating over it gives.
pub(crate) fn holds_items(kind: Kind) -> bool {
    matches!(kind, Kind::List | Kind::Tuple | Kind::Deque) || is_set(kind)
}

pub(crate) fn is_set(kind: Kind) -> bool {
    matches!(kind, Kind::Set | Kind::FrozenSet)
}
