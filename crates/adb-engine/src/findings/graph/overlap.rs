//! What a write has in common with the list that it is for.

use adb_expr::Datum;
use rustc_hash::{FxHashMap, FxHashSet};

use super::case::Case;
use crate::Result;
use crate::conversation::Envelope;

#[derive(PartialEq, Eq)]
pub enum Overlap {
    /// It has all the list's items, of which there are several, and something new.
    Extended,
    /// The list is one value, and the write has that and something new.
    OneValueExtended,
    /// It has all of them and nothing new, or some of the very same objects.
    Reused,
    /// It has several of the list's texts or numbers, of which the list has no two alike.
    Part,
    /// The list is one value however many times, and so is the write.
    OneValue,
}

impl Overlap {
    pub fn of(case: &Case<'_>, items: &[Datum], held: &[Datum]) -> Result<Option<Self>> {
        if items.len() >= held.len() || Self::may_be_part(items) {
            let (new, old) = (tally(case, items)?, tally(case, held)?);
            if old.iter().all(|(item, count)| new.get(item).is_some_and(|other| other >= count)) {
                return Ok(Some(match (old.len() > 1, new.len() > old.len()) {
                    (true, true) => Self::Extended,
                    (true, false) => Self::Reused,
                    (false, true) => Self::OneValueExtended,
                    (false, false) => Self::OneValue,
                }));
            }
            let shared = new.keys().filter(|item| old.contains_key(*item)).count();
            if Self::may_be_part(items) && shared > 1 && old.len() == held.len() {
                return Ok(Some(Self::Part));
            }
        }
        let trace = &case.session.timeline.trace;
        case.spend(size_of_val(held))?;
        let objects: FxHashSet<_> = held.iter().filter_map(Datum::identity).collect();
        for item in items {
            // Tuples and members of enums are shared without being taken from anywhere.
            if let Datum::Recorded(id, position) = *item
                && objects.contains(&id)
                && !trace.class(trace.object(id, position)?.class)?.kind.is_frozen()
            {
                return Ok(Some(Self::Reused));
            }
        }
        Ok(None)
    }

    /// Texts and numbers have no identity to tell where they came from, so only several together are evidence.
    pub fn may_be_part(items: &[Datum]) -> bool {
        items.len() > 1 && items.iter().all(|item| item.identity().is_none())
    }
}

/// How often each item occurs. A message is the same in each of its forms, and under any id.
fn tally(case: &Case<'_>, items: &[Datum]) -> Result<FxHashMap<String, usize>> {
    let mut tally = FxHashMap::default();
    for item in items {
        let message = Envelope::read(&case.heap, item)?;
        let likeness = match message.speaker() {
            Some(speaker) => {
                let calls = Vec::from_iter(message.requests.iter().map(|request| &request.id));
                format!("{speaker:?} {:?} {calls:?} {}", message.tool_call_id, message.text(&case.heap)?)
            }
            None => case.heap.repr(item)?,
        };
        case.spend(likeness.len())?;
        *tally.entry(likeness).or_default() += 1;
    }
    Ok(tally)
}
