//! Giving objects an [explanation](crate::explanations).

use super::{Heap, Slot};
use crate::cpython::Obj;

impl Heap {
    /// Fills the field that an object's layout leaves for what only a call can tell.
    pub fn explain(&mut self, object: &Obj, explanation: &Obj) -> Option<()> {
        let slot = self.capture(Some(object), &Slot::Empty);
        let handle = slot.handle()?;
        self.shadows[handle.index()].explanation.get_or_insert_with(|| explanation.owned());
        self.check(handle);
        self.let_go(slot);
        Some(())
    }

    pub fn is_explained(&self, object: &Obj) -> bool {
        self.tracked(object).is_some_and(|handle| self.shadows[handle.index()].explanation.is_some())
    }
}
