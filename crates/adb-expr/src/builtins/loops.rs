//! The builtins that make iterators, and those that stop at an item.

use adb_trace::Kind;

use crate::error::raise;
use crate::eval::{Arguments, Evaluator, Stream};
use crate::syntax::Binary;
use crate::{Datum, Exception, Result};

pub(super) fn any(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let [iterable] = arguments.exactly()?;
    evaluator.any(&iterable, |item| evaluator.heap.truth(item)).map(Datum::Bool)
}

pub(super) fn all(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let [iterable] = arguments.exactly()?;
    Ok(Datum::Bool(!evaluator.any(&iterable, |item| Ok(!evaluator.heap.truth(item)?))?))
}

pub(super) fn iter(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    match arguments.exactly()? {
        [iterator @ Datum::Lazy(_)] => Ok(iterator),
        [iterable] => evaluator.lazy("iterator", evaluator.stream(&iterable)?),
    }
}

pub(super) fn next(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, ([iterator], [default])) = (evaluator.heap, arguments.bind(&[])?);
    if !matches!(iterator, Datum::Lazy(_)) {
        return heap.dispatch([(&iterator, "__iter__")], || {
            raise!(Type, "'{}' object is not an iterator; write next(iter(…))", heap.type_name(&iterator)?)
        });
    }
    let item = evaluator.in_order(|| evaluator.pull(&mut evaluator.stream(&iterator)?))?;
    item.or(default).ok_or_else(|| Exception::StopIteration.saying("there is no item; give next() a default"))
}

pub(super) fn reversed(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let [sequence] = arguments.exactly()?;
    evaluator.lazy("reversed", Stream::of(evaluator.heap.members_reversed(&sequence)?))
}

pub(super) fn range(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let ([first], [second, step]) = arguments.bind(&[])?;
    let (start, stop) = second.map_or((Datum::Int(0), first.clone()), |stop| (first, stop));
    let bounds =
        [start, stop, step.unwrap_or(Datum::Int(1))].map(|it| evaluator.heap.int_argument(&it).map(Datum::wide));
    match bounds.into_iter().collect::<Result<Vec<_>>>()? {
        bounds if matches!(bounds[..], [.., Datum::Int(0)]) => raise!(Value, "range() arg 3 must not be zero"),
        bounds => evaluator.heap.spend_items(4).map(|()| Datum::builtin(Kind::Range, bounds)),
    }
}

pub(super) fn enumerate(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let ([iterable], [start]) = arguments.bind(&["iterable", "start"])?;
    let mut index = Datum::wide(evaluator.heap.int_argument(&start.unwrap_or(Datum::Int(0)))?);
    let mut items = evaluator.stream(&iterable)?;
    let numbered = Stream::new(move |evaluator| {
        let Some(item) = evaluator.in_order(|| evaluator.pull(&mut items))? else { return Ok(None) };
        let next = evaluator.heap.binary(Binary::Add, &index, &Datum::Int(1))?;
        evaluator.heap.pair(std::mem::replace(&mut index, next), item).map(Some)
    });
    evaluator.lazy("enumerate", numbered)
}

pub(super) fn zip(evaluator: &Evaluator, mut arguments: Arguments) -> Result<Datum> {
    let is_strict = arguments.keyword("strict").map_or(Ok(false), |strict| evaluator.heap.truth(&strict))?;
    let mut columns = streams(evaluator, &arguments.all()?)?;
    let rows = Stream::new(move |evaluator| {
        let row = row(evaluator, &mut columns)?;
        if !row.is_empty() && row.len() == columns.len() {
            return Ok(Some(Datum::tuple(row)));
        }
        for column in columns.iter_mut().filter(|_| is_strict) {
            if !row.is_empty() || evaluator.pull(column)?.is_some() {
                raise!(Value, "zip() arguments are not of one length");
            }
        }
        Ok(None)
    });
    evaluator.lazy("zip", rows)
}

pub(super) fn map(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (function, mut columns) = match &arguments.all()?[..] {
        [function, iterables @ ..] if !iterables.is_empty() => (function.clone(), streams(evaluator, iterables)?),
        _ => raise!(Type, "map() must have at least two arguments"),
    };
    let results = Stream::new(move |evaluator| match row(evaluator, &mut columns)? {
        row if row.len() == columns.len() => unless_stopped(evaluator.apply(&function, row)),
        _ => Ok(None),
    });
    evaluator.lazy("map", results)
}

pub(super) fn filter(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let [test, iterable] = arguments.exactly()?;
    let mut items = evaluator.stream(&iterable)?;
    let kept = Stream::new(move |evaluator| {
        while let Some(item) = evaluator.pull(&mut items)? {
            let verdict = if test.is_none() { Ok(item.clone()) } else { evaluator.apply(&test, vec![item.clone()]) };
            let Some(verdict) = unless_stopped(verdict)? else { break };
            if evaluator.heap.truth(&verdict)? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    });
    evaluator.lazy("filter", kept)
}

fn streams(evaluator: &Evaluator, iterables: &[Datum]) -> Result<Vec<Stream>> {
    evaluator.heap.spend_items(4 * iterables.len())?;
    iterables.iter().map(|iterable| evaluator.stream(iterable)).collect()
}

/// The next item of each stream, up to the first that has none.
fn row(evaluator: &Evaluator, columns: &mut [Stream]) -> Result<Vec<Datum>> {
    evaluator.heap.spend_items(columns.len() + 1)?;
    let is_paired = columns.len() > 1;
    let mut row = || columns.iter_mut().map_while(|column| evaluator.pull(column).transpose()).collect();
    if is_paired { evaluator.in_order(row) } else { row() }
}

/// A function that raises `StopIteration` ends the iterator that called it.
fn unless_stopped(result: Result<Datum>) -> Result<Option<Datum>> {
    match result {
        Err(error) if error.is(Exception::StopIteration) => Ok(None),
        result => result.map(Some),
    }
}
