//! Comparing objects with their shadows, and logging the differences.

use std::ops::Range;

use adb_trace::Kind;

use super::oversize::is_oversize;
use super::{Handle, Heap, Shadow, Slot};
use crate::classes::Layout;
use crate::cpython::{Obj, Owned};

/// An object up to this cost is checked whenever there is a reason to, whatever the budget.
pub(super) const FREE_COST: usize = 256;

/// What logging a value costs, against comparing it.
const LOGGING_COST: usize = 10;

impl Shadow {
    /// Its slots have just been read from the object. A value that is not held can become another in its place,
    /// as a function does that is renamed, so then the version does not tell.
    #[inline]
    pub(super) fn note_version(&mut self) {
        let version = self.object.as_ref().and_then(|object| object.dict_version());
        self.version = version.filter(|_| self.slots.iter().all(Slot::is_held));
    }
}

impl Heap {
    /// Brings one object's shadow up to date.
    #[inline]
    pub(super) fn check(&mut self, handle: Handle) {
        if !self.is_plainly_unchanged(&self.shadows[handle.index()]) {
            self.compare(handle);
        }
        self.shadows[handle.index()].certain_until = self.log.position();
        self.just_checked.push(handle);
    }

    /// The quick part of a check, which settles most objects: texts, dicts and lists.
    #[inline(always)]
    pub(super) fn is_plainly_unchanged(&self, shadow: &Shadow) -> bool {
        let (Some(object), false) = (&shadow.object, shadow.frozen) else { return true };
        match shadow.version {
            _ if shadow.suspect || self.expired > 0 => false,
            Some(_) => shadow.version == object.dict_version(),
            None if object.is_exact_list() && object.builtin_len() == Some(shadow.slots.len()) => {
                shadow.slots.iter().zip(object.list_items()).all(|(slot, item)| self.matches(slot, Some(item)))
            }
            None => false,
        }
    }

    /// Holds each of an object's values against its shadow, and logs the differences.
    pub(super) fn compare(&mut self, handle: Handle) {
        let shadow = &self.shadows[handle.index()];
        let (Some(object), Some(layout)) = (&shadow.object, &shadow.layout) else { return };
        let same = self.has_same_values(shadow, object, layout);
        if !same && is_oversize(layout, object) {
            return self.drop_oversize(handle);
        }
        if !same || shadow.suspect {
            self.log.doubt(shadow.id, self.certain_until(shadow));
            self.log_differences(handle);
        }
        let shadow = &mut self.shadows[handle.index()];
        shadow.suspect = false;
        shadow.note_version();
    }

    #[inline(always)]
    pub(super) fn has_same_values(&self, shadow: &Shadow, object: &Obj, layout: &Layout) -> bool {
        let (mut slots, mut same) = (shadow.slots.iter(), true);
        layout.each_value(object, shadow.explanation.as_deref(), |value| {
            same = same && slots.next().is_some_and(|slot| self.matches_in(layout, slot, value))
        });
        same && slots.next().is_none()
    }

    #[inline(always)]
    fn matches_in(&self, layout: &Layout, slot: &Slot, value: Option<&Obj>) -> bool {
        if layout.computes_values { self.matches_by_value(slot, value) } else { self.matches(slot, value) }
    }

    /// Checks an object that has probably changed, or if that costs too much, notes that it has.
    pub fn check_or_suspect(&mut self, handle: Handle) {
        let cost = self.shadows[handle.index()].cost();
        if cost <= FREE_COST || self.budget.spend_on_target(cost) {
            self.check(handle);
        } else {
            self.shadows[handle.index()].suspect = true;
            self.dirty = true;
        }
    }

    #[cold]
    fn log_differences(&mut self, handle: Handle) {
        let shadow = &mut self.shadows[handle.index()];
        shadow.keys = Default::default();
        let shadow = &self.shadows[handle.index()];
        let (Some(object), Some(layout)) = (&shadow.object, &shadow.layout) else { return };
        let mut values: Vec<Option<Owned>> = Vec::with_capacity(shadow.slots.len() + 2);
        layout.each_value(object, shadow.explanation.as_deref(), |value| values.push(value.map(Obj::owned)));

        let same = |(slot, value): &(&Slot, &Option<Owned>)| self.matches_in(layout, slot, value.as_deref());
        let mut edits: Vec<(Range<usize>, Range<usize>)> = Vec::new();
        let head = shadow.slots.iter().zip(&values).take_while(same).count();
        let tail = shadow.slots[head..].iter().rev().zip(values[head..].iter().rev()).take_while(same).count();
        let (old, new) = (head..shadow.slots.len() - tail, head..values.len() - tail);
        // Compare the middles place by place, so that changes far apart do not drag along what lies between.
        let common = old.end.min(new.end);
        for index in (head..common).filter(|&index| !same(&(&shadow.slots[index], &values[index]))) {
            extend(&mut edits, index..index + 1, index..index + 1);
        }
        if old.end != new.end {
            extend(&mut edits, common..old.end, common..new.end);
        }
        if values.len() > FREE_COST {
            self.budget.owe(values.len() + LOGGING_COST * edits.iter().map(|(_, new)| new.len()).sum::<usize>());
        }
        for (replaced, replacement) in edits {
            self.splice(handle, replaced, &values[replacement]);
        }
    }

    /// Replaces a range of an object's values, in its shadow and in the trace.
    pub(super) fn splice(&mut self, handle: Handle, replaced: Range<usize>, values: &[Option<Owned>]) {
        let shadow = &self.shadows[handle.index()];
        let (id, in_library, old_cost) = (shadow.id, shadow.in_library, shadow.cost());
        let mut slots = Vec::with_capacity(values.len());
        for (index, value) in (replaced.start..).zip(values) {
            let previous = self.shadows[handle.index()].slots[..replaced.end].get(index).and_then(Slot::handle);
            slots.push(self.slot(value.as_deref(), previous, in_library));
        }
        self.hide_secrets(handle, replaced.start, &mut slots);
        self.note_change(id);
        let out = self.log.splice(id, replaced.clone(), slots.len());
        slots.iter().for_each(|slot| slot.write(&self.shadows, out));

        let shadow = &mut self.shadows[handle.index()];
        let mut removed: Vec<Slot> = shadow.slots.splice(replaced, slots).collect();
        // That is the order in which a list drops its items, and so in which they are finalized.
        if shadow.layout.as_ref().is_some_and(|layout| layout.kind == Kind::List) {
            removed.reverse();
        }
        self.sweep_cost = self.sweep_cost + shadow.cost() - old_cost;
        if self.log.needs_keyframe(id, &mut shadow.debt, values.len().max(removed.len()), shadow.slots.len()) {
            // Its secrets may have been forgotten since they were last written.
            self.hide_again(handle);
            self.write_keyframe(handle);
        }
        removed.into_iter().for_each(|slot| self.let_go(slot));
        self.read_new_objects();
    }

    pub(super) fn write_keyframe(&mut self, handle: Handle) {
        let shadow = &self.shadows[handle.index()];
        let Some(layout) = &shadow.layout else { return };
        let out = self.log.snapshot(shadow.id, layout.id, shadow.slots.len());
        shadow.slots.iter().for_each(|slot| slot.write(&self.shadows, out));
    }

    /// Checks an object and what it reaches, newest items first, until `allowance` is spent.
    pub(super) fn inspect(&mut self, handle: Handle, allowance: &mut usize) {
        /// How many of a large container's last values are followed.
        const NEWEST: usize = 4;
        let shadow = &self.shadows[handle.index()];
        let is_small = shadow.slots.len() <= *allowance;
        *allowance = allowance.saturating_sub(if is_small { shadow.cost() } else { NEWEST });
        if is_small {
            self.check(handle);
        } else if self.has_other_length(handle) {
            self.check_or_suspect(handle);
        }
        let count = self.shadows[handle.index()].slots.len();
        for index in (0..count).rev().take(if is_small { *allowance } else { NEWEST }) {
            let child = self.shadows[handle.index()].slots.get(index).and_then(Slot::handle);
            if let Some(child) = child.filter(|_| *allowance > 0) {
                self.inspect(child, allowance);
            }
        }
    }

    pub(super) fn has_other_length(&self, handle: Handle) -> bool {
        let shadow = &self.shadows[handle.index()];
        let count =
            shadow.layout.as_ref().zip(shadow.object.as_ref()).and_then(|(layout, object)| layout.count_values(object));
        count.is_some_and(|count| count != shadow.slots.len())
    }

    /// Captures a value for the event at the next position. What was tracked already is checked,
    /// since the library may have changed it, as when it stamps a message with an id.
    pub fn capture_for_event(&mut self, value: &Obj) -> Slot {
        let slot = self.capture(Some(value), &Slot::Empty);
        if let Some(handle) = slot.handle() {
            self.inspect(handle, &mut { FREE_COST });
        }
        slot
    }
}

/// Adds an edit, joining it to the one before if they touch.
fn extend(edits: &mut Vec<(Range<usize>, Range<usize>)>, old: Range<usize>, new: Range<usize>) {
    match edits.last_mut() {
        Some((last_old, last_new)) if last_old.end == old.start => (last_old.end, last_new.end) = (old.end, new.end),
        _ => edits.push((old, new)),
    }
}
