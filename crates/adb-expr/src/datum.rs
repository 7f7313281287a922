use std::sync::Arc;

use adb_trace::{Class, ClassId, Kind, ObjectId, Position, TextKind, Value};
use num_bigint::BigInt;

use crate::heap::with_stack;
use crate::{Callable, Lazy, Listing, Text};

/// A Python value: one that was computed, or a recorded one at a position. Cloning is cheap.
#[derive(Clone, Debug)]
pub enum Datum {
    /// `None`.
    None,
    /// `...`.
    Ellipsis,
    /// A `bool`.
    Bool(bool),
    /// An `int` that fits 64 bits.
    Int(i64),
    /// An `int` that does not.
    BigInt(Arc<BigInt>),
    /// A `float`.
    Float(f64),
    /// A `str`.
    Str(Text),
    /// A `bytes`.
    Bytes(Text),
    /// The `dtype` of a NumPy array, in the form `<f8`.
    DType(Arc<str>),
    /// An object that the program had. Its values are read when they are needed.
    Recorded(ObjectId, Position),
    /// An object that the program did not have.
    Computed(Arc<Computed>),
    /// A class, whose attributes are read at the position.
    Class(ClassId, Position),
    /// A function, a module, or an object whose contents were not recorded.
    Opaque {
        /// Its class; for a function or a module, a description of that very one.
        class: ClassId,
        /// Tells it from other objects that are alive at the same time.
        address: u64,
        /// Where a module's globals are read.
        position: Position,
    },
    /// A standard class, which the trace need not have.
    Type(&'static Class),
    /// A builtin, a method of a built-in type, or a lambda.
    Callable(Arc<Callable>),
    /// An iterator. Only the evaluation that made it can advance it.
    Lazy(Arc<Lazy>),
    /// A view of a dict, or the items that an iterator gave.
    Listing(Arc<Listing>),
}

impl Datum {
    /// A `str`.
    pub fn str(text: &str) -> Self {
        Self::Str(Text::whole(text.as_bytes()))
    }

    /// An `int`.
    pub fn int(value: i64) -> Self {
        Self::Int(value)
    }

    /// A `list`.
    pub fn list(items: Vec<Self>) -> Self {
        Self::builtin(Kind::List, items)
    }

    /// A `tuple`.
    pub fn tuple(items: Vec<Self>) -> Self {
        Self::builtin(Kind::Tuple, items)
    }

    /// A `dict`. The keys must differ from one another.
    pub fn dict(entries: Vec<(Self, Self)>) -> Self {
        Self::builtin(Kind::Dict, entries.into_iter().flat_map(<[Self; 2]>::from).collect())
    }

    /// A recorded object as it was at a position.
    pub fn object(id: ObjectId, position: Position) -> Self {
        Self::Recorded(id, position)
    }

    /// Whether it is `None`.
    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// Which recorded object it is, if it is one.
    pub fn identity(&self) -> Option<ObjectId> {
        match self {
            Self::Recorded(id, _) => Some(*id),
            _ => None,
        }
    }

    /// It as a trace would have it, if it is a whole scalar or something recorded.
    pub fn stored(&self) -> Option<Value> {
        Some(match *self {
            Self::None => Value::None,
            Self::Bool(truth) => Value::Bool(truth),
            Self::Int(number) => Value::Int(number),
            Self::BigInt(ref number) => Value::Short(TextKind::Int, format!("{:#x}", **number).into_bytes().into()),
            Self::Float(number) => Value::Float(number),
            Self::Str(Text { ref bytes, cut_from: None }) => Value::Short(TextKind::Str, bytes.clone()),
            Self::Bytes(Text { ref bytes, cut_from: None }) => Value::Short(TextKind::Bytes, bytes.clone()),
            Self::Recorded(id, _) => Value::Object(id),
            Self::Class(class, _) => Value::Class(class),
            Self::Opaque { class, address, .. } => Value::Opaque { class, address },
            _ => return None,
        })
    }

    /// An instance of the standard class of a kind, from its fields and then its items.
    pub(crate) fn builtin(kind: Kind, values: Vec<Self>) -> Self {
        Self::computed(ClassRef::Builtin(kind), values)
    }

    pub(crate) fn computed(class: ClassRef, values: Vec<Self>) -> Self {
        Self::Computed(Arc::new(Computed { class, values }))
    }

    /// A `str` that may have surrogates.
    pub(crate) fn text(bytes: Vec<u8>) -> Self {
        Self::Str(Text::whole(bytes))
    }

    /// A `bytes`, or a `bytearray` if it is to be mutable.
    pub(crate) fn binary_data(bytes: Vec<u8>, mutable: bool) -> Self {
        let bytes = Self::Bytes(Text::whole(bytes));
        if mutable { Self::builtin(Kind::ByteArray, vec![bytes]) } else { bytes }
    }

    pub(crate) fn wide(value: impl Into<BigInt>) -> Self {
        let value = value.into();
        i64::try_from(&value).map_or_else(|_| Self::BigInt(value.into()), Self::Int)
    }

    pub(crate) fn from_i128(value: i128) -> Self {
        i64::try_from(value).map_or_else(|_| Self::wide(value), Self::Int)
    }

    pub(crate) fn count(count: usize) -> Self {
        i64::try_from(count).map_or_else(|_| Self::wide(count), Self::Int)
    }

    pub(crate) fn address(&self) -> Option<Address> {
        match self {
            Self::Recorded(id, position) => Some(Address::Recorded(*id, *position)),
            Self::Computed(object) => Some(Address::Computed(Arc::as_ptr(object).addr())),
            _ => None,
        }
    }
}

/// An object that an expression built. Its values are laid out as a recorded object's are.
#[derive(Debug)]
pub struct Computed {
    pub(crate) class: ClassRef,
    pub(crate) values: Vec<Datum>,
}

/// An expression can nest objects to any depth.
impl Drop for Computed {
    fn drop(&mut self) {
        with_stack(|| self.values.clear());
    }
}

/// What two objects share only if they are one and the same, contents and all.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Address {
    Recorded(ObjectId, Position),
    Computed(usize),
}

/// The class of an object. An expression can build instances of classes that the trace lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClassRef {
    Recorded(ClassId),
    Builtin(Kind),
    NumpyScalar,
}
