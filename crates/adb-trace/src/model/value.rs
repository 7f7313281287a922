use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bytes, ClassId, ObjectId};

/// What a variable, an item or an attribute holds: a small immutable value, or a reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    /// A variable or slot that has no value.
    Unbound,
    /// `None`.
    None,
    /// A `bool`.
    Bool(bool),
    /// An `int` that fits 64 bits.
    Int(i64),
    /// A `float`.
    Float(f64),
    /// A short `str`, `bytes` or wide `int`.
    Short(TextKind, Bytes),
    /// A long `str`, `bytes` or wide `int`; see [`Trace::text`](crate::Trace::text).
    Long(ObjectId),
    /// An object with recorded contents; see [`Trace::object`](crate::Trace::object).
    Object(ObjectId),
    /// A class itself, as opposed to an instance of it.
    Class(ClassId),
    /// A function, a module, or an object whose contents were not recorded.
    Opaque {
        /// Its class; for a function or a module, a description of that very one.
        class: ClassId,
        /// Tells it from other objects that are alive at the same time.
        address: u64,
    },
}

impl Value {
    /// A short `str`.
    pub fn str(text: &str) -> Self {
        Self::Short(TextKind::Str, text.as_bytes().into())
    }
}

/// How to read the bytes of a [`Text`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::FromRepr)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum TextKind {
    /// A `str` in UTF-8, where surrogates are encoded like other code points (`surrogatepass`).
    Str,
    /// A `bytes`.
    Bytes,
    /// An `int` wider than 64 bits, as ASCII in the form of Python's `hex`.
    Int,
}

/// A long immutable value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    /// How to read `bytes`.
    pub kind: TextKind,
    /// The value, or its beginning if it was cut.
    pub bytes: Bytes,
    /// What `len` gave for the whole value, if it was past the size limit and was cut.
    pub cut_from: Option<u64>,
}

/// An object as it was at one position.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// Says how to read `values`.
    pub class: ClassId,
    /// One value for each of the class's `fields`, then the items. A mapping's keys and values alternate.
    pub values: Arc<Vec<Value>>,
}
