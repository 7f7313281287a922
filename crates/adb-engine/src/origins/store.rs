//! From what was read from a store to the line that put it there.

use adb_expr::Datum;
use adb_trace::{Event, EventKind, Position};

use super::chain::{Draft, Other};
use super::part::{Key, Part, Step, children, is_same};
use super::{Next, Site, Walker, end};
use crate::scope::field;
use crate::{LinkKind, Result, SourceKind};

impl Walker<'_> {
    pub(super) fn store_read(&mut self, position: Position, mut part: Part) -> Result<Next> {
        let Some(read) = self.trace.event(position)? else { return Ok(end(SourceKind::Store, "")) };
        if let Some(next) = self.altered(&part, position)? {
            return Ok(next);
        }
        part = self.settle(part, &field(&self.heap(), &read, "output", 0)?.unwrap_or(Datum::None))?;
        let place = self.trace.step(position)?.and_then(|step| step.place);
        self.chain.push(Draft::new(LinkKind::StoreRead, position, read.span, "", &part).at(place).named(&read.name));

        // A search gives a list of items, and its first is the best.
        let heap = self.session.heap();
        if let Some(all) = part.value.clone().filter(|_| read.name == "search" && part.steps.is_empty()) {
            for (index, (key, item)) in children(&heap, &all)?.into_iter().enumerate() {
                let found = Part { steps: vec![Step { holder: Some(all.clone()), key }], value: Some(item) };
                if index == 0 {
                    part = found;
                    continue;
                }
                let (expression, value) = (found.spell(&heap, "search(…)")?, found.value.clone());
                let other = Other { expression, position: None, value, doubt: heap.doubt(), branch: None };
                self.fork(other, Site::StoreRead(position), found);
            }
        }
        let part = part.after(usize::from(read.name == "search"));
        let of_item = |name| part.root().map_or(Ok(None), |item| Key::text(name).of(&heap, item));
        let (Some(namespace), Some(key), Some(value)) = (of_item("namespace")?, of_item("key")?, of_item("value")?)
        else {
            return Ok(end(SourceKind::Store, "it had nothing to give"));
        };
        let is_in_value =
            part.first_key().map(|key| key.as_name(&heap)).transpose()?.flatten().as_deref() == Some("value");
        let part = if is_in_value { part.after(1) } else { Part::whole(value) };
        self.stored(Some(&read), position, [namespace, key], part)
    }

    /// A part of `$store`, which is `{namespace: {key: value}}`.
    pub(super) fn store_contents(&mut self, position: Position, part: Part) -> Result<Next> {
        let mut part = part.or_last_item(&self.heap())?;
        if let [_] = &part.steps[..]
            && let Some((key, value)) =
                part.value.as_ref().map(|it| children(&self.heap(), it)).transpose()?.and_then(|mut it| it.pop())
        {
            part = part.steps.into_iter().fold(Part::whole(value).under(key), |part, step| part.under(step.key));
        }
        match (part.first_key(), part.after(1).first_key()) {
            (Some(Key::Item(namespace)), Some(Key::Item(key))) => {
                self.stored(None, position, [namespace.clone(), key.clone()], part.after(2))
            }
            _ => Ok(end(SourceKind::Store, "it is empty")),
        }
    }

    /// Follows a part of the value that a store had at an address.
    fn stored(&mut self, read: Option<&Event>, position: Position, address: [Datum; 2], part: Part) -> Result<Next> {
        let heap = self.heap();
        let is_at = |event: &Event, name, wanted: &Datum| -> Result<bool> {
            field(&heap, event, name, 0)?.map_or(Ok(false), |value| is_same(&heap, &value, wanted))
        };
        let [namespace, key] = &address;
        let write = self.timeline.last_event(EventKind::StoreWrite, 0..position + 1, |event| {
            read.is_none_or(|read| read.field("store") == event.field("store"))
                && is_at(event, "key", key).unwrap_or(false)
                && is_at(event, "namespace", namespace).unwrap_or(false)
        })?;
        let address = format!("{} {}", heap.preview(namespace, 80)?, heap.preview(key, 80)?);
        let value = write.as_ref().map(|write| field(&heap, write, "value", 0)).transpose()?.flatten();
        // A store may keep the program's own object.
        if let Some(next) = self.altered(&part, write.as_ref().map_or(0, |write| write.position))? {
            return Ok(next);
        }
        let Some((write, value)) = write.zip(value) else {
            return Ok(end(SourceKind::Store, format!("it held {address} when it was first seen")));
        };
        let part = self.settle(part, &value)?;
        let execution = self.execution_at(write.position)?;
        let link = Draft::new(LinkKind::StoreWrite, write.position, write.span, "", &part).named(&address);
        self.chain.push(link.by(execution.as_ref()));
        match execution {
            Some(execution) => self.handed(&execution, write.position, &["put", "aput"], 2, part),
            None => Ok(Next::Follow(Site::Inside(self.timeline.strands.strand(write.span), write.position), part)),
        }
    }
}
