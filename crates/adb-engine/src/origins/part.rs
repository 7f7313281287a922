//! The part of a value that is being followed, and the way to it.

use adb_expr::{Datum, Heap};

use super::known;
use crate::Result;
use crate::changes::is_identical;

/// How many characters of a key are shown.
const KEY_LENGTH: usize = 40;

/// One step into a value. An attribute and a `str` key stand for each other, as they do in a graph's state.
#[derive(Clone, Debug)]
pub enum Key {
    Item(Datum),
    Attribute(String),
    /// Some item, which only its value can tell.
    Any,
}

impl Key {
    pub fn index(index: usize) -> Self {
        Self::Item(Datum::int(index as i64))
    }

    pub fn text(text: &str) -> Self {
        Self::Item(Datum::str(text))
    }

    pub fn as_index(&self) -> Option<usize> {
        if let Self::Item(Datum::Int(index)) = *self { index.try_into().ok() } else { None }
    }

    pub fn as_name(&self, heap: &Heap<'_>) -> Result<Option<String>> {
        Ok(match self {
            Self::Item(key) => heap.as_text(key)?,
            Self::Attribute(name) => Some(name.clone()),
            Self::Any => None,
        })
    }

    pub fn matches(&self, heap: &Heap<'_>, other: &Self) -> Result<bool> {
        Ok(match (self, other, self.as_name(heap)?) {
            (_, _, Some(name)) => other.as_name(heap)? == Some(name),
            (Self::Item(ours), Self::Item(theirs), _) => is_same(heap, ours, theirs)?,
            _ => false,
        })
    }

    /// What a value has under this key.
    pub fn of(&self, heap: &Heap<'_>, whole: &Datum) -> Result<Option<Datum>> {
        Ok(match (self, self.as_name(heap)?) {
            (_, Some(name)) => match known(heap.get(whole, &name))?.flatten() {
                None => known(heap.attribute(whole, &name))?.flatten(),
                found => found,
            },
            // A character is no part of a text that could have a history of its own.
            (Self::Item(key), _) if !matches!(whole, Datum::Str(_)) => known(heap.item_of(whole, key))?,
            _ => None,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    /// The value that the key is looked up in, if that is known.
    pub holder: Option<Datum>,
    pub key: Key,
}

#[derive(Clone, Debug, Default)]
pub struct Part {
    /// From the outside in.
    pub steps: Vec<Step>,
    /// What is at their end, if that is known.
    pub value: Option<Datum>,
}

impl Part {
    pub fn whole(value: Datum) -> Self {
        Self { steps: Vec::new(), value: Some(value) }
    }

    /// The same part, as seen from a value that has this one's whole under a key.
    pub fn under(mut self, key: Key) -> Self {
        self.steps.insert(0, Step { holder: None, key });
        self
    }

    /// The same part, as seen from so many steps in.
    pub fn after(&self, steps: usize) -> Self {
        Self { steps: self.steps.iter().skip(steps).cloned().collect(), value: self.value.clone() }
    }

    /// Itself; or if it is all of a list or a dict, the last item of that.
    pub fn or_last_item(self, heap: &Heap<'_>) -> Result<Self> {
        let Some(whole) = self.value.as_ref().filter(|_| self.steps.is_empty()) else { return Ok(self) };
        Ok(match children(heap, whole)?.pop() {
            Some((key @ Key::Item(_), last)) => {
                Self { steps: vec![Step { holder: self.value, key }], value: Some(last) }
            }
            _ => self,
        })
    }

    pub fn first_key(&self) -> Option<&Key> {
        self.steps.first().map(|step| &step.key)
    }

    /// The whole, each value on the way, and the part itself.
    pub fn values(&self) -> impl Iterator<Item = Option<&Datum>> {
        self.steps.iter().map(|step| step.holder.as_ref()).chain([self.value.as_ref()])
    }

    pub fn root(&self) -> Option<&Datum> {
        self.values().next().flatten()
    }

    /// What the same keys lead to in another value.
    pub fn in_value(&self, heap: &Heap<'_>, whole: &Datum) -> Result<Option<Self>> {
        let (mut steps, mut holder) = (Vec::new(), whole.clone());
        for Step { key, .. } in &self.steps {
            let Some(inner) = key.of(heap, &holder)? else { return Ok(None) };
            let key = match *key {
                // Counted from the front, an item keeps its index as a list grows.
                Key::Item(Datum::Int(index @ ..0)) if !heap.is_instance(&holder, "dict")? => {
                    Key::Item(Datum::int(index.saturating_add_unsigned(heap.len(&holder)? as u64)))
                }
                _ => key.clone(),
            };
            steps.push(Step { holder: Some(std::mem::replace(&mut holder, inner)), key });
        }
        Ok(Some(Self { steps, value: Some(holder) }))
    }

    /// How Python reaches it from a name.
    pub fn spell(&self, heap: &Heap<'_>, name: &str) -> Result<String> {
        let mut text = String::from(name);
        for Step { holder, key } in &self.steps {
            let is_dict = holder.as_ref().map(|holder| heap.is_instance(holder, "dict")).transpose()?;
            text += &match (key, key.as_name(heap)?, is_dict) {
                (Key::Attribute(name), _, Some(true)) => format!("['{name}']"),
                (Key::Attribute(_), Some(name), _) | (_, Some(name), Some(false)) => format!(".{name}"),
                (Key::Item(key), ..) => format!("[{}]", heap.preview(key, KEY_LENGTH)?),
                _ => "[…]".into(),
            };
        }
        Ok(text)
    }
}

/// The items, entries or attributes of a value.
pub fn children(heap: &Heap<'_>, value: &Datum) -> Result<Vec<(Key, Datum)>> {
    if !matches!(value, Datum::Recorded(..) | Datum::Computed(_)) {
        return Ok(Vec::new());
    }
    Ok(if let Some(items) = known(heap.items(value))?.flatten() {
        (0..).map(Key::index).zip(items).collect()
    } else if let Some(entries) = known(heap.entries(value))?.flatten() {
        entries.into_iter().map(|(key, value)| (Key::Item(key), value)).collect()
    } else {
        let attributes = known(heap.attributes(value))?.flatten().unwrap_or_default();
        attributes.into_iter().map(|(name, value)| (Key::Attribute(name), value)).collect()
    })
}

/// Whether two values are one object, or have the same contents.
pub fn is_same(heap: &Heap<'_>, one: &Datum, other: &Datum) -> Result<bool> {
    Ok(is_identical(one, other) || known(heap.same(one, other))? == Some(true))
}
