//! Which objects have been given an [explanation](crate::explanations).

use super::Heap;
use crate::cpython::Obj;

impl Heap {
    pub fn is_explained(&self, object: &Obj) -> bool {
        self.tracked(object).is_some_and(|handle| self.shadows[handle.index()].explanation.is_some())
    }
}
