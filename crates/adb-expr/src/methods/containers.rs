//! The methods of sequences, mappings and sets.

use adb_trace::Kind;

use super::not_computed;
use crate::builtins::{Keyed, sort};
use crate::class::ClassExt;
use crate::error::raise;
use crate::eval::{Arguments, Evaluator, Stream};
use crate::ops::is_set;
use crate::ops::listing::{Listing, Part};
use crate::ops::table::Table;
use crate::syntax::{Binary, Order};
use crate::types::standard;
use crate::view::View;
use crate::{Datum, Heap, Result};

pub(super) fn sequence(evaluator: &Evaluator, receiver: &Datum, arguments: Arguments) -> Result<Datum> {
    let (heap, name) = (evaluator.heap, arguments.function);
    let plain = heap.unwrapped(receiver)?;
    let Some(view) = heap.view(&plain)? else { return Err(not_computed(name)) };
    if name == "copy" {
        return copy(receiver, &view, arguments);
    }
    let ([wanted], [start, stop]) = match name == "count" || view.kind() == Kind::Range {
        true => (arguments.exactly()?, [None, None]),
        false => arguments.bind(&[])?,
    };
    let length = if view.kind() == Kind::Range { heap.len(&plain)? } else { view.len() };
    let bound = |bound: Option<Datum>, default| match bound {
        Some(bound) => heap.index_argument(&bound).map(|index| from_start(index, length).min(length)),
        None => Ok(default),
    };
    let mut count = 0;
    for index in bound(start, 0)?..bound(stop, length)? {
        let item = match view.kind() {
            Kind::Range => heap.subscript(&plain, &Datum::count(index))?,
            _ => view.item(index)?,
        };
        match heap.matches(&item, &wanted)? {
            true if name == "index" => return Ok(Datum::count(index)),
            is_match => count += usize::from(is_match),
        }
    }
    if name == "index" {
        raise!(Value, "{} is not in the {}", heap.preview(&wanted, 200)?, view.class.short_name());
    }
    Ok(Datum::count(count))
}

/// A bound of a search, which counts from the end if it is negative.
pub(super) fn from_start(index: i128, length: usize) -> usize {
    usize::try_from((if index < 0 { index + length as i128 } else { index }).max(0)).unwrap_or(usize::MAX)
}

/// The copy of a subclass of `list`, `dict` or `set` is a plain one.
fn copy(receiver: &Datum, view: &View, arguments: Arguments) -> Result<Datum> {
    let [] = arguments.exactly()?;
    view.heap.spend_items(view.item_count())?;
    let items = view.items().collect::<Result<_>>()?;
    match view.heap.type_of(receiver)?.kind {
        Kind::Instance => Err(not_computed("copy")),
        kind @ (Kind::List | Kind::Dict | Kind::Set | Kind::FrozenSet) => Ok(Datum::builtin(kind, items)),
        _ => view.rebuilt(&[], items),
    }
}

pub(super) fn mapping(evaluator: &Evaluator, receiver: &Datum, arguments: Arguments) -> Result<Datum> {
    let (heap, class) = (evaluator.heap, evaluator.heap.type_of(receiver)?);
    match class.kind {
        Kind::Dict | Kind::DefaultDict => plain_mapping(evaluator, receiver, receiver, arguments),
        // The methods of these call their special methods.
        _ => {
            let hooks = ["__getitem__", "__iter__", "__contains__", "__missing__"].map(|hook| (receiver, hook));
            let hooks = hooks.into_iter().filter(|_| !class.is_standard());
            heap.dispatch(hooks, || plain_mapping(evaluator, receiver, &heap.unwrapped(receiver)?, arguments))
        }
    }
}

fn plain_mapping(evaluator: &Evaluator, receiver: &Datum, dict: &Datum, arguments: Arguments) -> Result<Datum> {
    let (heap, name, class) = (evaluator.heap, arguments.function, evaluator.heap.type_of(receiver)?);
    let Some(view) = heap.view(dict)?.filter(|view| view.kind().is_mapping()) else { return Err(not_computed(name)) };
    let listing = |part, [plain, ordered, wrapped]: [&str; 3], arguments: Arguments| {
        let class = standard::class(match class.kind {
            Kind::OrderedDict => ordered,
            Kind::Instance => wrapped,
            _ => plain,
        });
        heap.spend_items(2).and(arguments.exactly()).map(|[]| Listing { class, part, source: dict.clone() }.into())
    };
    match name {
        "get" => {
            let names: &[_] = if class.kind == Kind::Instance { &["key", "default"] } else { &[] };
            let ([key], [default]) = arguments.bind(names)?;
            heap.look_up(dict, &view, &key)?.map_or(Ok(default.unwrap_or(Datum::None)), |index| view.value(index))
        }
        "keys" => listing(Part::Keys, ["dict_keys", "odict_keys", "KeysView"], arguments),
        "values" => listing(Part::Values, ["dict_values", "odict_values", "ValuesView"], arguments),
        "items" => listing(Part::Items, ["dict_items", "odict_items", "ItemsView"], arguments),
        "copy" => copy(receiver, &view, arguments),
        "fromkeys" if class.is("builtins.dict") => {
            let ([keys], [value]) = arguments.bind(&[])?;
            let (mut table, value) = (Table::new(heap), value.unwrap_or(Datum::None));
            evaluator.collect(&keys)?.into_iter().try_for_each(|key| table.add(key, value.clone()))?;
            Ok(table.into_dict())
        }
        "total" => {
            let add = |sum, entry: Result<(_, Datum)>| heap.binary(Binary::Add, &sum, &entry?.1);
            match arguments.exactly().and_then(|[]| view.entries().try_fold(Datum::Int(0), add))? {
                // `sum` rounds in a way of its own.
                Datum::Float(_) => Err(not_computed(name)),
                total => Ok(total),
            }
        }
        "most_common" => most_common(heap, &view, arguments),
        "elements" => {
            let [] = arguments.exactly()?;
            let mut elements = Vec::new();
            for entry in view.entries() {
                let (key, count) = entry?;
                let count = heap.size_argument(&count)?.max(0).unsigned_abs();
                heap.spend_items(count.saturating_add(1))?;
                elements.extend(std::iter::repeat_n(key, count));
            }
            evaluator.lazy("iterator", Stream::of(heap.members(&Datum::list(elements))?))
        }
        _ => Err(not_computed(name)),
    }
}

fn most_common(heap: &Heap, counter: &View, arguments: Arguments) -> Result<Datum> {
    let ([], [limit]) = arguments.bind(&["n"])?;
    let limit = limit.filter(|it| !it.is_none()).map_or(Ok(isize::MAX), |limit| heap.size_argument(&limit))?;
    let keyed = |(key, count): (Datum, Datum)| Ok(Keyed { key: count.clone(), item: heap.pair(key, count)? });
    let mut entries = sort(heap, counter.entries().map(|entry| keyed(entry?)).collect::<Result<_>>()?, true, false)?;
    entries.truncate(limit.max(0).unsigned_abs());
    Ok(Datum::list(entries))
}

pub(super) fn set(evaluator: &Evaluator, receiver: &Datum, arguments: Arguments) -> Result<Datum> {
    let (heap, name) = (evaluator.heap, arguments.function);
    // Taking its members out leaves behind any operators that a subclass has.
    let plain = match heap.view(receiver)? {
        Some(view) if name == "copy" => return copy(receiver, &view, arguments),
        Some(view) if !view.class.is_standard() => copy(receiver, &view, Arguments::of(Vec::new()))?,
        _ => receiver.clone(),
    };
    let set_of = |iterable: &Datum| match heap.type_of(iterable)? {
        class if is_set(class.kind) && class.is_standard() => Ok(iterable.clone()),
        _ => heap.set_of(Kind::Set, evaluator.collect_any_order(iterable)?),
    };
    let has = |item: &Datum| heap.require_hashable(item).and_then(|()| heap.contains(&plain, item));
    let combine = |operator, others: &[Datum]| {
        let first = heap.binary(Binary::Or, &plain, &Datum::builtin(Kind::Set, Vec::new()))?;
        others.iter().try_fold(first, |ours, theirs| match heap.type_of(theirs)?.kind {
            // Of two equal members, such as 1 and 1.0, Python keeps the iterable's.
            kind if operator == Binary::And && !is_set(kind) => {
                let shared = heap.sift(heap.iterate(&set_of(theirs)?)?, &ours, true)?;
                Ok(Datum::builtin(heap.type_of(&ours)?.kind, shared))
            }
            _ => heap.binary(operator, &ours, &set_of(theirs)?),
        })
    };
    match name {
        "union" => return combine(Binary::Or, &arguments.all()?),
        "intersection" => return combine(Binary::And, &arguments.all()?),
        "difference" => return combine(Binary::Subtract, &arguments.all()?),
        _ => {}
    }
    let [other] = arguments.exactly()?;
    Ok(Datum::Bool(match name {
        "issubset" => heap.ordered(Order::AtMost, &plain, &set_of(&other)?)?,
        "issuperset" => !evaluator.any(&other, |item| Ok(!has(item)?))?,
        "isdisjoint" if matches!(plain, Datum::Listing(_)) => !evaluator.any(&other, |it| heap.contains(&plain, it))?,
        "isdisjoint" => !evaluator.any(&other, has)?,
        _ => return combine(Binary::Xor, &[other]),
    }))
}
