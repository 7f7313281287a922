//! Hashing as Python's equality requires it, for building and comparing sets and dicts.

use std::hash::{BuildHasher, Hash};

use adb_trace::Kind;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::listing::is_set_view;
use super::{Operand, holds_items};
use crate::class::ClassExt;
use crate::error::raise;
use crate::types::{datetime, decimal, numpy::NdArray};
use crate::view::View;
use crate::{Datum, Heap, Result};

/// How many levels of a key, and how many parts on each level, go into its fingerprint.
const FINGERPRINT_DEPTH: u8 = 3;
const FINGERPRINT_BREADTH: usize = 8;

const UNHASHABLE: [&str; 3] = ["collections.abc.Mapping", "collections.UserList", "types.SimpleNamespace"];

/// A dict under construction. A set is one whose values are not used.
pub(crate) struct Table<'h> {
    heap: &'h Heap<'h>,
    entries: Vec<(Datum, Datum)>,
    buckets: FxHashMap<u64, Vec<usize>>,
}

impl<'h> Table<'h> {
    pub fn new(heap: &'h Heap<'h>) -> Self {
        Self { heap, entries: Vec::new(), buckets: FxHashMap::default() }
    }

    /// A copy of a mapping or a set.
    pub fn of(view: &View<'h>) -> Result<Self> {
        let mut table = Self::new(view.heap);
        for index in 0..view.len() {
            let key = view.member(index)?;
            let value = if view.kind().is_mapping() { view.value(index)? } else { Datum::None };
            table.push(view.heap.fingerprint(&key)?, key, value)?;
        }
        Ok(table)
    }

    pub fn get(&self, key: &Datum) -> Result<Option<&Datum>> {
        Ok(self.find(self.heap.fingerprint(key)?, key)?.map(|index| &self.entries[index].1))
    }

    /// The same as [`insert`](Self::insert), for a key that may not be hashable.
    pub fn add(&mut self, key: Datum, value: Datum) -> Result<()> {
        self.heap.transient(|| self.heap.require_hashable(&key))?;
        self.insert(key, value)
    }

    pub fn insert(&mut self, key: Datum, value: Datum) -> Result<()> {
        let fingerprint = self.heap.fingerprint(&key)?;
        match self.find(fingerprint, &key)? {
            Some(index) => self.entries[index].1 = value,
            None => self.push(fingerprint, key, value)?,
        }
        Ok(())
    }

    pub fn update(&mut self, mapping: &Datum) -> Result<()> {
        let heap = self.heap;
        heap.on_container(mapping, &["__iter__"], |mapping| match heap.entries(mapping)? {
            Some(entries) => Ok(entries),
            None => raise!(Type, "'{}' object is not a mapping", heap.type_name(mapping)?),
        })?
        .into_iter()
        .try_for_each(|(key, value)| self.insert(key, value))
    }

    pub fn into_entries(self) -> Vec<(Datum, Datum)> {
        self.entries
    }

    pub fn into_dict(self) -> Datum {
        Datum::dict(self.entries)
    }

    pub fn into_keys(self) -> Vec<Datum> {
        self.entries.into_iter().map(|(key, _)| key).collect()
    }

    /// Keys and values in turn.
    pub fn into_items(self) -> Vec<Datum> {
        self.entries.into_iter().flat_map(<[Datum; 2]>::from).collect()
    }

    fn find(&self, fingerprint: u64, key: &Datum) -> Result<Option<usize>> {
        for &index in self.buckets.get(&fingerprint).into_iter().flatten() {
            if self.heap.matches(&self.entries[index].0, key)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn push(&mut self, fingerprint: u64, key: Datum, value: Datum) -> Result<()> {
        self.heap.spend_items(4)?;
        self.buckets.entry(fingerprint).or_default().push(self.entries.len());
        self.entries.push((key, value));
        Ok(())
    }
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

fn hash_number(nearest: f64) -> u64 {
    // The sum turns a negative zero into a positive one.
    hash((nearest + 0.0).to_bits())
}

impl Heap<'_> {
    /// A `set` or a `frozenset`.
    pub(crate) fn set_of(&self, kind: Kind, members: Vec<Datum>) -> Result<Datum> {
        let mut table = Table::new(self);
        members.into_iter().try_for_each(|member| table.add(member, Datum::None))?;
        Ok(self.set_of_distinct(kind, table.into_keys()))
    }

    /// Python's order is not known, but for small ints it is mostly the ascending one.
    pub(super) fn set_of_distinct(&self, kind: Kind, mut members: Vec<Datum>) -> Datum {
        if members.iter().all(|member| matches!(member, Datum::Int(_))) {
            members.sort_unstable_by_key(|member| self.as_int(member));
        }
        Datum::builtin(kind, members)
    }

    /// A number that equal values share.
    pub(super) fn fingerprint(&self, datum: &Datum) -> Result<u64> {
        self.fingerprint_to(FINGERPRINT_DEPTH, datum)
    }

    fn fingerprint_to(&self, depth: u8, datum: &Datum) -> Result<u64> {
        if self.class_of(datum)?.is_some_and(|class| class.hides("__eq__")) {
            return self.dispatch([(datum, "__eq__")], || Ok(0));
        }
        let view = match self.operand(datum)? {
            Operand::Number(number) => return Ok(hash_number(number.approximate())),
            Operand::Str(bytes) | Operand::Bytes(bytes) => return self.work(bytes.len() / 4).map(|()| hash(&*bytes)),
            Operand::Object(view) if depth > 0 => view,
            _ => return Ok(0),
        };
        let part = |part: Result<Datum>| self.fingerprint_to(depth - 1, &part?);
        let combine = |parts: &mut dyn Iterator<Item = Result<Datum>>| -> Result<u64> {
            parts.take(FINGERPRINT_BREADTH).try_fold(0, |sum, next| Ok(hash((sum, part(next)?))))
        };
        match view.kind() {
            Kind::Tuple => combine(&mut view.items()),
            Kind::Dataclass => combine(&mut self.declared_values(&view)?.into_iter().map(Ok)),
            Kind::FrozenSet => view.items().try_fold(0, |sum, next| self.work(32).and(Ok(sum ^ part(next)?))),
            Kind::Decimal => decimal::approximate(&view).map(hash_number),
            Kind::Uuid => part(view.required("int")),
            Kind::Path => part(view.required("__value__")),
            Kind::Enum => part(view.required("name")),
            Kind::Date | Kind::TimeDelta => datetime::micros(&view).map(hash),
            Kind::DateTime if view.required("tzinfo")?.is_none() => datetime::micros(&view).map(hash),
            Kind::NdArray => NdArray::of(&view)?.element(0).map_or(Ok(0), |it| part(Ok(it))),
            Kind::Instance | Kind::Exception => Ok(hash(datum.identity())),
            _ => Ok(0),
        }
    }

    /// Raises as Python does for a value that cannot be a key.
    pub(crate) fn require_hashable(&self, key: &Datum) -> Result<()> {
        if is_set_view(key) {
            raise!(Type, "unhashable type: '{}'", self.type_name(key)?);
        }
        let Some(view) = self.view(key)? else { return Ok(()) };
        let is_hashable = match view.kind() {
            _ if view.class.hides("__hash__") => true,
            Kind::Tuple => {
                return self.descend(|| view.items().try_for_each(|it| self.require_hashable(&it?)));
            }
            Kind::FrozenSet => true,
            // One that leaves `__eq__` alone keeps the hash of its identity.
            Kind::Dataclass => view.class.defines("__eq__"),
            Kind::Slice => self.python() >= 12,
            Kind::NdArray => NdArray::of(&view)?.is_scalar,
            Kind::ByteArray | Kind::Array | Kind::Model => false,
            Kind::Instance => !UNHASHABLE.iter().any(|base| view.class.inherits(base)),
            kind => !holds_items(kind) && !kind.is_mapping(),
        };
        if !is_hashable {
            raise!(Type, "unhashable type: '{}'", self.type_name(key)?);
        }
        Ok(())
    }
}
