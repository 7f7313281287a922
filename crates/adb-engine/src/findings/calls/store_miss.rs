//! `store-miss`.

use std::rc::Rc;

use adb_expr::{Datum, Heap};
use adb_trace::{Event, EventKind, Position, SpanId, Value};
use rustc_hash::FxHashMap;

use super::namespace::{LONGEST, Namespace, Slip};
use super::{given, phrases};
use crate::findings::{Rule, Sighting, words};
use crate::scope::field;
use crate::{Result, Session, Severity};

pub const RULE: Rule = Rule {
    kind: "store-miss",
    level: Severity::Hint,
    summary: "An empty store read followed a write under a similar namespace.",
    fix: "Build the namespace in one function that the reader and the writer both call.",
    find,
};

/// How many of the namespaces that share a key are compared with that of a read, newest first.
const CANDIDATES: usize = 16;

/// A store's number and a namespace.
type Address = (i64, Namespace);

/// The latest write under a namespace.
#[derive(Clone)]
struct Write {
    namespace: Datum,
    key: String,
    position: Position,
    /// None if the store had the item when it was first seen.
    span: Option<SpanId>,
    thread: Option<String>,
}

/// What was ever written under a namespace or a prefix.
#[derive(Default)]
struct Shelf {
    /// The items of exactly that namespace, but those that were deleted.
    items: FxHashMap<String, Rc<Write>>,
    /// The latest write there or further down.
    latest: Option<Rc<Write>>,
}

#[derive(Default)]
struct Stores {
    shelves: FxHashMap<Address, Shelf>,
    by_key: FxHashMap<(i64, Vec<String>), Vec<Rc<Namespace>>>,
}

struct Miss {
    read: Event,
    address: Address,
    slip: Slip,
    write: Rc<Write>,
}

fn find(session: &Session) -> Result<Vec<Sighting>> {
    use EventKind::{StoreRead, StoreSnapshot, StoreWrite};
    let (timeline, mut stores, mut misses) = (&session.timeline, Stores::default(), Vec::new());
    if timeline.events(timeline.whole(), |kind| kind == StoreRead).next().is_none() {
        return Ok(Vec::new());
    }
    for event in timeline.events(timeline.whole(), |kind| matches!(kind, StoreSnapshot | StoreWrite | StoreRead)) {
        let (event, heap) = (event?, session.heap());
        let Some(&Value::Int(store)) = event.field("store") else { continue };
        let get = |name| Ok::<_, crate::Error>(field(&heap, &event, name, 0)?.unwrap_or(Datum::None));
        let write = |namespace, key: &Datum, span: Option<SpanId>| {
            let thread = span.map(|span| thread(session, span)).transpose()?.flatten();
            Ok::<_, crate::Error>(Write { namespace, key: heap.str(key)?, position: event.position, span, thread })
        };
        match event.kind {
            StoreSnapshot => {
                for item in heap.items(&get("items")?)?.unwrap_or_default() {
                    timeline.check_interrupt()?;
                    if let Some([namespace, key, _]) = heap.items(&item)?.as_deref() {
                        stores.put(session, store, write(namespace.clone(), key, None)?)?;
                    }
                }
            }
            StoreWrite if event.name == "put" => {
                stores.put(session, store, write(get("namespace")?, &get("key")?, Some(event.span))?)?;
            }
            StoreWrite => {
                let shelf = stores.shelves.get_mut(&(store, namespace(session, &get("namespace")?)?));
                let key = heap.str(&get("key")?)?;
                shelf.map(|shelf| shelf.items.remove(&key));
            }
            _ if event.name != "list_namespaces" && is_empty(&heap, &get("output")?)? => {
                let address = (store, namespace(session, &get("namespace")?)?);
                let key = (event.name == "get").then(|| Ok::<_, crate::Error>(heap.str(&get("key")?)?)).transpose()?;
                let nearest = stores.nearest(&address, key.as_deref(), thread(session, event.span)?.as_deref());
                misses.extend(nearest.map(|(slip, write)| Miss { read: event.clone(), address, slip, write }));
            }
            _ => {}
        }
    }
    // A namespace that the program goes on to fill was merely read before its first write.
    misses.retain(|miss| !(miss.slip.may_be_meant() && stores.has(&miss.address, miss.read.name == "get")));
    misses.iter().map(|miss| sighting(session, miss)).collect()
}

fn thread(session: &Session, span: SpanId) -> Result<Option<String>> {
    let (heap, Some(run)) = (session.heap(), session.timeline.strands.run(span)) else { return Ok(None) };
    Ok(given(session, &heap, run, "thread_id")?.map(|id| heap.str(&id)).transpose()?)
}

fn is_empty(heap: &Heap<'_>, output: &Datum) -> Result<bool> {
    Ok(output.is_none() || heap.items(output)?.is_some_and(|items| items.is_empty()))
}

fn namespace(session: &Session, value: &Datum) -> Result<Namespace> {
    let heap = session.heap();
    let items = heap.items(value)?;
    let mut namespace = Namespace { parts: Vec::new(), is_text: items.is_none() };
    for part in items.unwrap_or_else(|| vec![value.clone()]).iter().take(LONGEST) {
        let text = heap.str(part)?;
        // Each part is in the keys of every prefix.
        session.timeline.trace.spend((size_of::<String>() + text.len()) * LONGEST * LONGEST)?;
        namespace.parts.push(text);
    }
    Ok(namespace)
}

impl Stores {
    fn put(&mut self, session: &Session, store: i64, write: Write) -> Result<()> {
        let (whole, write) = (namespace(session, &write.namespace)?, Rc::new(write));
        for prefix in whole.prefixes() {
            let shelf = self.shelves.entry((store, prefix.clone())).or_default();
            if prefix == whole {
                shelf.items.insert(write.key.clone(), write.clone());
            }
            if shelf.latest.replace(write.clone()).is_none() {
                let prefix = Rc::new(prefix);
                prefix.keys().for_each(|key| self.by_key.entry((store, key)).or_default().push(prefix.clone()));
            }
        }
        Ok(())
    }

    /// Whether a namespace is in use, itself or else as a prefix.
    fn has(&self, address: &Address, itself: bool) -> bool {
        self.shelves.get(address).is_some_and(|shelf| !itself || !shelf.items.is_empty())
    }

    /// The write that an empty `get` of a key, or an empty `search`, most likely meant to find.
    fn nearest(&self, address: &Address, key: Option<&str>, thread: Option<&str>) -> Option<(Slip, Rc<Write>)> {
        let ((store, wanted), is_in_use) = (address, self.has(address, key.is_some()));
        let buckets = wanted.keys().filter_map(|key| self.by_key.get(&(*store, key)));
        let near = buckets.flat_map(|bucket| bucket.iter().rev().take(CANDIDATES)).filter_map(|other| {
            let shelf = self.shelves.get(&(*store, Namespace::clone(other)))?;
            let others_thread = shelf.latest.as_ref()?.thread.as_deref();
            let by_thread = || wanted.has_thread_for_id(thread, other, others_thread).then_some(Slip::Thread);
            let slip = wanted.slip(other).or_else(|| others_thread.and_then(|_| by_thread()))?;
            let write = match key.and_then(|key| shelf.items.get(key)) {
                Some(same_key) => Some(same_key),
                None if is_in_use => None,
                // The prefix of a namespace is no evidence for a part too many: `users/ada` beside `users/bob`.
                None if slip == Slip::Part && (key.is_some() || shelf.items.is_empty()) => None,
                None if key.is_some() && shelf.items.is_empty() => None,
                None => shelf.latest.as_ref(),
            };
            Some((slip, write?.clone()))
        });
        near.min_by_key(|&(slip, _)| slip)
    }
}

fn sighting(session: &Session, Miss { read, slip, write, .. }: &Miss) -> Result<Sighting> {
    let heap = session.heap();
    let quoted = |name| field(&heap, read, name, 0)?.map(|value| words::show(&heap, &value)).transpose();
    let (node, namespace) = (phrases::node(session, read.span)?, quoted("namespace")?.unwrap_or_default());
    let key = quoted("key")?.map(|key| format!(" of {key}")).unwrap_or_default();
    let writer = match write.span {
        Some(span) => format!("at @{} {} had put", write.position, phrases::node(session, span)?),
        None => "the store held".into(),
    };
    let (other, other_key) = (words::show(&heap, &write.namespace)?, words::show_text(&heap, &write.key)?);
    Ok(Sighting {
        position: read.position,
        message: format!(
            "In {node}, a `{}`{key} under {namespace} found nothing, but {writer} {other_key} under {other}: {}.",
            read.name,
            slip.describe()
        ),
        subject: format!("{node} {} {slip:?}", read.name),
        doubt: heap.doubt(),
    })
}
