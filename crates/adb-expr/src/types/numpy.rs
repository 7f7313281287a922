//! NumPy's arrays and scalars: shapes, indexing, and the scalar operations that are easy to match.

use adb_trace::{Bytes, Kind};

use super::dtype::DType;
use super::number::EXACT_IN_FLOAT;
use super::slice::{Selection, Stride};
use crate::class::ClassExt;
use crate::datum::ClassRef;
use crate::error::raise;
use crate::ops::Operand;
use crate::syntax::{Binary, Comparison};
use crate::view::View;
use crate::{Datum, Error, Heap, Result, Text};

/// NumPy's own limit.
const DIMENSION_LIMIT: usize = 64;

pub(crate) struct NdArray {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub size: usize,
    /// Every element, if they were recorded and can be read.
    pub data: Option<Bytes>,
    pub is_scalar: bool,
}

impl NdArray {
    pub fn of(view: &View) -> Result<Self> {
        let dtype = DType::parse(&view.string("dtype")?);
        let extent = |item: Result<Datum>| match item? {
            Datum::Int(extent @ 0..) => Ok(extent as usize),
            _ => Err(view.malformed()),
        };
        let shape = view.items().map(extent).collect::<Result<Vec<_>>>()?;
        let size = shape.iter().try_fold(1_usize, |size, &extent| size.checked_mul(extent));
        let size = size.filter(|_| shape.len() <= DIMENSION_LIMIT).ok_or_else(|| view.malformed())?;
        let data = match view.field("__value__")? {
            Some(Datum::Bytes(Text { bytes, cut_from: None })) if dtype.size > 0 => {
                view.heap.note_redaction(&bytes);
                Some(bytes).filter(|bytes| Some(bytes.len()) == size.checked_mul(dtype.size))
            }
            _ => None,
        };
        let is_scalar = shape.is_empty() && !view.class.inherits("numpy.ndarray");
        Ok(Self { dtype, shape, size, data, is_scalar })
    }

    /// The Python value of an element, by its index in C order.
    pub fn element(&self, index: usize) -> Result<Datum> {
        let size = self.dtype.size;
        let bytes = self.data.as_ref().and_then(|data| data.get(index * size..)?.get(..size));
        bytes.map(|bytes| self.dtype.decode(bytes)).ok_or_else(not_recorded)
    }

    /// The value of a `str_` or a `bytes_`, which are subclasses of Python's own.
    pub fn as_text(&self) -> Option<Datum> {
        let is_text = self.is_scalar && b"US".contains(&self.dtype.family);
        is_text.then(|| self.element(0).ok()).flatten()
    }

    pub fn len(&self) -> Result<usize> {
        match self.shape.first() {
            Some(&length) => Ok(length),

            None => raise!(Type, "len() of unsized object"),
        }
    }

    pub fn attribute(&self, name: &str) -> Option<Datum> {
        let known_size = Some(self.dtype.size).filter(|&size| size > 0);
        Some(match name {
            "shape" => Datum::tuple(self.shape.iter().copied().map(Datum::count).collect()),
            "dtype" => Datum::DType(self.dtype.notation.as_str().into()),
            "ndim" => Datum::count(self.shape.len()),
            "size" => Datum::count(self.size),
            "itemsize" => Datum::count(known_size?),
            "nbytes" => Datum::count(known_size?.checked_mul(self.size)?),
            _ => return None,
        })
    }

    /// The bytes of the elements that one stride for each axis selects.
    fn gather(&self, strides: &[Stride]) -> Option<Vec<u8>> {
        let data = self.data.as_ref()?;
        if strides.iter().any(|stride| stride.len() == 0) {
            return Some(Vec::new());
        }
        let mut offsets = vec![0];
        for (stride, extent) in strides.iter().zip(&self.shape) {
            let expand = |outer: usize| stride.indexes().map(move |index| outer * extent + index);
            offsets = offsets.into_iter().flat_map(expand).collect();
        }
        let size = self.dtype.size;
        Some(offsets.into_iter().flat_map(|offset| &data[offset * size..][..size]).copied().collect())
    }
}

fn not_recorded() -> Error {
    Error::Unknown("the array's elements were not recorded; its .shape and .dtype were".into())
}

fn scalar(notation: &str, bytes: &[u8]) -> Datum {
    let values = vec![Datum::str(notation), Datum::Bytes(Text::whole(bytes))];
    Datum::computed(ClassRef::NumpyScalar, values)
}

fn boolean(heap: &Heap, outcome: &Datum) -> Result<Datum> {
    Ok(scalar("|b1", &[heap.truth(outcome)?.into()]))
}

/// Indexing by integers and slices, one for each of the leading axes.
pub(crate) fn subscript(view: &View, key: &Datum) -> Result<Datum> {
    let (heap, array) = (view.heap, NdArray::of(view)?);
    let keys = match heap.view(key)? {
        Some(keys) if keys.kind() == Kind::Tuple => keys.items().collect::<Result<_>>()?,
        _ => vec![key.clone()],
    };
    for key in &keys {
        let is_basic = heap.as_index(key)?.is_some() || heap.is_instance(key, "slice")?;
        if !is_basic || matches!(key, Datum::Bool(_)) || !view.class.is("numpy.ndarray") {
            return Err(Error::not_computed("this kind of NumPy indexing"));
        }
    }
    if keys.len() > array.shape.len() {
        raise!(Index, "too many indices for a {}-dimensional array", array.shape.len());
    }
    let (mut strides, mut shape) = (Vec::new(), Vec::new());
    for (axis, &extent) in array.shape.iter().enumerate() {
        let selection = match keys.get(axis) {
            Some(key) => heap.select(key, extent, "array")?,
            None => Selection::Many(Stride::all(extent)),
        };
        if let Selection::Many(stride) = selection {
            shape.push(Datum::count(stride.len()));
        }
        strides.push(selection.stride());
    }
    let data = array.gather(&strides);
    heap.spend_items(data.as_ref().map_or(0, Vec::len) / array.dtype.size.max(1))?;
    if shape.is_empty() {
        return Ok(scalar(&array.dtype.notation, &data.ok_or_else(not_recorded)?));
    }
    let data = data.map_or(Datum::None, |data| Datum::Bytes(Text::whole(data)));
    let fields = [Datum::str(&array.dtype.notation), data];
    Ok(Datum::builtin(Kind::NdArray, fields.into_iter().chain(shape).collect()))
}

pub(crate) fn truth(view: &View) -> Result<bool> {
    match NdArray::of(view)? {
        array @ NdArray { size: 1, .. } => view.heap.truth(&array.element(0)?),
        _ => raise!(Value, "the truth value of an array that has not one element is ambiguous"),
    }
}

pub(crate) fn as_index(view: &View) -> Result<Option<i128>> {
    let array = NdArray::of(view)?;
    match array.shape.is_empty() && b"iu".contains(&array.dtype.family) {
        true => view.heap.as_index(&array.element(0)?),
        false => Ok(None),
    }
}

/// An operand as a Python scalar, with its dtype if it is NumPy's.
fn unpack(heap: &Heap, datum: &Datum) -> Result<(Datum, Option<DType>)> {
    match heap.operand(datum)? {
        Operand::Object(view) if view.kind() == Kind::NdArray => match NdArray::of(&view)? {
            array if array.shape.is_empty() => Ok((array.element(0)?, Some(array.dtype))),
            _ => Err(Error::not_computed("an operation on a whole NumPy array")),
        },
        Operand::Number(number) if number.imaginary().is_none() => Ok((number.into(), None)),
        _ => Err(Error::not_computed("this operation on a NumPy value")),
    }
}

/// Compares two numbers of which one is NumPy's, in the type that NumPy 2 brings them to.
pub(crate) fn compare(heap: &Heap, how: Comparison, left: &Datum, right: &Datum) -> Result<Datum> {
    let is_equality = matches!(how, Comparison::Equal | Comparison::NotEqual);
    if let (number, other @ (Datum::None | Datum::Str(_))) | (other @ (Datum::None | Datum::Str(_)), number) =
        (left, right)
        && is_equality
    {
        let outcome = heap.compare(how, &unpack(heap, number)?.0, other)?;
        return if other.is_none() { Ok(outcome) } else { boolean(heap, &outcome) };
    }
    let operands = [unpack(heap, left)?, unpack(heap, right)?];
    let dtypes = || operands.iter().filter_map(|(_, dtype)| dtype.as_ref());
    let is_single = dtypes().all(|dtype| (dtype.family, dtype.size) == (b'f', 4));
    let is_plain = |dtype: &DType| matches!((dtype.family, dtype.size), (b'b' | b'i' | b'u', _) | (b'f', 8));
    if !is_single && !dtypes().all(is_plain) {
        return Err(Error::not_computed("a comparison of these NumPy types"));
    }
    let any_float = operands.iter().any(|(value, _)| matches!(value, Datum::Float(_)));
    let promote = |value: &Datum| match heap.operand(value)? {
        Operand::Number(number) if is_single => Ok(Datum::Float((number.to_float()? as f32).into())),
        Operand::Number(number) if any_float => number.to_float().map(Datum::Float),
        _ => Ok(value.clone()),
    };
    let outcome = heap.compare(how, &promote(&operands[0].0)?, &promote(&operands[1].0)?)?;
    boolean(heap, &outcome)
}

/// Arithmetic on `float64` and `int64` scalars, where it neither overflows nor divides by zero.
pub(crate) fn binary(heap: &Heap, operator: Binary, left: &Datum, right: &Datum) -> Result<Datum> {
    let operands = [unpack(heap, left)?, unpack(heap, right)?];
    let is_plain = |(value, dtype): &(Datum, Option<DType>)| match (value, dtype) {
        (Datum::Int(value), _) if value.unsigned_abs() > EXACT_IN_FLOAT => false,
        (Datum::BigInt(_), _) => false,
        (_, dtype) => dtype.as_ref().is_none_or(|it| matches!(&*it.notation, "<f8" | "<i8")),
    };
    let is_matched = operator != Binary::Power && operands.iter().all(is_plain);
    match is_matched.then(|| heap.binary(operator, &operands[0].0, &operands[1].0)) {
        Some(Ok(Datum::Int(value))) => Ok(scalar("<i8", &value.to_le_bytes())),
        Some(Ok(Datum::Float(value))) => Ok(scalar("<f8", &value.to_le_bytes())),
        _ => Err(Error::not_computed("this operation on NumPy scalars")),
    }
}
