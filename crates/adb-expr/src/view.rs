//! One way to read an object, whether it was recorded or computed.

use std::sync::Arc;

use adb_trace::{Class, Kind, Position, TextKind, Value};

use crate::class::ClassExt;
use crate::datum::{ClassRef, Computed};
use crate::ops::is_set;
use crate::{Datum, Doubt, Error, Heap, Result, Text};

/// An object's class and values. Values are converted one at a time, and reading any of them, or
/// counting them, notes a doubt if the object is uncertain.
#[derive(Clone)]
pub(crate) struct View<'h> {
    pub heap: &'h Heap<'h>,
    pub class: &'h Class,
    pub origin: ClassRef,
    values: Values,
    certain: bool,
}

#[derive(Clone)]
enum Values {
    Recorded(Arc<Vec<Value>>, Position),
    Computed(Arc<Computed>),
}

/// A view that is kept for later, so that a loop does not ask the trace for its object again.
pub(crate) struct Held {
    origin: ClassRef,
    values: Values,
    certain: bool,
}

impl Held {
    pub fn view<'h>(&self, heap: &'h Heap<'h>) -> Result<View<'h>> {
        let Self { origin, ref values, certain } = *self;
        Ok(View { heap, class: heap.class(origin)?, origin, values: values.clone(), certain })
    }
}

impl Heap<'_> {
    /// Opens an object; none for a value that has no recorded parts.
    pub(crate) fn view(&self, datum: &Datum) -> Result<Option<View<'_>>> {
        let (origin, values, certain) = match *datum {
            Datum::Recorded(id, position) => {
                let object = self.object(id, position)?;
                let certain = self.trace.is_certain(id, object.class, position)?;
                let values = Values::Recorded(object.values, position);
                (ClassRef::Recorded(object.class), values, certain)
            }
            Datum::Computed(ref object) => (object.class, Values::Computed(object.clone()), true),
            _ => return Ok(None),
        };
        Ok(Some(View { heap: self, class: self.class(origin)?, origin, values, certain }))
    }
}

impl<'h> View<'h> {
    pub fn kind(&self) -> Kind {
        self.class.kind
    }

    pub fn hold(self) -> Held {
        Held { origin: self.origin, values: self.values, certain: self.certain }
    }

    /// Whether it is a set that was built, whose members Python would have in another order.
    pub fn is_shuffled(&self) -> bool {
        is_set(self.kind()) && self.position().is_none() && self.len() > 1
    }

    /// Where its values are read, if it was recorded.
    pub fn position(&self) -> Option<Position> {
        match self.values {
            Values::Recorded(_, position) => Some(position),
            Values::Computed(_) => None,
        }
    }

    fn values(&self) -> &Values {
        if !self.certain {
            self.heap.note(Doubt::Interval);
        }
        &self.values
    }

    /// One of the fields and items, unless it is unbound or missing.
    fn slot(&self, index: usize) -> Result<Option<Datum>> {
        match self.values() {
            Values::Computed(object) => Ok(object.values.get(index).cloned()),
            Values::Recorded(values, position) => values
                .get(index)
                .filter(|value| !matches!(value, Value::Unbound))
                .map(|value| self.heap.load(value, *position))
                .transpose(),
        }
    }

    /// How many items it has. Each entry of a mapping is two.
    pub fn item_count(&self) -> usize {
        let count = match self.values() {
            Values::Recorded(values, _) => values.len(),
            Values::Computed(object) => object.values.len(),
        };
        count.saturating_sub(self.class.fields.len())
    }

    pub fn item(&self, index: usize) -> Result<Datum> {
        self.slot(self.class.fields.len() + index)?.ok_or_else(|| self.malformed())
    }

    pub fn items(&self) -> impl Iterator<Item = Result<Datum>> {
        (0..self.item_count()).map(|index| self.item(index))
    }

    /// How many items make one member: a mapping's members are its keys.
    fn stride(&self) -> usize {
        if self.kind().is_mapping() { 2 } else { 1 }
    }

    /// What `len` gives for a container.
    pub fn len(&self) -> usize {
        self.item_count() / self.stride()
    }

    pub fn member(&self, index: usize) -> Result<Datum> {
        self.item(index * self.stride())
    }

    /// What iterating over a container gives.
    pub fn members(&self) -> impl Iterator<Item = Result<Datum>> {
        (0..self.len()).map(|index| self.member(index))
    }

    /// The value of a mapping's entry.
    pub fn value(&self, index: usize) -> Result<Datum> {
        self.item(index * 2 + 1)
    }

    pub fn entries(&self) -> impl Iterator<Item = Result<(Datum, Datum)>> {
        (0..self.len()).map(|index| Ok((self.member(index)?, self.value(index)?)))
    }

    /// The items in which two recorded objects of one size may differ, if their keys or members are plainly the same
    /// and in the same order. It spares a large container from being converted and sorted.
    pub fn unsettled_items(&self, other: &Self) -> Option<Vec<usize>> {
        let (Values::Recorded(ours, _), Values::Recorded(theirs, _)) = (self.values(), other.values()) else {
            return None;
        };
        let (ours, theirs) = (ours.get(self.class.fields.len()..)?, theirs.get(other.class.fields.len()..)?);
        let is_keyed = self.kind().is_mapping() || is_set(self.kind());
        let mut unsettled = Vec::new();
        for (index, (one, another)) in ours.iter().zip(theirs).enumerate() {
            match one {
                _ if one != another && is_keyed && index % self.stride() == 0 => return None,
                Value::None | Value::Bool(_) | Value::Int(_) if one == another => {}
                Value::Short(_, bytes) if one == another => self.heap.note_redaction(bytes),
                _ => unsettled.push(index),
            }
        }
        Some(unsettled)
    }

    /// The index of a member that equals `wanted`.
    pub fn find(&self, wanted: &Datum) -> Result<Option<usize>> {
        self.heap.work(8 * self.len())?;
        let is_wanted = |index| self.heap.matches(&self.member(index)?, wanted);
        match wanted {
            Datum::Str(text) if text.cut_from.is_none() => self.find_str(&text.bytes),
            Datum::Int(wanted) => self.scan(is_wanted, |value| match value {
                Value::Int(value) => Some(value == wanted),
                Value::None | Value::Short(..) | Value::Long(_) => Some(false),
                _ => None,
            }),
            _ => self.scan(is_wanted, |_| None),
        }
    }

    fn find_str(&self, wanted: &[u8]) -> Result<Option<usize>> {
        let is_wanted = |index| match self.member(index)? {
            Datum::Str(text) => Ok(self.heap.read(&text) == wanted),
            member => self.heap.equal(&member, &Datum::Str(Text::whole(wanted))),
        };
        self.scan(is_wanted, |value| match value {
            Value::Short(_, text) if self.heap.trace.metadata().is_redacted(text) => None,
            Value::Short(kind, text) => Some(*kind == TextKind::Str && **text == *wanted),
            Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) => Some(false),
            _ => None,
        })
    }

    /// Judges members `at_a_glance` as they were recorded, and converts only those that it cannot
    /// judge, and only if no other is the one.
    fn scan(
        &self,
        is_wanted: impl Fn(usize) -> Result<bool>,
        at_a_glance: impl Fn(&Value) -> Option<bool>,
    ) -> Result<Option<usize>> {
        let recorded = match self.values() {
            Values::Recorded(values, _) => values.get(self.class.fields.len()..).unwrap_or(&[]),
            Values::Computed(_) => &[],
        };
        let verdicts = || recorded.chunks_exact(self.stride()).map(|member| at_a_glance(&member[0]));
        if let Some(index) = verdicts().position(|verdict| verdict == Some(true)) {
            return Ok(Some(index));
        }
        for (index, verdict) in (0..self.len()).zip(verdicts().chain(std::iter::repeat(None))) {
            if verdict.is_none() && is_wanted(index)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// What a mapping has under a `str` key.
    pub fn get(&self, key: &str) -> Result<Option<Datum>> {
        self.find_str(key.as_bytes())?.map(|index| self.value(index)).transpose()
    }

    pub fn field(&self, name: &str) -> Result<Option<Datum>> {
        let index = self.class.fields.iter().position(|field| field == name);
        index.map_or(Ok(None), |index| self.slot(index))
    }

    /// A field that every object of its kind has.
    pub fn required(&self, name: &str) -> Result<Datum> {
        self.field(name)?.ok_or_else(|| self.malformed())
    }

    pub fn int(&self, name: &str) -> Result<i64> {
        match self.required(name)? {
            Datum::Int(value) => Ok(value),
            _ => Err(self.malformed()),
        }
    }

    pub fn text(&self, name: &str) -> Result<Text> {
        match self.required(name)? {
            Datum::Str(text) | Datum::Bytes(text) => Ok(text),
            _ => Err(self.malformed()),
        }
    }

    pub fn string(&self, name: &str) -> Result<String> {
        Ok(crate::text::to_string(self.heap.read(&self.text(name)?)))
    }

    /// The dict that a field such as `__dict__` refers to.
    pub fn dict(&self, name: &str) -> Result<Option<View<'h>>> {
        let Some(dict) = self.field(name)? else { return Ok(None) };
        Ok(self.heap.view(&dict)?.filter(|view| view.kind().is_mapping()))
    }

    /// A new object of the same class, with some other fields and with other items.
    pub fn rebuilt(&self, changes: &[(&str, Datum)], items: Vec<Datum>) -> Result<Datum> {
        if !self.class.is_standard() {
            return Err(self.class.cannot_run("__new__"));
        }
        let mut values = Vec::with_capacity(self.class.fields.len() + items.len());
        for (index, field) in self.class.fields.iter().enumerate() {
            values.push(match changes.iter().find(|(name, _)| name == field) {
                Some((_, value)) => value.clone(),
                None => self.slot(index)?.unwrap_or(Datum::None),
            });
        }
        values.extend(items);
        Ok(Datum::computed(self.origin, values))
    }

    pub fn malformed(&self) -> Error {
        self.heap.trace.damaged(&format!("an object of class {} is malformed", self.class.short_name())).into()
    }
}
