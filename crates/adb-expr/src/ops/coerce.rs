//! Arguments that must be of a certain type.

use adb_trace::{Bytes, Kind};
use num_bigint::BigInt;

use super::Operand;
use crate::class::ClassExt;
use crate::error::raise;
use crate::types::decimal;
use crate::types::number::Number;
use crate::types::numpy::NdArray;
use crate::{Datum, Doubt, Error, Heap, Result};

impl Heap<'_> {
    /// What `__index__` gives, as an index or a count.
    pub(crate) fn index_argument(&self, datum: &Datum) -> Result<i128> {
        match self.as_index(datum)? {
            Some(index) => Ok(index),
            None => raise!(Type, "'{}' object cannot be interpreted as an integer", self.type_name(datum)?),
        }
    }

    /// The same, however wide it is.
    pub(crate) fn int_argument(&self, datum: &Datum) -> Result<BigInt> {
        match self.operand(datum)? {
            Operand::Number(number) if let Some(value) = number.to_big() => {
                self.spend(value.bits() as usize / 8).map(|()| value)
            }
            _ => self.index_argument(datum).map(BigInt::from),
        }
    }

    /// The same, where it must fit a machine's word.
    pub(crate) fn size_argument(&self, datum: &Datum) -> Result<isize> {
        match isize::try_from(self.index_argument(datum)?) {
            Ok(size) => Ok(size),
            Err(_) => raise!(Overflow, "cannot fit 'int' into an index-sized integer"),
        }
    }

    pub(crate) fn str_argument(&self, datum: &Datum) -> Result<Bytes> {
        match self.operand(datum)? {
            Operand::Str(text) => Ok(text),
            _ => self.mistyped("a str", datum),
        }
    }

    pub(crate) fn binary_argument(&self, datum: &Datum) -> Result<Bytes> {
        self.operand(datum)?.binary_data()?.map_or_else(|| self.mistyped("a bytes-like object", datum), Ok)
    }

    pub(crate) fn float_argument(&self, datum: &Datum) -> Result<f64> {
        match self.view(datum)?.filter(|view| view.kind() == Kind::Decimal) {
            Some(view) => decimal::approximate(&view),
            None => self.real_number(datum)?.map_or_else(|| self.mistyped("a real number", datum), |it| it.to_float()),
        }
    }

    /// The real number that a value converts to.
    pub(crate) fn real_number(&self, datum: &Datum) -> Result<Option<Number>> {
        Ok(match self.operand(datum)? {
            Operand::Number(number) => Some(number).filter(|number| number.imaginary().is_none()),
            Operand::Object(view) if view.kind() == Kind::NdArray => match NdArray::of(&view)? {
                array if array.is_scalar => self.real_number(&array.element(0)?)?,
                _ => return Err(Error::not_computed("an array as a number")),
            },
            // It may have `__float__` or `__int__`, which are not among the recorded overrides.
            Operand::Object(view) if matches!(view.kind(), Kind::Instance | Kind::Decimal | Kind::Uuid) => {
                let name = view.class.short_name();
                return Err(Error::not_computed(format_args!("a '{name}' object as a number")));
            }
            _ => None,
        })
    }

    /// Notes a doubt if the value's class may have a special method that a trace never lists.
    pub(crate) fn allow_for_any_method(&self, datum: &Datum) -> Result<()> {
        if self.class_of(datum)?.is_some_and(|class| class.may_define_any()) {
            self.note(Doubt::Opaque);
        }
        Ok(())
    }

    fn mistyped<T>(&self, wanted: &str, datum: &Datum) -> Result<T> {
        match self.class_of(datum)?.filter(|class| class.kind == Kind::Opaque) {
            Some(class) => Err(class.cannot_run("__class__")),
            None => raise!(Type, "{wanted} is required, not '{}'", self.type_name(datum)?),
        }
    }
}
