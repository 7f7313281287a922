//! A `Decimal` can be compared. Its arithmetic depends on a context that is not recorded.

use num_bigint::BigInt;
use num_rational::BigRational;

use super::number::Exact;
use crate::view::View;
use crate::{Error, Result};

/// The most digits, written or implied by the exponent, that are worked out.
const DIGIT_LIMIT: usize = 10_000;

pub(crate) fn exact(view: &View) -> Result<Exact> {
    let text = view.string("__value__")?.to_ascii_lowercase();
    if text.contains("snan") {
        return Err(Error::not_computed("anything with a signalling NaN"));
    } else if text.contains(['n', 'i']) {
        return Ok(Exact::NotFinite(text.parse().unwrap_or(f64::NAN)));
    }
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent: i64 = exponent.parse().map_err(|_| view.malformed())?;
    if mantissa.len().max(exponent.unsigned_abs() as usize) > DIGIT_LIMIT {
        return Err(Error::not_computed(format_args!("a Decimal of over {DIGIT_LIMIT} digits")));
    }
    let digits: BigInt = [whole, fraction].concat().parse().map_err(|_| view.malformed())?;
    let exponent = exponent - fraction.len() as i64;
    view.heap.spend(mantissa.len() + exponent.unsigned_abs() as usize)?;
    let scale = BigInt::from(10).pow(exponent.unsigned_abs() as u32);
    Ok(Exact::Finite(match exponent {
        0.. => (digits * scale).into(),
        _ => BigRational::new_raw(digits, scale),
    }))
}

/// The nearest `float`.
pub(crate) fn approximate(view: &View) -> Result<f64> {
    Ok(view.string("__value__")?.parse().unwrap_or(f64::NAN))
}

pub(crate) fn is_zero(view: &View) -> Result<bool> {
    let text = view.string("__value__")?;
    let mut mantissa = text.chars().take_while(|character| !matches!(character, 'E' | 'e'));
    Ok(mantissa.all(|character| matches!(character, '-' | '0' | '.')))
}
