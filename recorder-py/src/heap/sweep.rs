//! Checking the whole heap: before a step when the budget allows, and at the end.

use super::{Handle, Heap};
use crate::cpython::Owned;

impl Heap {
    /// Checks every tracked object, just before a step.
    fn sweep(&mut self) {
        let horizon = self.log.position() + 1;
        for index in 0..self.shadows.capacity() {
            let Some(shadow) = self.shadows.get(index) else { continue };
            if shadow.is_dead() {
                self.orphans.push((Handle(index as u32), 1));
            } else {
                self.check_until(Handle(index as u32), horizon);
            }
        }
        self.release_orphans();
        self.log.metadata().verified_until = horizon;
        self.dirty = false;
    }

    /// Sweeps if it should. The caller takes the next position before the program runs on.
    ///
    /// Only a step that people stop at is `worth_a_sweep`; the budget is saved for those.
    #[inline]
    pub fn prepare_step(&mut self, worth_a_sweep: bool) {
        let unverified = self.log.position().saturating_sub(self.log.metadata().verified_until);
        // A sweep also passes over the places of released shadows.
        let (budget, cost) = (&mut self.budget, self.sweep_cost + self.shadows.capacity() / 8);
        if std::mem::take(&mut self.must_sweep)
            || budget.spend_on_caution(cost, unverified)
            || (self.dirty && worth_a_sweep && budget.spend(cost))
        {
            self.sweep();
        }
        let horizon = self.log.position() + 1;
        while let Some(handle) = self.just_checked.pop() {
            if let Some(shadow) = self.shadows.get_mut(handle.index()) {
                shadow.certain_until = horizon;
            }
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

    /// Gives up the objects without a look.
    pub fn abandon(self) -> Vec<Owned> {
        self.into_parts().1
    }

    /// Checks everything for the last time, and gives up the objects.
    pub fn close(mut self) -> (adb_trace::Log, Vec<Owned>) {
        self.sweep();
        self.into_parts()
    }

    fn into_parts(mut self) -> (adb_trace::Log, Vec<Owned>) {
        self.released.extend(self.shadows.drain().filter_map(|shadow| shadow.object));
        (self.log, self.released)
    }
}
