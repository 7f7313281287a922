use num_bigint::BigInt;
use num_traits::FromPrimitive;

use crate::error::raise;
use crate::syntax::Binary::{self, *};
use crate::{Error, Result};

/// Every digit of a `float` that is further than this from the point is zero.
const FLOAT_DIGITS: usize = 1100;

/// The result of an operator, if it applies to floats.
pub(crate) fn binary(operator: Binary, left: f64, right: f64) -> Result<Option<f64>> {
    Ok(Some(match operator {
        Add => left + right,
        Subtract => left - right,
        Multiply => left * right,
        Divide | FloorDivide | Modulo if right == 0.0 => raise!(ZeroDivision, "division by zero"),
        Divide => left / right,
        FloorDivide => floor_divide(left, right),
        Modulo => modulo(left, right),
        Power => power(left, right)?,
        _ => return Ok(None),
    }))
}

/// The whole part.
pub(crate) fn to_int(value: f64) -> Result<BigInt> {
    match BigInt::from_f64(value.trunc()) {
        Some(whole) => Ok(whole),
        None if value.is_nan() => raise!(Value, "cannot convert float NaN to integer"),
        None => raise!(Overflow, "cannot convert float infinity to integer"),
    }
}

/// The remainder that has the divisor's sign.
fn modulo(left: f64, right: f64) -> f64 {
    match left % right {
        0.0 => 0.0_f64.copysign(right),
        remainder if (remainder < 0.0) != (right < 0.0) => remainder + right,
        remainder => remainder,
    }
}

/// The quotient that goes with [`modulo`]. Flooring `left / right` can be off by one.
fn floor_divide(left: f64, right: f64) -> f64 {
    let remainder = left % right;
    let wraps = remainder != 0.0 && (remainder < 0.0) != (right < 0.0);
    match (left - remainder) / right - f64::from(wraps) {
        0.0 => 0.0_f64.copysign(left / right),
        quotient => quotient.floor() + f64::from(quotient - quotient.floor() > 0.5),
    }
}

fn power(base: f64, exponent: f64) -> Result<f64> {
    let result = base.powf(exponent);
    if base.is_finite() && exponent.is_finite() {
        if base == 0.0 && exponent < 0.0 {
            raise!(ZeroDivision, "zero to a negative power");
        } else if result.is_nan() {
            return Err(Error::not_computed("a complex power"));
        } else if result.is_infinite() {
            raise!(Overflow, "numerical result out of range");
        }
    }
    Ok(result)
}

/// The shortest digits that read back as the same number, laid out as Python does.
///
/// The standard library's digits will not do: between two that are as near, it rounds up and
/// Python rounds to even.
pub(crate) fn repr(value: impl ryu::Float + Into<f64>) -> String {
    let wide: f64 = value.into();
    if !wide.is_finite() || wide == 0.0 {
        return format!("{wide:?}").to_lowercase();
    }
    let mut buffer = ryu::Buffer::new();
    let shortest = buffer.format_finite(value).trim_start_matches('-');
    let (mantissa, exponent) = shortest.split_once('e').unwrap_or((shortest, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = [whole, fraction].concat();
    let digits = padded.trim_start_matches('0');
    let exponent = exponent.parse().unwrap_or(0) + digits.len() as i32 - fraction.len() as i32 - 1;
    let digits = digits.trim_end_matches('0');

    let sign = if wide < 0.0 { "-" } else { "" };
    let places = exponent.unsigned_abs() as usize + 1;
    match exponent {
        -4..0 => format!("{sign}0.{}{digits}", "0".repeat(places - 2)),
        0..16 if digits.len() <= places => format!("{sign}{digits:0<places$}.0"),
        0..16 => format!("{sign}{}.{}", &digits[..places], &digits[places..]),
        _ if digits.len() == 1 => format!("{sign}{digits}e{exponent:+03}"),
        _ => format!("{sign}{}.{}e{exponent:+03}", &digits[..1], &digits[1..]),
    }
}

/// A magnitude in the style of C's `%e`, `%f` or `%g`. The alternate form keeps the point and zeros.
///
/// The style `r` is that of a format spec with a precision and no type: `g`, with a digit after the point.
pub(crate) fn digits(value: f64, style: u8, precision: usize, alternate: bool) -> String {
    if style.is_ascii_uppercase() {
        return digits(value, style.to_ascii_lowercase(), precision, alternate).to_uppercase();
    } else if !value.is_finite() {
        return value.to_string().to_lowercase();
    }
    let zeros = |places: usize| "0".repeat(places.saturating_sub(FLOAT_DIGITS));
    let fixed = |places: usize| (format!("{value:.*}", places.min(FLOAT_DIGITS)) + &zeros(places), None);
    let scientific = |places: usize| {
        let text = format!("{value:.*e}", places.min(FLOAT_DIGITS));
        let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
        (mantissa.to_owned() + &zeros(places), exponent.parse::<i64>().ok())
    };
    let (mut mantissa, exponent) = match style {
        b'f' => fixed(precision),
        b'e' => scientific(precision),
        _ => match (precision.max(1) as i64, scientific(precision.max(1) - 1)) {
            (digits, (_, Some(exponent))) if (-4..digits - i64::from(style == b'r')).contains(&exponent) => {
                fixed((digits - 1 - exponent) as usize)
            }
            (_, scientific) => scientific,
        },
    };
    match (alternate, mantissa.contains('.')) {
        (true, false) => mantissa.push('.'),
        (false, true) if matches!(style, b'g' | b'r') => {
            mantissa.truncate(mantissa.trim_end_matches('0').trim_end_matches('.').len());
        }
        _ => {}
    }
    if style == b'r' && exponent.is_none() && !mantissa.contains('.') {
        mantissa.push_str(".0");
    }
    mantissa + &exponent.map_or_else(String::new, |exponent| format!("e{exponent:+03}"))
}
