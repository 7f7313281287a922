//! What the stores hold at a position, folded from their snapshots and writes.

use std::collections::BTreeMap;

use adb_expr::{Datum, Doubt, Heap};
use adb_trace::{Event, EventKind, Position, Value};

use super::{View, field};
use crate::{Error, Result};

/// One item. A store that copies what it is given has the value as it was when it was written.
pub struct StoredItem {
    pub namespace: Vec<String>,
    pub key: String,
    pub value: Datum,
    pub position: Position,
    pub doubt: Option<Doubt>,
}

/// One store.
#[derive(Default)]
pub struct Store {
    pub items: BTreeMap<(Vec<String>, String), StoredItem>,
    /// Whether all its items are known.
    pub complete: bool,
    /// Whether it holds the program's own objects, so that changing one changes the store.
    pub shares_values: bool,
    pub last_used: Position,
}

impl View<'_> {
    /// Each store that has been seen so far, by its number.
    pub fn stores(&self) -> Result<BTreeMap<i64, Store>> {
        use EventKind::{StoreRead, StoreSnapshot, StoreWrite};
        let heap = Heap::new(&self.timeline.trace);
        let mut stores = BTreeMap::<_, Store>::new();
        let wanted = |kind| matches!(kind, StoreSnapshot | StoreWrite | StoreRead);
        for event in self.timeline.events(0..self.position + 1, wanted) {
            let event = event?;
            let Some(&Value::Int(number)) = event.field("store") else { continue };
            let store = stores.entry(number).or_default();
            store.last_used = event.position;
            match event.kind {
                StoreSnapshot => store.snapshot(&heap, &event, self.position)?,
                StoreWrite => store.write(&heap, &event, self.position)?,
                _ => {}
            }
        }
        if stores.is_empty() {
            let message = "no store has been used up to here; try it after `end`";
            return Err(Error::NotFound(message.into()));
        }
        Ok(stores)
    }

    pub(super) fn store_as_dict(&self, heap: &Heap<'_>) -> Result<Datum> {
        let store = self.stores()?.into_values().max_by_key(|store| store.last_used);
        let store = store.unwrap_or_default();
        if !store.complete {
            heap.note(Doubt::Cut);
        }
        let mut namespaces = BTreeMap::<_, Vec<_>>::new();
        for item in store.items.into_values() {
            item.doubt.into_iter().for_each(|doubt| heap.note(doubt));
            namespaces.entry(item.namespace).or_default().push((Datum::str(&item.key), item.value));
        }
        let entries = namespaces.into_iter().map(|(namespace, items)| {
            let namespace = namespace.iter().map(|part| Datum::str(part)).collect();
            (Datum::tuple(namespace), Datum::dict(items))
        });
        Ok(Datum::dict(entries.collect()))
    }
}

impl Store {
    fn field(&self, heap: &Heap<'_>, event: &Event, name: &str, now: Position) -> Result<Option<Datum>> {
        field(heap, event, name, if self.shares_values { now } else { event.position })
    }

    fn snapshot(&mut self, heap: &Heap<'_>, event: &Event, now: Position) -> Result<()> {
        self.items.clear();
        self.complete = event.field("complete") == Some(&Value::Bool(true));
        self.shares_values = event.field("shares_values") == Some(&Value::Bool(true));
        let Some(items) = self.field(heap, event, "items", now)? else { return Ok(()) };
        for item in heap.items(&items)?.unwrap_or_default() {
            if let Some([namespace, key, value]) = heap.items(&item)?.as_deref() {
                self.put(heap, namespace, key, Some(value.clone()), event.position)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, heap: &Heap<'_>, event: &Event, now: Position) -> Result<()> {
        let get = |name| self.field(heap, event, name, now);
        let (Some(namespace), Some(key)) = (get("namespace")?, get("key")?) else { return Ok(()) };
        let value = get("value")?.filter(|value| !value.is_none());
        self.put(heap, &namespace, &key, value, event.position)
    }

    fn put(
        &mut self,
        heap: &Heap<'_>,
        namespace: &Datum,
        key: &Datum,
        value: Option<Datum>,
        position: Position,
    ) -> Result<()> {
        let parts = heap.items(namespace)?.unwrap_or_default();
        let namespace = parts.iter().map(|part| heap.str(part)).collect::<Result<Vec<_>, _>>()?;
        // A store may tell such a key from its text, under which it is filed here.
        self.complete &= heap.is_instance(key, "str")?;
        let key = heap.str(key)?;
        let (address, doubt) = ((namespace.clone(), key.clone()), heap.take_doubt());
        match value {
            Some(value) => self.items.insert(address, StoredItem { namespace, key, value, position, doubt }),
            None => self.items.remove(&address),
        };
        Ok(())
    }
}
