//! `sorted`, `min` and `max`.

use crate::error::raise;
use crate::eval::{Arguments, Evaluator};
use crate::syntax::Order;
use crate::{Datum, Doubt, Heap, Result};

/// What a comparison costs at least, in bytes copied.
const COMPARISON_WORK: usize = 16;

/// An item, and what it is ordered by.
pub(crate) struct Keyed {
    pub key: Datum,
    pub item: Datum,
}

fn keyed(evaluator: &Evaluator, function: Option<&Datum>, item: Datum) -> Result<Keyed> {
    let key = match function {
        None | Some(Datum::None) => item.clone(),
        Some(function) => evaluator.apply(function, vec![item.clone()])?,
    };
    Ok(Keyed { key, item })
}

fn precedes(heap: &Heap, order: Order, left: &Keyed, right: &Keyed) -> Result<bool> {
    heap.work(COMPARISON_WORK)?;
    heap.transient(|| heap.ordered(order, &left.key, &right.key))
}

/// For two items of which neither comes first: whether it shows which of them was met first.
///
/// Keys that are not equal either, such as NaNs or two sets, have no true order, and note a doubt.
fn tie_shows(heap: &Heap, left: &Keyed, right: &Keyed, is_shuffled: bool) -> Result<bool> {
    if !heap.transient(|| heap.matches(&left.key, &right.key))? {
        heap.note(Doubt::Opaque);
    }
    Ok(is_shuffled && !heap.same(&left.item, &right.item)?)
}

pub(super) fn sorted(evaluator: &Evaluator, mut arguments: Arguments) -> Result<Datum> {
    let (heap, function, reverse) = (evaluator.heap, arguments.keyword("key"), arguments.keyword("reverse"));
    let [iterable] = arguments.exactly()?;
    let (items, is_shuffled) = evaluator.looping(|| evaluator.gather(&iterable))?;
    let is_reversed = reverse.map_or(Ok(false), |reverse| heap.truth(&reverse))?;
    let items = items.into_iter().map(|item| keyed(evaluator, function.as_ref(), item)).collect::<Result<_>>()?;
    sort(heap, items, is_reversed, is_shuffled).map(Datum::list)
}

/// A stable merge sort. The standard library's cannot fail, and may panic on keys that have no true order.
pub(crate) fn sort(heap: &Heap, items: Vec<Keyed>, is_reversed: bool, is_shuffled: bool) -> Result<Vec<Datum>> {
    heap.spend_items(2 * items.len())?;
    let precedes = |left, right| match is_reversed {
        true => precedes(heap, Order::Less, right, left),
        false => precedes(heap, Order::Less, left, right),
    };
    let (mut sorted, mut width) = (items.iter().collect::<Vec<_>>(), 1);
    while width < sorted.len() {
        let mut merged = Vec::with_capacity(sorted.len());
        for runs in sorted.chunks(2 * width) {
            let (mut left, mut right) = runs.split_at(width.min(runs.len()));
            while let ([ours, ..], [theirs, ..]) = (left, right) {
                merged.extend(if precedes(theirs, ours)? { right.split_off_first() } else { left.split_off_first() });
            }
            merged.extend([left, right].into_iter().flatten());
        }
        (sorted, width) = (merged, 2 * width);
    }
    for [left, right] in sorted.array_windows() {
        if !precedes(left, right)? && tie_shows(heap, left, right, is_shuffled)? {
            heap.note(Doubt::Opaque);
        }
    }
    Ok(sorted.into_iter().map(|keyed| keyed.item.clone()).collect())
}

pub(super) fn min(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    extreme(evaluator, arguments, Order::Less)
}

pub(super) fn max(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    extreme(evaluator, arguments, Order::Greater)
}

fn extreme(evaluator: &Evaluator, mut arguments: Arguments, order: Order) -> Result<Datum> {
    let (heap, name) = (evaluator.heap, arguments.function);
    let (function, default) = (arguments.keyword("key"), arguments.keyword("default"));
    let iterable = match &arguments.all()?[..] {
        [] => raise!(Type, "{name} expected at least 1 argument, got 0"),
        [iterable] => iterable.clone(),
        _ if default.is_some() => raise!(Type, "Cannot specify a default for {name}() with several arguments"),
        several => Datum::tuple(several.into()),
    };
    let (mut best, mut is_tied) = (None::<Keyed>, false);
    let visit = |item| {
        let next = keyed(evaluator, function.as_ref(), item)?;
        match &best {
            Some(best) if !precedes(heap, order, &next, best)? => {
                is_tied |= evaluator.is_shuffled()
                    && !precedes(heap, order, best, &next)?
                    && tie_shows(heap, best, &next, true)?;
            }
            _ => (best, is_tied) = (Some(next), false),
        }
        Ok(())
    };
    evaluator.looping(|| evaluator.for_each(&iterable, visit))?;
    if is_tied {
        heap.note(Doubt::Opaque);
    }
    match best.map(|best| best.item).or(default) {
        Some(result) => Ok(result),
        None => raise!(Value, "{name}() iterable argument is empty; give it a default="),
    }
}
