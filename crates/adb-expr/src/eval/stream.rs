//! Iterators, which give an item only when one is asked for, and the loops that ask.
//!
//! A set that an expression built is not in the order that the program's would be in. Each loop here
//! learns whether it met such a set, and notes a doubt unless its result is the same in any order.

use std::sync::{Arc, Mutex};

use adb_trace::Class;

use super::Evaluator;
use crate::error::raise;
use crate::heap::with_stack;
use crate::ops::listing::{Listing, Part};
use crate::ops::members::Members;
use crate::ops::table::Table;
use crate::types::standard;
use crate::{Datum, Doubt, Result};

/// What it costs to fetch an item, in bytes copied.
const ITEM_WORK: usize = 128;

type Pull = dyn FnMut(&Evaluator) -> Result<Option<Datum>> + Send;

pub(crate) struct Stream(Option<Box<Pull>>);

impl Stream {
    pub fn new(pull: impl FnMut(&Evaluator) -> Result<Option<Datum>> + Send + 'static) -> Self {
        Self(Some(Box::new(pull)))
    }

    pub fn of(mut members: Members) -> Self {
        Self::new(move |evaluator| {
            evaluator.shuffled.update(|shuffled| shuffled || members.is_shuffled);
            members.next(evaluator.heap)
        })
    }
}

/// Iterators can wrap one another to any depth.
impl Drop for Stream {
    fn drop(&mut self) {
        with_stack(|| self.0 = None);
    }
}

/// A generator, or what `map`, `zip` and their like give.
pub struct Lazy {
    pub(crate) class: &'static Class,
    stream: Mutex<Stream>,
}

impl Lazy {
    /// What stands for it once it has given these items.
    pub(super) fn drained(&self, items: Vec<Datum>) -> Datum {
        Listing { class: self.class, part: Part::Drained, source: Datum::list(items) }.into()
    }
}

impl std::fmt::Debug for Lazy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.class.name)
    }
}

impl Evaluator<'_> {
    /// An iterator of the standard class that has this name.
    pub fn lazy(&self, class: &str, stream: Stream) -> Result<Datum> {
        self.heap.spend_items(8)?;
        Ok(Datum::Lazy(Arc::new(Lazy { class: standard::class(class), stream: stream.into() })))
    }

    /// What `iter` gives.
    pub fn stream(&self, iterable: &Datum) -> Result<Stream> {
        let Datum::Lazy(lazy) = iterable.clone() else { return self.heap.members(iterable).map(Stream::of) };
        Ok(Stream::new(move |evaluator| match lazy.stream.try_lock() {
            Ok(mut stream) => evaluator.pull(&mut stream),
            Err(_) => raise!(Value, "generator already executing"),
        }))
    }

    /// The next item, for a caller that leaves the question of order to its own caller.
    pub fn pull(&self, stream: &mut Stream) -> Result<Option<Datum>> {
        let Some(pull) = &mut stream.0 else { return Ok(None) };
        self.heap.keeping_result(|| self.nested(ITEM_WORK, || pull(self)))
    }

    /// Runs a loop, and tells whether the order of its items was arbitrary. If so, an error is in doubt.
    pub fn looping<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, bool)> {
        let outer = self.shuffled.replace(false);
        let (result, is_shuffled) = (work(), self.shuffled.replace(outer));
        if is_shuffled && result.is_err() {
            self.heap.note(Doubt::Opaque);
        }
        Ok((result?, is_shuffled))
    }

    /// Whether the order of the innermost loop's items so far was arbitrary.
    pub fn is_shuffled(&self) -> bool {
        self.shuffled.get()
    }

    /// Runs a loop whose result depends on the order of its items.
    pub fn in_order<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (result, is_shuffled) = self.looping(work)?;
        if is_shuffled {
            self.heap.note(Doubt::Opaque);
        }
        Ok(result)
    }

    /// The body of a loop over all of an iterable.
    pub fn for_each(&self, iterable: &Datum, mut visit: impl FnMut(Datum) -> Result<()>) -> Result<()> {
        let mut stream = self.stream(iterable)?;
        while let Some(item) = self.pull(&mut stream)? {
            visit(item)?;
        }
        Ok(())
    }

    /// The body of a loop that keeps every item.
    pub fn gather(&self, iterable: &Datum) -> Result<Vec<Datum>> {
        let Datum::Lazy(_) = iterable else {
            let members = self.heap.members(iterable)?;
            self.shuffled.update(|shuffled| shuffled || members.is_shuffled);
            return members.collect(self.heap);
        };
        let mut items = Vec::new();
        self.for_each(iterable, |item| self.heap.spend_items(1).map(|()| items.push(item)))?;
        Ok(items)
    }

    pub fn collect(&self, iterable: &Datum) -> Result<Vec<Datum>> {
        self.in_order(|| self.gather(iterable))
    }

    /// The items, for a caller to whom their order is nothing.
    pub fn collect_any_order(&self, iterable: &Datum) -> Result<Vec<Datum>> {
        self.looping(|| self.gather(iterable)).map(|(items, _)| items)
    }

    /// Whether an item passes a test. It stops at the first that does.
    pub fn any(&self, iterable: &Datum, test: impl Fn(&Datum) -> Result<bool>) -> Result<bool> {
        let mut stream = self.stream(iterable)?;
        let mut search = || {
            while let Some(item) = self.pull(&mut stream)? {
                if self.heap.transient(|| test(&item))? {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let (is_found, is_shuffled) = self.looping(&mut search)?;
        // In another order, an item that raises might have come first.
        if is_found && is_shuffled {
            let mut search_on = || self.looping(&mut search).inspect_err(|_| self.heap.note(Doubt::Opaque));
            while let Ok((true, _)) = search_on() {}
        }
        Ok(is_found)
    }

    /// The items of an iterable that must have exactly so many.
    pub fn unpack(&self, iterable: &Datum, wanted: usize) -> Result<Vec<Datum>> {
        let mut stream = self.stream(iterable)?;
        let items = std::iter::from_fn(|| self.pull(&mut stream).transpose()).take(wanted + 1);
        let items = self.in_order(|| items.collect::<Result<Vec<_>>>())?;
        match items.len() {
            count if count > wanted => raise!(Value, "too many values to unpack (expected {wanted})"),
            count if count < wanted => raise!(Value, "not enough values to unpack (expected {wanted}, got {count})"),
            _ => Ok(items),
        }
    }

    /// A dict from an iterable of keys and values.
    pub fn table_of_pairs(&self, pairs: &Datum) -> Result<Table<'_>> {
        let mut table = Table::new(self.heap);
        let add = |pair| {
            let mut pair = self.unpack(&pair, 2)?;
            table.add(pair.remove(0), pair.remove(0))
        };
        self.in_order(|| self.for_each(pairs, add))?;
        Ok(table)
    }
}
