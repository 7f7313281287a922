//! The views of a dict: `keys()`, `values()` and `items()`.

use std::sync::Arc;

use adb_trace::{Class, Kind};

use super::is_set;
use crate::syntax::{Binary, Order};
use crate::{Datum, Heap, Result};

/// A view of a dict, or the items that an iterator gave.
#[derive(Debug)]
pub struct Listing {
    pub(crate) class: &'static Class,
    pub(crate) part: Part,
    pub(crate) source: Datum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Keys,
    Values,
    Items,
    /// All of a list that stands for an iterator.
    Drained,
}

impl From<Listing> for Datum {
    fn from(listing: Listing) -> Self {
        Self::Listing(Arc::new(listing))
    }
}

/// Whether it is a view that acts as a set.
pub(crate) fn is_set_view(datum: &Datum) -> bool {
    matches!(datum, Datum::Listing(listing) if matches!(listing.part, Part::Keys | Part::Items))
}

impl Heap<'_> {
    pub(super) fn listing_contains(&self, listing: &Arc<Listing>, member: &Datum) -> Result<bool> {
        let Some(dict) = self.view(&listing.source)? else { return Ok(false) };
        match (listing.part, self.view(member)?) {
            (Part::Keys, _) => Ok(self.look_up(&listing.source, &dict, member)?.is_some()),
            (Part::Items, Some(pair)) if pair.kind() == Kind::Tuple && pair.len() == 2 => {
                let index = self.look_up(&listing.source, &dict, &pair.item(0)?)?;
                index.map_or(Ok(false), |index| self.matches(&dict.value(index)?, &pair.item(1)?))
            }
            (Part::Items, _) => Ok(false),
            _ => self.contains(&Datum::list(self.iterate(&Datum::Listing(listing.clone()))?), member),
        }
    }

    /// Whether both act as sets, and one at least is a view.
    pub(super) fn are_set_views(&self, left: &Datum, right: &Datum) -> Result<bool> {
        let is_like_set = |datum| Ok(is_set_view(datum) || is_set(self.type_of(datum)?.kind));
        match (is_set_view(left), is_set_view(right)) {
            (true, _) => is_like_set(right),
            (_, true) => is_like_set(left),
            _ => Ok(false),
        }
    }

    /// `left <= right` and its like, where [`are_set_views`](Self::are_set_views).
    pub(super) fn order_set_views(&self, order: Order, left: &Datum, right: &Datum) -> Result<bool> {
        let (part, whole) = if matches!(order, Order::Less | Order::AtMost) { (left, right) } else { (right, left) };
        Ok(order.holds(Some(self.len(left)?.cmp(&self.len(right)?)))
            && self.sift(self.iterate(part)?, whole, false)?.is_empty())
    }

    /// A set operator between a view and any iterable.
    pub(super) fn combine_set_views(&self, operator: Binary, left: &Datum, right: &Datum) -> Result<Datum> {
        let sift = |these, others, is_shared| self.sift(self.iterate(these)?, others, is_shared);
        // The items of a view need to be hashable only if they reach the result.
        let members = match operator {
            Binary::And if is_set_view(left) => sift(right, left, true)?,
            Binary::And => sift(left, right, true)?,
            Binary::Xor if is_set_view(left) && is_set_view(right) => {
                [sift(left, right, false)?, sift(right, left, false)?].concat()
            }
            _ => {
                let set = |datum| self.set_of(Kind::Set, self.iterate(datum)?);
                return self.binary(operator, &set(left)?, &set(right)?);
            }
        };
        self.set_of(Kind::Set, members)
    }

    /// Those of `items` that are in a container, or those that are not.
    pub(crate) fn sift(&self, items: Vec<Datum>, container: &Datum, is_shared: bool) -> Result<Vec<Datum>> {
        let keep = |item| self.contains(container, &item).map(|is_in| (is_in == is_shared).then_some(item));
        items.into_iter().map(keep).filter_map(Result::transpose).collect()
    }
}
