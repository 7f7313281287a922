//! Look-ups in dicts and sets. A single one reads through the keys; a loop of them gets an index.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::view::View;
use crate::{Datum, Doubt, Heap, Result};

/// A container with fewer members is always read through.
const LEAST_INDEXED: usize = 32;

/// After so many look-ups, an index has paid for itself.
const LOOK_UPS_BEFORE_INDEX: u32 = 8;

/// How many containers are remembered.
const RECENT_LIMIT: usize = 16;

/// A container that was searched lately.
pub(crate) struct Searched {
    container: Datum,
    look_ups: u32,
    index: Rc<OnceCell<Index>>,
}

struct Index {
    /// Each member's fingerprint and place, sorted.
    places: Vec<(u64, usize)>,
    /// Why a key that is not found may be there all the same.
    doubt: Option<Doubt>,
}

impl Heap<'_> {
    /// The place of a key in a dict or a set, of which `view` is the view.
    pub(crate) fn look_up(&self, container: &Datum, view: &View, key: &Datum) -> Result<Option<usize>> {
        self.require_hashable(key)?;
        let Some(index) = (view.len() >= LEAST_INDEXED).then(|| self.index_for(container)).flatten() else {
            return view.find(key);
        };
        let index = match index.get() {
            Some(index) => index,
            None => self.build_index(view).map(|built| index.get_or_init(|| built))?,
        };
        let fingerprint = self.fingerprint(key)?;
        let candidates = index.places.iter().skip(index.places.partition_point(|&(other, _)| other < fingerprint));
        for &(_, place) in candidates.take_while(|&&(other, _)| other == fingerprint) {
            if self.matches(&view.member(place)?, key)? {
                return Ok(Some(place));
            }
        }
        index.doubt.inspect(|&doubt| self.note(doubt));
        Ok(None)
    }

    /// Counts a look-up, and gives the place for the container's index once it deserves one.
    fn index_for(&self, container: &Datum) -> Option<Rc<OnceCell<Index>>> {
        let mut recent = self.searched.borrow_mut();
        let mut searched = match recent.iter().position(|it| it.container.address() == container.address()) {
            Some(place) => recent.remove(place),
            None => Searched { container: container.clone(), look_ups: 0, index: Rc::default() },
        };
        searched.look_ups = searched.look_ups.saturating_add(1);
        let index = (searched.look_ups > LOOK_UPS_BEFORE_INDEX).then(|| searched.index.clone());
        recent.insert(0, searched);
        recent.truncate(RECENT_LIMIT);
        index
    }

    fn build_index(&self, view: &View) -> Result<Index> {
        self.spend_items(view.len())?;
        self.aside(|| {
            self.take_doubt();
            let places = view.members().zip(0..).map(|(member, place)| Ok((self.fingerprint(&member?)?, place)));
            let mut places = places.collect::<Result<Vec<_>>>()?;
            places.sort_unstable();
            Ok(Index { places, doubt: self.doubt() })
        })
    }
}
