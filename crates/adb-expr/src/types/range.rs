use adb_trace::Kind;

use super::slice::{Selection, Stride};
use crate::view::View;
use crate::{Datum, Error, Result};

/// The numbers in a `range`.
pub(crate) fn numbers(view: &View) -> Result<Stride> {
    let bound = |name| match view.required(name)? {
        Datum::BigInt(_) => Err(too_wide()),
        _ => view.int(name).map(i128::from),
    };
    let numbers = Stride { start: bound("start")?, stop: bound("stop")?, step: bound("step")? };
    if numbers.step == 0 { Err(view.malformed()) } else { Ok(numbers) }
}

pub(crate) fn subscript(view: &View, key: &Datum) -> Result<Datum> {
    let numbers = numbers(view)?;
    match view.heap.select(key, numbers.len(), "range object")? {
        Selection::One(index) => Ok(Datum::wide(numbers.at(index))),
        Selection::Many(Stride { step, .. }) if i64::try_from(step).is_err() => Err(too_wide()),
        Selection::Many(Stride { start, stop, step }) => {
            let at = |index| numbers.start + index * numbers.step;
            let bounds = [at(start), at(stop), step * numbers.step];
            Ok(Datum::builtin(Kind::Range, bounds.map(Datum::wide).into()))
        }
    }
}

pub(crate) fn contains(numbers: Stride, number: i128) -> bool {
    let offset = number - numbers.start;
    offset % numbers.step == 0 && (0..numbers.len() as i128).contains(&(offset / numbers.step))
}

pub(crate) fn equal(left: Stride, right: Stride) -> bool {
    left.len() == right.len() && (0..left.len().min(2)).all(|index| left.at(index) == right.at(index))
}

fn too_wide() -> Error {
    Error::not_computed("anything with a range that is wider than 64 bits")
}
