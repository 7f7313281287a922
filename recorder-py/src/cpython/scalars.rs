//! Numbers and text, read from their memory.

use std::borrow::Cow;

use adb_trace::TextKind;
use pyo3::ffi;

use super::{Obj, Owned};

/// A value of exactly one of the built-in immutable types that refer to nothing.
pub enum Scalar<'a> {
    None,
    Bool(bool),
    Int(i64),
    WideInt,
    Float(f64),
    Text(RawText<'a>),
}

/// A `str` or `bytes` as CPython stores it. Asking CPython for UTF-8 would leave a copy in the object.
#[derive(Clone, Copy)]
pub struct RawText<'a> {
    pub kind: TextKind,
    memory: &'a [u8],
    /// Bytes to a character.
    width: usize,
    /// Whether `memory` is already in the trace's encoding.
    verbatim: bool,
}

impl Obj {
    #[inline]
    pub fn as_scalar(&self) -> Option<Scalar<'_>> {
        if let Some(number) = self.small_int() {
            return Some(Scalar::Int(number));
        }
        // SAFETY: each accessor follows the check of its type.
        unsafe {
            Some(if self.is_exactly(&raw mut ffi::PyLong_Type) {
                let mut overflow = 0;
                let number = ffi::PyLong_AsLongLongAndOverflow(self.ptr(), &raw mut overflow);
                if overflow == 0 { Scalar::Int(number) } else { Scalar::WideInt }
            } else if self.is_exactly(&raw mut ffi::PyUnicode_Type) || self.is_exactly(&raw mut ffi::PyBytes_Type) {
                Scalar::Text(self.raw_text()?)
            } else if self.ptr() == ffi::Py_None() {
                Scalar::None
            } else if self.is_exactly(&raw mut ffi::PyBool_Type) {
                Scalar::Bool(self.ptr() == ffi::Py_True())
            } else if self.is_exactly(&raw mut ffi::PyFloat_Type) {
                Scalar::Float(ffi::PyFloat_AS_DOUBLE(self.ptr()))
            } else {
                return None;
            })
        }
    }

    #[inline]
    pub fn as_int(&self) -> Option<i64> {
        self.small_int().or_else(|| if let Scalar::Int(number) = self.as_scalar()? { Some(number) } else { None })
    }

    /// The low 128 bits of an `int`.
    pub fn low_bits(&self) -> Option<u128> {
        // SAFETY: the operands are exact ints.
        self.is_exactly(&raw mut ffi::PyLong_Type).then(|| unsafe {
            let high = Owned::from_result(ffi::PyNumber_Rshift(self.ptr(), Owned::int(64)?.ptr()))?;
            let [high, low] = [&*high, self].map(|half| u128::from(ffi::PyLong_AsUnsignedLongLongMask(half.ptr())));
            Some(high << 64 | low)
        })?
    }

    /// What `hex` gives for an `int`.
    pub fn hexadecimal(&self) -> Option<Owned> {
        if !self.is_exactly(&raw mut ffi::PyLong_Type) {
            return None;
        }
        // SAFETY: the operand is an exact int.
        unsafe { Owned::from_result(ffi::PyNumber_ToBase(self.ptr(), 16)) }
    }

    /// The characters of a `str` or `bytes`, or of a subclass's instance.
    #[inline]
    pub fn raw_text(&self) -> Option<RawText<'_>> {
        let pointer = self.ptr();
        // SAFETY: each branch follows the check of its type, and the memory lives as long as the object.
        unsafe {
            if self.ty().has_flag(ffi::Py_TPFLAGS_UNICODE_SUBCLASS) {
                // On 3.11 this also readies a string that was made with the legacy API.
                let length =
                    if cfg!(Py_3_12) { ffi::PyUnicode_GET_LENGTH(pointer) } else { ffi::PyUnicode_GetLength(pointer) };
                let length = usize::try_from(length).ok()?;
                let width = ffi::PyUnicode_KIND(pointer) as usize;
                let memory = std::slice::from_raw_parts(ffi::PyUnicode_DATA(pointer).cast::<u8>(), length * width);
                Some(RawText { kind: TextKind::Str, memory, width, verbatim: false })
            } else if self.ty().has_flag(ffi::Py_TPFLAGS_BYTES_SUBCLASS) {
                let memory =
                    std::slice::from_raw_parts(ffi::PyBytes_AS_STRING(pointer).cast(), ffi::Py_SIZE(pointer) as usize);
                Some(RawText { kind: TextKind::Bytes, memory, width: 1, verbatim: true })
            } else {
                None
            }
        }
    }

    /// A `str` as a Rust string, with any lone surrogates replaced.
    pub fn to_text(&self) -> Option<String> {
        let text = self.raw_text().filter(|text| text.kind == TextKind::Str)?;
        Some(String::from_utf8_lossy(&text.encode()).into_owned())
    }

    /// The plain `int`, `float`, `str` or `bytes` inside an instance of a subclass.
    pub fn base_scalar(&self) -> Option<Owned> {
        // SAFETY: each branch follows the check of its type, and calls that type's own code.
        unsafe {
            match self.raw_text() {
                Some(RawText { kind: TextKind::Bytes, memory, .. }) => Owned::bytes(memory),
                Some(_) => Owned::from_result(ffi::PyUnicode_FromObject(self.ptr())),
                None if ffi::PyLong_Check(self.ptr()) != 0 => Owned::from_result(ffi::PyNumber_Index(self.ptr())),
                None if ffi::PyFloat_Check(self.ptr()) != 0 => {
                    Owned::from_result(ffi::PyFloat_FromDouble(ffi::PyFloat_AS_DOUBLE(self.ptr())))
                }
                None => None,
            }
        }
    }

    /// Whether two scalars are of one type and equal. Floats are compared by their bits.
    pub fn is_same_scalar(&self, other: &Obj) -> bool {
        match self.as_scalar().zip(other.as_scalar()) {
            Some((Scalar::Int(left), Scalar::Int(right))) => left == right,
            Some((Scalar::Float(left), Scalar::Float(right))) => left.to_bits() == right.to_bits(),
            Some((Scalar::Text(left), Scalar::Text(right))) => left.len() == right.len() && left.after(right).is_some(),
            _ => self.is(other),
        }
    }

    /// Whether hashing and comparing it runs no code of the program's.
    pub fn is_plain_key(&self) -> bool {
        let is_scalar = |object: &Obj| object.as_scalar().is_some();
        is_scalar(self) || (self.is_exactly(&raw mut ffi::PyTuple_Type) && self.tuple_items().all(is_scalar))
    }
}

impl Owned {
    pub fn int(number: i64) -> Option<Self> {
        // SAFETY: the recorder holds the GIL.
        unsafe { Self::from_result(ffi::PyLong_FromLongLong(number)) }
    }

    /// A `str` from the trace's encoding.
    pub fn text(bytes: &[u8]) -> Option<Self> {
        let (start, length) = (bytes.as_ptr().cast(), bytes.len() as isize);
        // SAFETY: the recorder holds the GIL, and the bytes are copied.
        unsafe { Self::from_result(ffi::PyUnicode_DecodeUTF8(start, length, c"surrogatepass".as_ptr())) }
    }

    pub fn bytes(bytes: &[u8]) -> Option<Self> {
        // SAFETY: the recorder holds the GIL, and the bytes are copied.
        unsafe { Self::from_result(ffi::PyBytes_FromStringAndSize(bytes.as_ptr().cast(), bytes.len() as isize)) }
    }
}

impl<'a> RawText<'a> {
    /// What `len` gives.
    #[inline]
    pub fn len(self) -> usize {
        self.memory.len() >> (self.width / 2)
    }

    pub fn is(self, ascii: &str) -> bool {
        self.width == 1 && self.memory == ascii.as_bytes()
    }

    pub fn starts_with(self, ascii: &str) -> bool {
        self.width == 1 && self.memory.starts_with(ascii.as_bytes())
    }

    /// What follows `prefix`, if this begins with it and is stored alike.
    pub fn after(self, prefix: RawText<'_>) -> Option<Self> {
        let memory = self.memory.strip_prefix(prefix.memory)?;
        (self.kind == prefix.kind && self.width == prefix.width).then_some(Self { memory, ..self })
    }

    pub fn first(self, characters: usize) -> Self {
        Self { memory: &self.memory[..characters.min(self.len()) * self.width], ..self }
    }

    /// In the trace's encoding.
    #[inline]
    pub fn encode(self) -> Cow<'a, [u8]> {
        if self.verbatim || (self.width == 1 && self.memory.is_ascii()) {
            return Cow::Borrowed(self.memory);
        }
        let mut bytes = Vec::with_capacity(self.len() * 2);
        for unit in self.memory.chunks_exact(self.width) {
            let point = match *unit {
                [a, b] => u16::from_ne_bytes([a, b]).into(),
                [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]),
                _ => unit[0].into(),
            };
            match char::from_u32(point) {
                Some(character) => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
                None => bytes.extend([0xed, 0x80 | (point >> 6 & 0x3f) as u8, 0x80 | (point & 0x3f) as u8]),
            }
        }
        Cow::Owned(bytes)
    }
}
