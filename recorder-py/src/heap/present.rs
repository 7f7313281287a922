//! The shadows as an expression reads them: what the trace will have at the next position.

use std::cell::{Cell, RefCell};

use adb_expr::Store;
use adb_trace::{Class, ClassId, Error, Kind, Metadata, Object, ObjectId, Position, Result, Text, Value};
use rustc_hash::FxHashMap;

use super::{Handle, Heap, Shadow, Slot};

/// A longer text is left to the debugger, as the trace may have it cut.
const LONGEST_TEXT: usize = 1 << 20;

/// It fails for whatever it does not know, or finds out of date.
pub struct Present<'h> {
    heap: &'h Heap,
    /// The objects whose ids have been given out.
    handles: RefCell<FxHashMap<ObjectId, Handle>>,
    classes: RefCell<FxHashMap<ClassId, &'h Class>>,
    stale: Cell<Option<Handle>>,
}

impl<'h> Present<'h> {
    pub fn of(heap: &'h Heap) -> Self {
        Self { heap, handles: RefCell::default(), classes: RefCell::default(), stale: Cell::default() }
    }

    /// An object that was read, and differs from its shadow.
    pub fn stale(&self) -> Option<Handle> {
        self.stale.get()
    }

    pub fn value(&self, slot: &Slot) -> Value {
        self.handles.borrow_mut().extend(slot.handle().map(|handle| (self.heap.id(handle), handle)));
        self.heap.value(slot)
    }

    /// The value of a variable that closures share. Without the fast layout its slot has that, and not the cell.
    pub fn content_of_cell(&self, slot: &Slot) -> Result<Value> {
        let is_cell = slot.handle().and_then(|handle| self.heap.layout(handle)).is_some_and(|it| it.kind == Kind::Cell);
        match self.value(slot) {
            Value::Object(id) if is_cell => Ok(self.object(id, 0)?.values.first().cloned().unwrap_or(Value::Unbound)),
            value => Ok(value),
        }
    }

    fn shadow(&self, id: ObjectId) -> Result<(Handle, &'h Shadow)> {
        let known = self.handles.borrow().get(&id).copied();
        let handle = known.or_else(|| self.heap.find(id)).ok_or_else(unknown)?;
        Ok((handle, &self.heap.shadows[handle.index()]))
    }
}

impl Store for Present<'_> {
    fn object(&self, id: ObjectId, _: Position) -> Result<Object> {
        let (handle, shadow) = self.shadow(id)?;
        let (object, layout) = shadow.object.as_ref().zip(shadow.layout.as_ref()).ok_or_else(unknown)?;
        if !(self.heap.is_plainly_unchanged(shadow) || self.heap.has_same_values(shadow, object, layout)) {
            self.stale.set(Some(handle));
            return Err(unknown());
        }
        self.classes.borrow_mut().insert(layout.id, &layout.class);
        Ok(Object { class: layout.id, values: Vec::from_iter(shadow.slots.iter().map(|it| self.value(it))).into() })
    }

    fn is_certain(&self, _: ObjectId, _: ClassId, _: Position) -> Result<bool> {
        Ok(true)
    }

    fn text(&self, id: ObjectId) -> Result<Text> {
        let text = self.shadow(id)?.1.object.as_ref().and_then(|object| object.raw_text());
        let text = text.filter(|text| text.len() <= LONGEST_TEXT).ok_or_else(unknown)?;
        Ok(Text { kind: text.kind, bytes: text.encode().as_ref().into(), cut_from: None })
    }

    fn class(&self, id: ClassId) -> Result<&Class> {
        let known = self.classes.borrow().get(&id).copied();
        known.or_else(|| self.heap.classes.described(id)).ok_or_else(unknown)
    }

    fn metadata(&self) -> &Metadata {
        self.heap.log.described()
    }

    fn spend(&self, _: usize) -> Result<()> {
        Ok(())
    }

    fn damaged(&self, _: &str) -> Error {
        unknown()
    }
}

/// Nobody is shown it.
fn unknown() -> Error {
    Error::Changed { path: <_>::default() }
}
