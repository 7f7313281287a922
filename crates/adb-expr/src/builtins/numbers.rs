//! The builtins that compute with numbers.

use adb_trace::Kind;
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use crate::error::raise;
use crate::eval::{Arguments, Evaluator};
use crate::ops::Operand;
use crate::syntax::{Binary, Unary};
use crate::types::number::{Exact, Number};
use crate::types::{datetime, decimal, float, int, numeral};
use crate::{Datum, Doubt, Heap, Result};

/// No `float` has a digit further than this from the point.
const FLOAT_PLACES: i128 = 400;

pub(super) fn abs(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, [value]) = (evaluator.heap, arguments.exactly()?);
    heap.dispatch([(&value, "__abs__")], || match heap.operand(&value)? {
        Operand::Number(Number::Float(value)) => Ok(Datum::Float(value.abs())),
        Operand::Number(Number::Complex(value)) => Ok(Datum::Float(value.real.hypot(value.imag))),
        Operand::Number(number) if number.approximate() >= 0.0 => Ok(number.into()),
        Operand::Number(number) => heap.unary(Unary::Minus, &number.into()),
        Operand::Object(view) if view.kind() == Kind::TimeDelta => datetime::duration(datetime::micros(&view)?.abs()),
        _ => {
            heap.require_known_operators("abs()", &value)?;
            raise!(Type, "bad operand type for abs(): '{}'", heap.type_name(&value)?)
        }
    })
}

pub(super) fn in_radix(heap: &Heap, arguments: Arguments, spec: &[u8]) -> Result<Datum> {
    let [value] = arguments.exactly()?;
    heap.format(&Datum::wide(heap.int_argument(&value)?), spec).map(Datum::text)
}

pub(super) fn divmod(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, [left, right]) = (evaluator.heap, arguments.exactly()?);
    heap.allow_for_any_method(&left)?;
    heap.allow_for_any_method(&right)?;
    heap.pair(heap.binary(Binary::FloorDivide, &left, &right)?, heap.binary(Binary::Modulo, &left, &right)?)
}

pub(super) fn pow(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, ([base, exponent], [modulus])) = (evaluator.heap, arguments.bind(&["base", "exp", "mod"])?);
    let Some(modulus) = modulus.filter(|it| !it.is_none()) else { return heap.binary(Binary::Power, &base, &exponent) };
    heap.dispatch([(&base, "__pow__")], || {
        let [base, exponent, modulus] = [&base, &exponent, &modulus].map(|it| heap.int_argument(it));
        let (mut base, exponent, modulus) = (base?, exponent?, modulus?);
        if modulus.is_zero() {
            raise!(Value, "pow() 3rd argument cannot be 0");
        }
        let words = modulus.bits().max(base.bits()) as usize / 64 + 1;
        heap.work((words * words).saturating_mul(8 * (exponent.bits() as usize + 64)))?;
        if exponent.is_negative() {
            let Some(inverse) = base.modinv(&modulus) else { raise!(Value, "base is not invertible for the modulus") };
            base = inverse;
        }
        Ok(Datum::wide(base.modpow(&exponent.abs(), &modulus)))
    })
}

pub(super) fn round(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, ([value], [places])) = (evaluator.heap, arguments.bind(&["number", "ndigits"])?);
    let places = places.filter(|it| !it.is_none());
    // NumPy rounds to places in its own way, and keeps its type.
    if places.is_some() {
        heap.require_known_operators("round()", &value)?;
    }
    heap.allow_for_any_method(&value)?;
    let Some(number) = heap.real_number(&value)? else {
        raise!(Type, "type {} doesn't define __round__ method", heap.type_name(&value)?);
    };
    match (number, places.map(|places| heap.index_argument(&places)).transpose()?) {
        (Number::Float(value), None) => float::to_int(value.round_ties_even()).map(Datum::wide),
        (Number::Float(value), Some(places)) => round_float(value, places.clamp(-FLOAT_PLACES, FLOAT_PLACES) as i32),
        (number, Some(places @ ..0)) => {
            let unit = heap.int_argument(&heap.binary(Binary::Power, &Datum::Int(10), &Datum::wide(-places))?)?;
            let value = number.to_big().unwrap_or_default();
            heap.work(int::repr_work(&value))?;
            Ok(Datum::wide(int::divide_to_even(&value, &unit) * unit))
        }
        (number, _) => Ok(number.into()),
    }
}

fn round_float(value: f64, places: i32) -> Result<Datum> {
    let Exact::Finite(exact) = Number::Float(value).exact() else { return Ok(Datum::Float(value)) };
    let scale = BigInt::from(10).pow(places.unsigned_abs());
    let units = match places {
        0.. => int::divide_to_even(&(exact.numer() * scale), exact.denom()),
        _ => int::divide_to_even(exact.numer(), &(exact.denom() * scale)),
    };
    match format!("{units}e{}", -places).parse::<f64>() {
        Ok(rounded) if rounded.is_finite() => Ok(Datum::Float(rounded.copysign(value))),
        _ => raise!(Overflow, "rounded value too large to represent"),
    }
}

pub(super) fn int(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, ([], [value, base])) = (evaluator.heap, arguments.bind(&["", "base"])?);
    let value = value.unwrap_or(Datum::Int(0));
    heap.allow_for_any_method(&value)?;
    let radix = match base.as_ref().map_or(Ok(10), |base| heap.index_argument(base))? {
        radix @ (0 | 2..=36) => radix as u32,
        _ => raise!(Value, "int() base must be >= 2 and <= 36, or 0"),
    };
    if let Some(text) = numeral::read(heap, &value)? {
        let Some(parsed) = numeral::int(&text, radix) else {
            raise!(Value, "invalid literal for int() with base {radix}: {}", heap.preview(&value, 200)?);
        };
        return Ok(Datum::wide(parsed));
    } else if base.is_some() {
        raise!(Type, "int() can't convert non-string with explicit base");
    }
    match heap.view(&value)? {
        Some(view) if view.kind() == Kind::Uuid => view.required("int"),
        Some(view) if view.kind() == Kind::Decimal => match decimal::exact(&view)? {
            Exact::Finite(exact) => Ok(Datum::wide(exact.numer() / exact.denom())),
            Exact::NotFinite(value) => float::to_int(value).map(Datum::wide),
        },
        _ => match heap.real_number(&value)? {
            Some(Number::Float(value)) => float::to_int(value).map(Datum::wide),
            Some(number) => Ok(number.into()),
            None => raise!(Type, "int() argument must be a string or a real number, not '{}'", heap.type_name(&value)?),
        },
    }
}

pub(super) fn float(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, ([], [value])) = (evaluator.heap, arguments.bind(&[])?);
    let value = value.unwrap_or(Datum::Int(0));
    heap.allow_for_any_method(&value)?;
    match numeral::read(heap, &value)?.map(|text| numeral::float(&text)) {
        Some(Some(parsed)) => Ok(Datum::Float(parsed)),
        Some(None) => raise!(Value, "could not convert string to float: {}", heap.preview(&value, 200)?),
        None => heap.float_argument(&value).map(Datum::Float),
    }
}

/// A sum so far. CPython adds ints, then floats, then anything, and never goes back to an earlier way.
enum Sum {
    Ints(i64),
    /// With what rounding has lost, which is added at the end.
    Floats(f64, f64),
    Any(Datum),
}

impl Sum {
    fn add(self, heap: &Heap, item: &Datum) -> Result<Self> {
        let small = match *item {
            Datum::Int(value) => Some(value),
            Datum::Bool(value) => Some(value.into()),
            _ => None,
        };
        Ok(match (self, item, small) {
            (Self::Ints(sum), _, Some(term)) if let Some(sum) = sum.checked_add(term) => Self::Ints(sum),
            (Self::Floats(sum, lost), &Datum::Float(term), _) => Self::compensated(sum, lost, term),
            (Self::Floats(sum, lost), _, Some(term)) if heap.python() >= 14 => {
                Self::compensated(sum, lost, term as f64)
            }
            (Self::Floats(sum, lost), _, Some(term)) => Self::Floats(sum + term as f64, lost),
            (sum, ..) => match (&sum, heap.transient(|| heap.binary(Binary::Add, &sum.total(heap), item))?) {
                (Self::Ints(_), Datum::Float(sum)) => Self::Floats(sum, 0.0),
                (_, sum) => Self::Any(sum),
            },
        })
    }

    /// Neumaier's summation.
    fn compensated(sum: f64, lost: f64, term: f64) -> Self {
        let (large, small) = if sum.abs() >= term.abs() { (sum, term) } else { (term, sum) };
        Self::Floats(sum + term, lost + (large - (sum + term) + small))
    }

    fn total(&self, heap: &Heap) -> Datum {
        match *self {
            Self::Ints(sum) => Datum::Int(sum),
            Self::Floats(sum, lost) if heap.python() >= 12 && lost != 0.0 && lost.is_finite() => {
                Datum::Float(sum + lost)
            }
            Self::Floats(sum, _) => Datum::Float(sum),
            Self::Any(ref sum) => sum.clone(),
        }
    }
}

pub(super) fn sum(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, ([iterable], [start])) = (evaluator.heap, arguments.bind(&["", "start"])?);
    let mut sum = match start.unwrap_or(Datum::Int(0)) {
        Datum::Int(start) => Sum::Ints(start),
        Datum::Float(start) => Sum::Floats(start, 0.0),
        start if matches!(heap.operand(&start)?, Operand::Str(_)) || heap.operand(&start)?.binary_data()?.is_some() => {
            raise!(Type, "sum() can't sum strings; use ''.join(…)")
        }
        start => Sum::Any(start),
    };
    let add = |item| std::mem::replace(&mut sum, Sum::Ints(0)).add(heap, &item).map(|next| sum = next);
    let ((), is_shuffled) = evaluator.looping(|| evaluator.for_each(&iterable, add))?;
    let total = sum.total(heap);
    if is_shuffled && !matches!(total, Datum::Int(_) | Datum::BigInt(_)) {
        heap.note(Doubt::Opaque);
    }
    heap.spend_items(heap.view(&total)?.map_or(0, |view| view.item_count())).map(|()| total)
}
