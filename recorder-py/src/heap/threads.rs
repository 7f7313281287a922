//! Leaving an orphan to the thread that let go of it, as some objects can be finalized on no other.

use super::{Handle, Heap, Shadow};

impl Heap {
    /// Another thread is reporting. If the last has no work in hand, any thread may release its orphans.
    pub fn switch_thread(&mut self, next: u64, is_last_at_work: bool) {
        let last = std::mem::replace(&mut self.thread, next);
        if is_last_at_work {
            self.left_to.insert(last, Vec::new());
        }
        self.take_orphans_of(next);
    }

    /// Stops waiting for the threads that have ended unseen.
    pub fn keep_threads(&mut self, is_at_work: impl Fn(u64) -> bool) {
        let ended: Vec<u64> = self.left_to.keys().copied().filter(|&thread| !is_at_work(thread)).collect();
        ended.into_iter().for_each(|thread| self.take_orphans_of(thread));
    }

    fn take_orphans_of(&mut self, thread: u64) {
        for (handle, steps) in self.left_to.remove(&thread).unwrap_or_default() {
            if let Some(shadow) = self.shadows.get_mut(handle.index()) {
                shadow.is_left = false;
                self.orphans.push((handle, steps));
            }
        }
    }

    #[inline]
    pub(super) fn is_for_another_thread(&self, shadow: &Shadow) -> bool {
        shadow.thread != self.thread && self.left_to.contains_key(&shadow.thread)
    }

    /// Sets an orphan aside until its thread reports again.
    #[cold]
    pub(super) fn leave(&mut self, handle: Handle, steps: u8) {
        let shadow = &mut self.shadows[handle.index()];
        if !std::mem::replace(&mut shadow.is_left, true) {
            self.left_to.entry(shadow.thread).or_default().push((handle, steps));
        }
    }

    /// Watches all of this thread's orphans once more, however old, if the budget allows. It is about to end.
    pub fn recall_orphans(&mut self) {
        if self.budget.spend_on_target(self.shadows.capacity() / 8) {
            let dead = self.shadows.iter().filter(|(_, shadow)| shadow.thread == self.thread && shadow.is_dead());
            self.orphans.extend(dead.map(|(index, _)| (Handle(index as u32), 1)));
        }
    }
}
