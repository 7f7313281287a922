use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive, Zero};

use super::float;
use super::number::{EXACT_IN_FLOAT, Number};
use crate::error::raise;
use crate::syntax::Binary::{self, *};
use crate::{Datum, Error, Heap, Result};

/// The widest `int` that is multiplied, divided or shown in decimal, all of which take more than
/// linear time.
const BIT_LIMIT: u64 = 1 << 20;

/// The result of an operator, if it is defined and can be had without allocating.
#[inline]
pub(crate) fn narrow(operator: Binary, left: i64, right: i64) -> Option<Datum> {
    let divides = || left.checked_div(right).is_some();
    let result = match operator {
        Add => left.checked_add(right)?,
        Subtract => left.checked_sub(right)?,
        Multiply => left.checked_mul(right)?,
        Divide if right != 0 && left.unsigned_abs().max(right.unsigned_abs()) <= EXACT_IN_FLOAT => {
            return Some(Datum::Float(left as f64 / right as f64));
        }
        FloorDivide if divides() => Integer::div_floor(&left, &right),
        Modulo if divides() => left.mod_floor(&right),
        Power => left.checked_pow(right.try_into().ok()?)?,
        ShiftLeft if (0..64).contains(&right) => (i128::from(left) << right).try_into().ok()?,
        ShiftRight if right >= 0 => left >> right.min(63),
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        _ => return None,
    };
    Some(Datum::Int(result))
}

/// The result of an operator, if it applies to ints.
pub(crate) fn wide(heap: &Heap, operator: Binary, left: &BigInt, right: &BigInt) -> Result<Option<Datum>> {
    let bits = left.bits() + right.bits();
    heap.spend(bits as usize / 8)?;
    let afford = |bits: u64| {
        if bits > BIT_LIMIT {
            return Err(Error::Limit(format!("this needs an int of over {BIT_LIMIT} bits; use smaller numbers")));
        }
        heap.spend((bits as usize / 128).pow(2))
    };
    let count = right.to_u64().unwrap_or(u64::MAX);
    let result = match operator {
        Add => left + right,
        Subtract => left - right,
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        Multiply => afford(bits).map(|()| left * right)?,
        Divide | FloorDivide | Modulo if right.is_zero() => {
            raise!(ZeroDivision, "division by zero")
        }
        Divide => return afford(bits).and_then(|()| divide(left, right)).map(Some),
        FloorDivide => afford(bits).map(|()| left.div_floor(right))?,
        Modulo => afford(bits).map(|()| left.mod_floor(right))?,
        Power if right.is_negative() => {
            let to_float = |value: &BigInt| Number::Big(value.clone().into()).to_float();
            return Ok(float::binary(Power, to_float(left)?, to_float(right)?)?.map(Datum::Float));
        }
        // The powers of -1, 0 and 1 repeat.
        Power if left.bits() <= 1 && count > 2 => left.pow(if right.is_odd() { 1 } else { 2 }),
        Power => {
            let width = left.bits().saturating_sub(1).saturating_mul(count);
            afford(width).map(|()| left.pow(count as u32))?
        }
        ShiftLeft | ShiftRight if right.is_negative() => raise!(Value, "negative shift count"),
        ShiftLeft if left.is_zero() => BigInt::ZERO,
        ShiftLeft => afford(left.bits().saturating_add(count)).map(|()| left << count)?,
        ShiftRight => left >> count.min(left.bits()),
        MatrixMultiply => return Ok(None),
    };
    Ok(Some(Datum::wide(result)))
}

/// The `float` that is nearest to the exact quotient.
pub(crate) fn divide(left: &BigInt, right: &BigInt) -> Result<Datum> {
    let Some(magnitude) = BigRational::new_raw(left.abs(), right.abs()).to_f64().filter(|value| value.is_finite())
    else {
        raise!(Overflow, "integer division result too large for a float");
    };
    Ok(Datum::Float(if left.is_negative() == right.is_negative() { magnitude } else { -magnitude }))
}

/// The int that is nearest to a quotient whose divisor is positive; of two as near, the even one.
pub(crate) fn divide_to_even(left: &BigInt, right: &BigInt) -> BigInt {
    let (floor, remainder) = left.div_mod_floor(right);
    let rounds_up = (remainder * 2_u8).cmp(right).then(floor.is_odd().cmp(&false)).is_gt();
    floor + u8::from(rounds_up)
}

/// What [`repr`] costs, which grows with the square of the width as long as it is decimal.
pub(crate) fn repr_work(value: &BigInt) -> usize {
    (value.bits().min(2 * BIT_LIMIT) as usize / 128).pow(2) + value.bits() as usize
}

/// Its digits. Python refuses to show far narrower ints than those that are given in hexadecimal.
pub(crate) fn repr(value: &BigInt) -> String {
    if value.bits() > 2 * BIT_LIMIT { format!("{value:#x}") } else { value.to_string() }
}

/// The prefix of the radix that a format's letter asks for, and the digits of the magnitude. A decimal has no prefix.
pub(crate) fn digits(value: &BigInt, letter: u8) -> (&'static str, String) {
    let magnitude = value.abs();
    match letter {
        b'b' => ("0b", format!("{magnitude:b}")),
        b'o' => ("0o", format!("{magnitude:o}")),
        b'x' => ("0x", format!("{magnitude:x}")),
        b'X' => ("0X", format!("{magnitude:X}")),
        _ => ("", repr(&magnitude)),
    }
}
