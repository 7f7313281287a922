//! What the stores hold, as a dict for each namespace.

use std::rc::Rc;

use adb_expr::{Datum, Doubt};
use adb_trace::{EventKind, Position};

use super::tree::{Before, Content, Node};
use crate::scope::View;
use crate::{Result, Session};

/// The stores between two of their events.
pub(super) struct Shelves {
    /// The latest of those events.
    event: Position,
    namespaces: Vec<Shelf>,
    /// The stores whose items are not all known.
    incomplete: Vec<i64>,
}

/// One namespace of one store.
struct Shelf {
    label: String,
    expression: Option<String>,
    items: Vec<(Datum, Datum)>,
    shares_values: bool,
    doubt: Option<Doubt>,
}

impl Shelf {
    fn at(&self, position: Position) -> Datum {
        let now = |value: &Datum| value.identity().filter(|_| self.shares_values).map(|id| Datum::object(id, position));
        Datum::dict(
            self.items.iter().map(|(key, value)| (key.clone(), now(value).unwrap_or_else(|| value.clone()))).collect(),
        )
    }
}

impl Session {
    pub(super) fn store_roots(&self) -> Result<Vec<Node>> {
        let earlier =
            self.previous_view().map(|view| Ok::<_, crate::Error>((self.shelves(view)?, view.position))).transpose()?;
        let now = self.shelves(self.view())?;
        let namespaces = now.namespaces.iter().map(|shelf| {
            let old = |(old, position): &(Rc<Shelves>, Position)| {
                let index = old.namespaces.binary_search_by_key(&&shelf.label, |other| &other.label);
                Before::Was(index.map_or_else(|_| Datum::dict(Vec::new()), |index| old.namespaces[index].at(*position)))
            };
            let node = Node::value(&shelf.label, shelf.expression.clone(), shelf.at(self.cursor.position), shelf.doubt);
            Node { before: earlier.as_ref().map_or(Before::Unknown, old), is_open: true, ..node }
        });
        let gaps = now.incomplete.iter().map(|number| {
            let missing = Content::Missing("it may hold items that are not shown".into());
            Node { doubt: Some(Doubt::Cut), ..Node::new(&format!("store {number}"), missing) }
        });
        Ok(namespaces.chain(gaps).collect())
    }

    /// Those of the last two stops are kept, as most steps pass no event of a store.
    fn shelves(&self, view: View<'_>) -> Result<Rc<Shelves>> {
        let mut event = 0;
        for kind in [EventKind::StoreSnapshot, EventKind::StoreWrite, EventKind::StoreRead] {
            event = self.timeline.last_event(kind, event..view.position + 1, |_| true)?.map_or(event, |it| it.position);
        }
        let mut recent = self.browsed.shelves.borrow_mut();
        let shelves = match recent.iter().position(|shelves| shelves.event == event) {
            Some(index) => recent.remove(index),
            None => self.read_shelves(view, event)?.into(),
        };
        recent.truncate(1);
        recent.insert(0, shelves.clone());
        Ok(shelves)
    }

    fn read_shelves(&self, view: View<'_>, event: Position) -> Result<Shelves> {
        let stores = if event > 0 { view.stores()? } else { <_>::default() };
        let last_used = stores.iter().max_by_key(|(_, store)| store.last_used).map(|(&number, _)| number);
        let mut shelves = Shelves { event, namespaces: Vec::new(), incomplete: Vec::new() };
        for (&number, store) in &stores {
            let owner = if stores.len() > 1 { format!("store {number}: ") } else { String::new() };
            for items in Vec::from_iter(store.items.values()).chunk_by(|a, b| a.namespace == b.namespace) {
                let tuple = Datum::tuple(items[0].namespace.iter().map(|part| Datum::str(part)).collect());
                let tuple = self.heap().repr(&tuple)?;
                shelves.namespaces.push(Shelf {
                    label: format!("{owner}{tuple}"),
                    expression: (Some(number) == last_used).then(|| format!("$store[{tuple}]")),
                    items: items.iter().map(|item| (Datum::str(&item.key), item.value.clone())).collect(),
                    shares_values: store.shares_values,
                    doubt: items.iter().filter_map(|item| item.doubt).min(),
                });
            }
            shelves.incomplete.extend((!store.complete).then_some(number));
        }
        shelves.namespaces.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(shelves)
    }
}
