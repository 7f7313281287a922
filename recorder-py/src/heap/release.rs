//! Giving objects up as soon as only the recorder holds them, so that finalizers run on time.

use adb_trace::Kind;

use super::{Handle, Heap, Shadow, Slot};
use crate::cpython::Owned;

/// For how many steps an object that nothing tracked refers to is watched closely. After that, sweeps find it.
const ORPHAN_STEPS: u8 = 4;

/// An exception keeps whole frames alive, and lives for as long as its handler runs.
const EXCEPTION_STEPS: u8 = 128;

/// So many of the latest orphans are watched for as long as it takes, if the program would notice their death.
const AGELESS: usize = 16;

impl Shadow {
    fn dies_noticeably(&self) -> bool {
        self.object.as_ref().is_some_and(|object| object.is_exception() || object.ty().has_finalizer())
    }

    /// Whether nothing but the recorder refers to it, once the doomed references are gone.
    #[inline]
    pub(super) fn is_dead(&self) -> bool {
        self.holders == 0
            && self.object.as_ref().is_none_or(|object| object.reference_count() <= 1 + self.doomed as usize)
    }
}

impl Heap {
    /// Gives back a slot that is no longer in use.
    #[inline(always)]
    pub fn let_go(&mut self, slot: Slot) {
        match slot {
            Slot::Tracked { handle, .. } => self.let_go_of(handle),
            // It may have been all that kept tracked objects alive, and its finalizer may change others.
            Slot::Opaque { .. } => self.dirty = true,
            Slot::Scalar(scalar) | Slot::Hidden { text: scalar, .. } => drop(scalar),
            Slot::Empty | Slot::Class { .. } => {}
        }
    }

    pub(super) fn let_go_of(&mut self, handle: Handle) {
        let shadow = &mut self.shadows[handle.index()];
        shadow.holders -= 1;
        if shadow.thread != self.thread && !self.is_sweeping {
            (shadow.thread, shadow.is_left) = (self.thread, false);
        }
        if shadow.holders == 0 {
            let is_exception = shadow.object.as_ref().is_some_and(|object| object.is_exception());
            self.orphans.push((handle, if is_exception { EXCEPTION_STEPS } else { ORPHAN_STEPS }));
        }
    }

    /// Releases the orphans that have died. The others are a step older.
    #[inline]
    pub fn release_orphans(&mut self) {
        if !self.orphans.is_empty() {
            self.release(Vec::new(), 1);
        }
    }

    /// Releases the orphans that have died, between two steps.
    #[inline]
    pub fn release_dead(&mut self) {
        if !self.orphans.is_empty() {
            self.release(Vec::new(), 0);
        }
    }

    /// Gives back the variables of a frame that is returning, each with whether its reference is about to go.
    ///
    /// What only those references hold is released now, so it dies with the frame as it would unrecorded.
    #[inline]
    pub fn let_go_on_return(&mut self, variables: impl Iterator<Item = (Slot, bool)>) {
        let mut doomed = Vec::new();
        for (slot, is_doomed) in variables {
            if let Some(handle) = slot.handle().filter(|_| is_doomed) {
                self.shadows[handle.index()].doomed += 1;
                doomed.push(handle);
            }
            self.let_go(slot);
        }
        if !doomed.is_empty() {
            self.release(doomed, 1);
        }
    }

    fn release(&mut self, mut doomed: Vec<Handle>, ageing: u8) {
        // Releasing one orphan appends its children, so this cannot be an iterator.
        let (mut next, mut kept, mut may_finalize) = (0, 0, false);
        let first = self.released.len();
        while let Some(&(handle, steps)) = self.orphans.get(next) {
            next += 1;
            match self.shadows.get(handle.index()) {
                Some(shadow) if self.is_for_another_thread(shadow) => self.leave(handle, steps),
                Some(shadow) if shadow.is_dead() => may_finalize |= self.evict(handle, &mut doomed),
                Some(shadow) if shadow.holders == 0 && steps > ageing => {
                    let is_ageless = self.orphans.len() - next < AGELESS && shadow.dies_noticeably();
                    self.orphans[kept] = (handle, if is_ageless { steps } else { steps - ageing });
                    kept += 1;
                }
                _ => {}
            }
        }
        self.orphans.truncate(kept);
        if may_finalize {
            // With the others given up first, each outermost object takes its parts along in CPython's own order.
            self.released[first..].sort_by_key(|object| object.reference_count() == 1);
        } else {
            self.released.truncate(first);
        }
        for handle in doomed {
            if let Some(shadow) = self.shadows.get_mut(handle.index()) {
                shadow.doomed = 0;
            }
        }
    }

    /// Moves an object to `released`, and returns whether dropping it may run the program's code.
    fn evict(&mut self, handle: Handle, doomed: &mut Vec<Handle>) -> bool {
        // This is the last chance to learn of a change that was not seen.
        self.check(handle);
        if self.shadows[handle.index()].holders > 0 {
            return false;
        }
        let Some(object) = self.take_object(handle) else {
            self.expired -= 1;
            self.remove(handle);
            return false;
        };
        let shadow = &self.shadows[handle.index()];
        let kind = shadow.layout.as_ref().map(|layout| layout.kind);
        // Sets are left out because they can have weak references, with callbacks.
        let is_plain = match kind {
            None | Some(Kind::Cell) => true,
            Some(kind) => matches!(kind, Kind::List | Kind::Tuple | Kind::Dict) && object.is_builtin_container(),
        };
        let may_finalize = !is_plain || shadow.slots.iter().any(|slot| matches!(slot, Slot::Opaque { .. }));
        // A traceback keeps frames, and so their variables, where no shadow sees them.
        self.dirty |= kind == Some(Kind::Traceback);
        // It is dropped later, so it still has its references to its children.
        if shadow.layout.as_ref().is_some_and(|layout| layout.owns_values()) {
            let start = doomed.len();
            doomed.extend(shadow.slots.iter().filter_map(Slot::handle));
            doomed[start..].iter().for_each(|child| self.shadows[child.index()].doomed += 1);
        }
        self.remove(handle);
        self.released.push(object);
        may_finalize
    }

    fn remove(&mut self, handle: Handle) {
        let shadow = self.shadows.remove(handle.index());
        self.sweep_cost -= shadow.cost();
        shadow.slots.into_iter().for_each(|slot| self.let_go(slot));
    }

    fn take_object(&mut self, handle: Handle) -> Option<Owned> {
        let object = self.shadows[handle.index()].object.take()?;
        self.by_address.remove(&object.address());
        Some(object)
    }

    /// Gives up an object that shadows still refer to. They no longer match it, so each replaces it
    /// when it is next checked.
    pub(super) fn expire(&mut self, handle: Handle) {
        let Some(object) = self.take_object(handle) else { return };
        self.released.push(object);
        self.expired += 1;
        self.orphans.push((handle, 1));
        let shadow = &mut self.shadows[handle.index()];
        self.sweep_cost -= shadow.cost() - Shadow::BASE_COST;
        shadow.keys = Default::default();
        std::mem::take(&mut shadow.slots).into_iter().for_each(|slot| self.let_go(slot));
    }

    /// Stops tracking a live object, for an operation that fails if the object has a reference too many.
    pub fn disown(&mut self, handle: Handle) {
        self.check(handle);
        self.log.doubt_for_good(self.id(handle), self.log.position());
        self.expire(handle);
        self.dirty = true;
    }
}
