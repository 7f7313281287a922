use adb_trace::Kind;

use super::float;
use super::number::Number;
use crate::error::raise;
use crate::syntax::Binary::{self, *};
use crate::view::View;
use crate::{Datum, Error, Heap, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Complex {
    pub real: f64,
    pub imag: f64,
}

impl Complex {
    pub fn of(view: &View) -> Result<Self> {
        match (view.required("real")?, view.required("imag")?) {
            (Datum::Float(real), Datum::Float(imag)) => Ok(Self { real, imag }),
            _ => Err(view.malformed()),
        }
    }

    pub fn repr(self) -> String {
        let part = |value: f64| float::repr(value).trim_end_matches(".0").to_owned();
        let (real, imag) = (part(self.real), part(self.imag));
        match (real.as_str(), imag.starts_with('-')) {
            ("0", _) => format!("{imag}j"),
            (_, true) => format!("({real}{imag}j)"),
            (_, false) => format!("({real}+{imag}j)"),
        }
    }
}

impl From<Complex> for Datum {
    fn from(Complex { real, imag }: Complex) -> Self {
        Self::builtin(Kind::Complex, vec![Self::Float(real), Self::Float(imag)])
    }
}

/// The result of an operator, if it applies to complex numbers.
pub(crate) fn binary(heap: &Heap, operator: Binary, left: &Number, right: &Number) -> Result<Option<Datum>> {
    match operator {
        Add | Subtract | Multiply | Divide => {}
        Power => return Err(Error::not_computed("a complex power")),
        _ => return Ok(None),
    }
    let (a, c) = (left.to_float()?, right.to_float()?);
    if operator == Divide && right.is_zero() {
        raise!(ZeroDivision, "division by zero");
    }
    // Before 3.14 a real operand gets an imaginary zero, which shows in the signs of zeros.
    let padding = (heap.python() < 14).then_some(0.0);
    let (real, imag) = match (operator, left.imaginary().or(padding), right.imaginary().or(padding)) {
        (Add, Some(b), Some(d)) => (a + c, b + d),
        (Add, Some(imag), None) | (Add, None, Some(imag)) => (a + c, imag),
        (Subtract, Some(b), d) => (a - c, b - d.unwrap_or(0.0)),
        (Subtract, None, Some(d)) => (a - c, -d),
        (Multiply, Some(b), Some(d)) => (a * c - b * d, a * d + b * c),
        (Multiply, Some(b), None) => (a * c, b * c),
        (Multiply, None, Some(d)) => (a * c, a * d),
        (Divide, Some(b), None) => (a / c, b / c),
        // Smith's method, which scales by the divisor's larger part.
        (Divide, b, Some(d)) if c.abs() >= d.abs() => {
            let (ratio, scale) = (d / c, c + d * (d / c));
            let (real, imag) = b.map_or((a, -a * ratio), |b| (a + b * ratio, b - a * ratio));
            (real / scale, imag / scale)
        }
        (Divide, b, Some(d)) => {
            let (ratio, scale) = (c / d, c * (c / d) + d);
            let (real, imag) = b.map_or((a * ratio, -a), |b| (a * ratio + b, b * ratio - a));
            (real / scale, imag / scale)
        }
        _ => return Ok(None),
    };
    // Versions differ on which infinities they recover from such a product or quotient.
    if real.is_nan() && imag.is_nan() {
        return Err(Error::not_computed("arithmetic on complex numbers that are not finite"));
    }
    Ok(Some(Complex { real, imag }.into()))
}
