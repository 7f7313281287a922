//! Whether a value changed, which is not whether it is equal: `1` is not the same as `1.0`, a NaN
//! is the same as a NaN, and any two objects of one class are the same if their parts are.

use std::sync::Arc;

use adb_trace::Kind;
use rustc_hash::FxHashSet;

use super::is_set;
use crate::view::View;
use crate::{Datum, Error, Heap, Result};

/// How many pairs of objects are compared.
const PAIR_LIMIT: usize = 10_000_000;

impl Heap<'_> {
    /// Whether two values, which may be of different positions, have the same types and contents
    /// throughout. The order of a set or of a plain dict does not count.
    pub fn same(&self, left: &Datum, right: &Datum) -> Result<bool> {
        Ok(self.same_unless(left, right, |_| false)? == Some(true))
    }

    /// The same, unless the caller gives up on hearing how many pairs of parts there are so far.
    pub fn same_unless(&self, left: &Datum, right: &Datum, gives_up: impl Fn(usize) -> bool) -> Result<Option<bool>> {
        let mut pending = vec![(left.clone(), right.clone())];
        let mut met = FxHashSet::default();
        while let Some((left, right)) = pending.pop() {
            if let (Datum::Listing(ours), Datum::Listing(theirs)) = (&left, &right)
                && ours.part == theirs.part
            {
                pending.push((Datum::list(self.iterate(&left)?), Datum::list(self.iterate(&right)?)));
                continue;
            }
            let Some(addresses) = left.address().zip(right.address()) else {
                if self.same_atom(&left, &right) {
                    continue;
                }
                return Ok(Some(false));
            };
            if addresses.0 == addresses.1 || !met.insert(addresses) {
                continue;
            } else if met.len() > PAIR_LIMIT {
                return Err(Error::Limit(format!("the values have over {PAIR_LIMIT} parts; compare a part of them")));
            }
            let views = self.view(&left)?.zip(self.view(&right)?);
            let parts = views.as_ref().filter(|(left, right)| left.item_count() == right.item_count());
            if gives_up(met.len() + pending.len() + parts.map_or(0, |(left, _)| left.item_count())) {
                return Ok(None);
            }
            match views.map(|(left, right)| self.pair_parts(&left, &right, &mut pending)) {
                Some(Ok(true)) => {}
                outcome => return outcome.unwrap_or(Ok(false)).map(Some),
            }
        }
        Ok(Some(true))
    }

    /// Whether two values that have no parts are the same.
    pub(super) fn same_atom(&self, left: &Datum, right: &Datum) -> bool {
        use Datum::*;
        match (left, right) {
            (None, None) | (Ellipsis, Ellipsis) => true,
            (Bool(left), Bool(right)) => left == right,
            (Int(left), Int(right)) => left == right,
            (BigInt(left), BigInt(right)) => left == right,
            (Float(left), Float(right)) => left.to_bits() == right.to_bits() || (left.is_nan() && right.is_nan()),
            (Str(left), Str(right)) | (Bytes(left), Bytes(right)) => {
                left.cut_from == right.cut_from && self.read(left) == self.read(right)
            }
            (DType(left), DType(right)) => left == right,
            (Class(left, _), Class(right, _)) => left == right,
            (Type(standard), other) | (other, Type(standard)) => self.as_class(other).is_ok_and(|class| {
                class.is_some_and(|class| (&class.name, &class.module) == (&standard.name, &standard.module))
            }),
            (Callable(left), Callable(right)) => Arc::ptr_eq(left, right),
            (Lazy(left), Lazy(right)) => Arc::ptr_eq(left, right),
            (Listing(left), Listing(right)) => Arc::ptr_eq(left, right),
            (Opaque { class, address, .. }, Opaque { class: other_class, address: other, .. }) => {
                (class, address) == (other_class, other)
            }
            _ => false,
        }
    }

    /// Lists the parts that must be the same for two objects to be, unless they plainly differ.
    fn pair_parts(&self, left: &View, right: &View, pairs: &mut Vec<(Datum, Datum)>) -> Result<bool> {
        let (ours, theirs) = (left.class, right.class);
        if (&ours.name, &ours.module, ours.kind) != (&theirs.name, &theirs.module, theirs.kind)
            || left.item_count() != right.item_count()
        {
            return Ok(false);
        }
        for name in &ours.fields {
            match (left.field(name)?, right.field(name)?) {
                (Some(ours), Some(theirs)) => pairs.push((ours, theirs)),
                (None, None) => {}
                // An object gets its `__dict__` when one is first asked for.
                _ if name == "__dict__" && left.dict(name)?.or(right.dict(name)?).is_some_and(|it| it.len() == 0) => {}
                _ => return Ok(false),
            }
        }
        if let Some(indexes) = left.unsettled_items(right) {
            for index in indexes {
                pairs.push((left.item(index)?, right.item(index)?));
            }
            return Ok(true);
        }
        for (ours, theirs) in self.canonical_order(left)?.into_iter().zip(self.canonical_order(right)?) {
            pairs.push((left.member(ours)?, right.member(theirs)?));
            if left.kind().is_mapping() {
                pairs.push((left.value(ours)?, right.value(theirs)?));
            }
        }
        Ok(true)
    }

    /// The indexes of the members, in an order that does not depend on that of insertion.
    fn canonical_order(&self, view: &View) -> Result<Vec<usize>> {
        let kind = view.kind();
        let mut indexes: Vec<usize> = (0..view.len()).collect();
        if is_set(kind) || (kind.is_mapping() && kind != Kind::OrderedDict) {
            let fingerprint = |member: Result<Datum>| self.fingerprint(&member?);
            let fingerprints: Vec<u64> = self.aside(|| view.members().map(fingerprint).collect::<Result<_>>())?;
            indexes.sort_by_key(|&index| fingerprints[index]);
        }
        Ok(indexes)
    }
}
