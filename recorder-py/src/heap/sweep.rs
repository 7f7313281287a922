//! Checking the whole heap: before a step when the budget allows, and at the end.

use std::time::Instant;

use adb_trace::{Log, Position};

use super::{Handle, Heap, Slot};
use crate::cpython::Owned;

impl Heap {
    /// Checks every tracked object, just before a step or the end of the file.
    #[inline(never)]
    pub fn sweep(&mut self) {
        self.sweep_until(self.log.position() + 1);
    }

    /// Checks every tracked object, although the program may run on before the next step.
    pub fn sweep_between_steps(&mut self) {
        self.sweep_until(self.log.position());
        self.dirty = true;
    }

    /// Has the next step be exact, whatever the budget.
    pub fn sweep_before_next_step(&mut self) {
        self.must_sweep = true;
    }

    fn sweep_until(&mut self, horizon: Position) {
        self.is_sweeping = true;
        for index in 0..self.shadows.capacity() {
            let Some(shadow) = self.shadows.get(index) else { continue };
            let is_dead = shadow.is_dead();
            // What is released gets its last check then.
            if (!is_dead || self.is_for_another_thread(shadow)) && !self.is_plainly_unchanged(shadow) {
                self.compare(Handle(index as u32));
            }
            if is_dead {
                self.orphans.push((Handle(index as u32), 1));
            }
        }
        self.is_sweeping = false;
        self.release_orphans();
        (self.swept_until, self.log.metadata().verified_until) = (horizon, horizon);
        self.dirty = false;
        if self.classes.has_many_labels() {
            self.forget_labels();
        }
    }

    /// Forgets the functions and modules that nothing tracked refers to, as a program can make them without end.
    #[cold]
    fn forget_labels(&mut self) {
        let slots = self.shadows.iter().flat_map(|(_, shadow)| &shadow.slots);
        let used = slots.filter_map(|slot| if let Slot::Opaque { class, .. } = slot { Some(*class) } else { None });
        let modules = self.classes.keep_labels(&used.collect());
        self.release_later(modules);
    }

    pub fn tracked_count(&self) -> usize {
        self.shadows.len()
    }

    /// Has objects dropped once the recorder is out of the way.
    pub fn release_later(&mut self, objects: impl IntoIterator<Item = Owned>) {
        self.released.extend(objects);
    }

    /// Sweeps if it should. The caller takes the next position before the program runs on.
    ///
    /// Only a step that people stop at is `worth_a_sweep`; the budget is saved for those.
    #[inline(always)]
    pub fn prepare_step(&mut self, worth_a_sweep: bool) {
        let unverified = self.log.position().saturating_sub(self.swept_until);
        if std::mem::take(&mut self.must_sweep) || self.budget.spend_on_caution(self.full_sweep_cost(), unverified) {
            self.sweep();
        } else if self.dirty && worth_a_sweep {
            self.sweep_if_affordable();
        }
        while let Some(handle) = self.just_checked.pop() {
            if let Some(shadow) = self.shadows.get_mut(handle.index()) {
                shadow.certain_until = self.log.position() + 1;
            }
        }
    }

    /// A sweep also passes over the places of released shadows.
    #[inline]
    fn full_sweep_cost(&self) -> usize {
        self.sweep_cost + self.shadows.capacity() / 8
    }

    #[inline(never)]
    fn sweep_if_affordable(&mut self) {
        let cost = self.full_sweep_cost();
        // Only a sweep forgets labels, and memory must not depend on the budget.
        if self.budget.spend(cost) || self.classes.has_many_labels() {
            let began = Instant::now();
            self.sweep();
            self.budget.settle(cost, began.elapsed());
        }
    }

    /// Whether the step that was prepared should wait for an object's finalizer. That may change
    /// anything, so the sweep that found the object is then made again.
    #[inline]
    pub fn yields_to_finalizer(&mut self) -> bool {
        self.must_sweep = self.released.iter().any(|object| object.ty().has_finalizer());
        if self.must_sweep {
            self.budget.owe(self.sweep_cost);
        }
        self.must_sweep
    }

    /// Gives up the objects without a look, and starts afresh in another log.
    pub fn restart(&mut self, log: Log) {
        let mut fresh = Self::new(log, self.classes.blank(), self.budget.clone(), &self.builtins);
        fresh.thread = self.thread;
        fresh.left_to = self.left_to.keys().map(|&thread| (thread, Vec::new())).collect();
        (_, self.released) = std::mem::replace(self, fresh).into_parts();
    }

    /// Gives up the objects without a look.
    pub fn into_parts(mut self) -> (Log, Vec<Owned>) {
        self.released.extend(self.shadows.drain().filter_map(|shadow| shadow.object));
        self.released.extend(self.classes.keep_labels(&Default::default()));
        (self.log, self.released)
    }
}
