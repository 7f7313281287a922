//! Python's tower of numbers: mixed arithmetic, and exact comparison.

use std::cmp::Ordering;
use std::sync::Arc;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, ToPrimitive};

use super::complex::{self, Complex};
use super::{float, int};
use crate::syntax::{Binary, Unary};
use crate::{Datum, Exception, Heap, Result};

/// Up to this size an `int` converts to a `float` exactly.
pub(crate) const EXACT_IN_FLOAT: u64 = 1 << f64::MANTISSA_DIGITS;

/// A number as arithmetic sees it, so a `bool` is an `int`.
#[derive(Clone, Debug)]
pub(crate) enum Number {
    Int(i64),
    Big(Arc<BigInt>),
    Float(f64),
    Complex(Complex),
}

impl Number {
    pub fn to_big(&self) -> Option<BigInt> {
        match self {
            Self::Int(value) => Some((*value).into()),
            Self::Big(value) => Some(BigInt::clone(value)),
            _ => None,
        }
    }

    /// An `int` as an index or a count, for which all that are too wide are alike.
    pub fn to_index(&self) -> Option<i128> {
        match self {
            Self::Int(value) => Some((*value).into()),
            Self::Big(value) => {
                let beyond = i128::from(u64::MAX) * if value.is_negative() { -2 } else { 2 };
                Some(value.to_i128().filter(|_| value.bits() <= 64).unwrap_or(beyond))
            }
            _ => None,
        }
    }

    /// The nearest `float` to its real part, which may be infinite.
    pub fn approximate(&self) -> f64 {
        match self {
            Self::Int(value) => *value as f64,
            Self::Big(value) => value.to_f64().unwrap_or(f64::INFINITY),
            Self::Float(value) => *value,
            Self::Complex(value) => value.real,
        }
    }

    pub fn to_float(&self) -> Result<f64> {
        Some(self.approximate())
            .filter(|value| value.is_finite() || !matches!(self, Self::Big(_)))
            .ok_or_else(|| Exception::Overflow.saying("int too large to convert to float"))
    }

    pub fn imaginary(&self) -> Option<f64> {
        match self {
            Self::Complex(value) => Some(value.imag),
            _ => None,
        }
    }

    pub fn is_zero(&self) -> bool {
        self.approximate() == 0.0 && self.imaginary().is_none_or(|imag| imag == 0.0)
    }

    pub fn is_nan(&self) -> bool {
        self.approximate().is_nan() || self.imaginary().is_some_and(f64::is_nan)
    }

    pub fn equals(&self, other: &Self) -> bool {
        self.imaginary().unwrap_or(0.0) == other.imaginary().unwrap_or(0.0)
            && self.order(other) == Some(Ordering::Equal)
    }

    /// The order of the real parts.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        let fits_float = |number: &Self| match number {
            Self::Int(value) => value.unsigned_abs() <= EXACT_IN_FLOAT,
            Self::Big(_) => false,
            Self::Float(_) | Self::Complex(_) => true,
        };
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(right)),
            (Self::Big(left), Self::Big(right)) => Some(left.cmp(right)),
            _ if fits_float(self) && fits_float(other) => self.approximate().partial_cmp(&other.approximate()),
            _ => self.exact().order(&other.exact()),
        }
    }

    pub fn exact(&self) -> Exact {
        if let Some(value) = self.to_big() {
            return Exact::Finite(value.into());
        }
        let value = self.approximate();
        BigRational::from_float(value).map_or(Exact::NotFinite(value), Exact::Finite)
    }

    /// The result of an operator, if it applies to such a number.
    pub fn unary(&self, operator: Unary) -> Option<Datum> {
        Some(match (operator, self) {
            (Unary::Plus, _) => self.clone().into(),
            (Unary::Minus, Self::Int(value)) if *value != i64::MIN => Datum::Int(-value),
            (Unary::Minus, Self::Float(value)) => Datum::Float(-value),
            (Unary::Minus, Self::Complex(Complex { real, imag })) => Complex { real: -real, imag: -imag }.into(),
            (Unary::Minus, _) => Datum::wide(-self.to_big()?),
            (Unary::Invert, Self::Int(value)) => Datum::Int(!value),
            (Unary::Invert, _) => Datum::wide(!self.to_big()?),
        })
    }

    /// The result of an operator, if it applies to such numbers.
    pub fn binary(&self, heap: &Heap, operator: Binary, other: &Self) -> Result<Option<Datum>> {
        use Binary::*;
        if let (Self::Int(left), Self::Int(right)) = (self, other)
            && let Some(result) = int::narrow(operator, *left, *right)
        {
            return Ok(Some(result));
        }
        match (self, other) {
            (Self::Complex(_), _) | (_, Self::Complex(_)) => complex::binary(heap, operator, self, other),
            (Self::Float(_), _) | (_, Self::Float(_)) => match operator {
                MatrixMultiply | ShiftLeft | ShiftRight | And | Or | Xor => Ok(None),
                _ => Ok(float::binary(operator, self.to_float()?, other.to_float()?)?.map(Datum::Float)),
            },
            _ => match self.to_big().zip(other.to_big()) {
                Some((left, right)) => int::wide(heap, operator, &left, &right),
                None => Ok(None),
            },
        }
    }
}

impl From<Number> for Datum {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(value) => Self::Int(value),
            Number::Big(value) => Self::BigInt(value),
            Number::Float(value) => Self::Float(value),
            Number::Complex(value) => value.into(),
        }
    }
}

/// A real number without rounding, in which an `int`, a `float` and a `Decimal` can be compared.
pub(crate) enum Exact {
    Finite(BigRational),
    NotFinite(f64),
}

impl Exact {
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            // The library's own comparison recurses once for each term of a continued fraction.
            (Self::Finite(left), Self::Finite(right)) => {
                Some((left.numer() * right.denom()).cmp(&(right.numer() * left.denom())))
            }
            (Self::Finite(_), Self::NotFinite(right)) => 0.0.partial_cmp(right),
            (Self::NotFinite(left), Self::Finite(_)) => left.partial_cmp(&0.0),
            (Self::NotFinite(left), Self::NotFinite(right)) => left.partial_cmp(right),
        }
    }
}
