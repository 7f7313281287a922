//! Noticing for a debugger that one of some objects has changed.

use adb_trace::{ObjectId, Position};
use rustc_hash::FxHashSet;

use super::Heap;

pub(super) struct Tripwire {
    objects: FxHashSet<ObjectId>,
    /// The first position that shows a change.
    tripped_at: Option<Position>,
}

impl Heap {
    pub fn watch_for_changes(&mut self, objects: FxHashSet<ObjectId>) {
        self.tripwire = (!objects.is_empty()).then_some(Tripwire { objects, tripped_at: None });
    }

    pub fn is_watching(&self) -> bool {
        self.tripwire.is_some()
    }

    /// Whether a step has been taken that shows a change.
    pub fn take_watched_change(&mut self) -> bool {
        let position = self.log.position();
        self.tripwire.as_mut().and_then(|wire| wire.tripped_at.take_if(|&mut at| at < position)).is_some()
    }

    #[inline]
    pub(super) fn note_change(&mut self, id: ObjectId) {
        if let Some(wire) = self.tripwire.as_mut().filter(|wire| wire.objects.contains(&id)) {
            wire.tripped_at.get_or_insert(self.log.position());
            self.must_sweep |= !self.is_sweeping;
        }
    }
}
