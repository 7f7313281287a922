//! Containers with more values than a trace holds, which are recorded as cut.

use adb_trace::{Class, Kind};

use super::{Handle, Heap, Slot};
use crate::classes::Layout;
use crate::cpython::Obj;

/// A mapping's entry counts as two. A reader takes twice as many.
const MOST_VALUES: usize = 16 << 20;

#[inline]
pub(super) fn is_oversize(layout: &Layout, object: &Obj) -> bool {
    let count = match layout.kind {
        Kind::Tuple => object.tuple_items().size_hint().1,
        _ => layout.count_values(object),
    };
    count.is_some_and(|count| count > MOST_VALUES)
}

impl Heap {
    #[cold]
    pub(super) fn slot_for_oversize(&mut self, object: &Obj) -> Slot {
        let stand_in = || Class { name: "huge container".into(), module: "adb".into(), cut: true, ..Class::default() };
        let class = *self.oversize_class.get_or_insert_with(|| self.log.add_class(stand_in()));
        Slot::Opaque { address: object.address(), class }
    }

    /// Gives up an object that has outgrown the limit. What refers to it finds it again as oversize.
    #[cold]
    pub(super) fn drop_oversize(&mut self, handle: Handle) {
        let shadow = &self.shadows[handle.index()];
        self.log.doubt_for_good(shadow.id, self.certain_until(shadow));
        self.expire(handle);
        self.dirty = true;
    }
}
