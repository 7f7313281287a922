//! The JSON form of each kind of value.

use std::rc::Rc;

use adb_trace::Kind;
use rustc_hash::FxHashSet;

use super::Json;
use crate::class::ClassExt;
use crate::datum::Address;
use crate::ops::{base_scalar, holds_items};
use crate::types::numpy::NdArray;
use crate::view::View;
use crate::{Datum, Doubt, Error, Heap, Result, text};

/// With a record around it, a value stays within the 128 levels that strict parsers take.
const DEPTH_LIMIT: usize = 100;

/// What one value may take, in bytes of text and [`PART`] for each part.
const SIZE_LIMIT: usize = 64 << 20;
const PART: usize = size_of::<Json>();

/// How much of that may go to objects that are already in it. Sharing can double a tree at every level.
const REPEAT_LIMIT: usize = 4 << 20;

impl Heap<'_> {
    /// A value as JSON. Its doubts are in the tree, and not left with the heap.
    pub fn json(&self, datum: &Datum) -> Result<Json> {
        let (open, seen) = Default::default();
        let mut converter = Converter { heap: self, open, seen, size: 0, repeated: 0, is_repeating: false };
        let json = self.budgeted(|| converter.value(datum))?;
        self.trace.spend(converter.size)?;
        Ok(json)
    }
}

struct Converter<'h> {
    heap: &'h Heap<'h>,
    /// The objects around the one at hand.
    open: Vec<Option<Address>>,
    seen: FxHashSet<Address>,
    size: usize,
    repeated: usize,
    is_repeating: bool,
}

impl Converter<'_> {
    fn value(&mut self, datum: &Datum) -> Result<Json> {
        let outer = self.heap.take_doubt();
        self.spend(PART);
        let json = match self.form(datum) {
            Err(error) if !matches!(error, Error::Trace(_)) => self.placeholder(datum, Doubt::Opaque)?,
            json => json?,
        };
        let own = self.heap.take_doubt();
        outer.into_iter().for_each(|doubt| self.heap.note(doubt));
        Ok(json.doubted(own))
    }

    fn spend(&mut self, bytes: usize) {
        self.size += bytes;
        self.repeated += if self.is_repeating { bytes } else { 0 };
    }

    fn room(&self) -> usize {
        let repeats = if self.is_repeating { REPEAT_LIMIT.saturating_sub(self.repeated) } else { usize::MAX };
        SIZE_LIMIT.saturating_sub(self.size).min(repeats)
    }

    fn form(&mut self, datum: &Datum) -> Result<Json> {
        Ok(match datum {
            Datum::None => Json::Null,
            Datum::Bool(value) => Json::Bool(*value),
            Datum::Int(value) => Json::Int(*value),
            Datum::Float(value) => (*value).into(),
            Datum::Str(value) => self.text(&text::to_string(self.heap.read(value))),
            Datum::BigInt(_) | Datum::Bytes(_) => self.text(&self.heap.repr(datum)?),
            Datum::Opaque { class, .. } if self.heap.trace.class(*class)?.cut => self.placeholder(datum, Doubt::Cut)?,
            _ => match self.heap.view(&self.heap.unwrapped(datum)?)? {
                Some(view) => self.enter(datum, &view)?,
                None => self.placeholder(datum, Doubt::Opaque)?,
            },
        })
    }

    fn text(&mut self, text: &str) -> Json {
        let kept = &text[..text.floor_char_boundary(self.room())];
        if kept.len() < text.len() {
            self.heap.note(Doubt::Cut);
        }
        self.spend(kept.len());
        kept.into()
    }

    fn placeholder(&mut self, datum: &Datum, doubt: Doubt) -> Result<Json> {
        let name = self.heap.type_name(datum)?;
        self.heap.note(doubt);
        self.spend(name.len());
        Ok(format!("<{name}>").into())
    }

    fn enter(&mut self, datum: &Datum, view: &View) -> Result<Json> {
        let (address, was_repeating) = (datum.address(), self.is_repeating);
        // Only a recorded object's address is its own for good.
        self.is_repeating |= matches!(address, Some(it @ Address::Recorded(..)) if !self.seen.insert(it));
        let json = if self.room() == 0 || self.open.len() == DEPTH_LIMIT || self.open.contains(&address) {
            self.placeholder(datum, Doubt::Cut)
        } else {
            self.open.push(address);
            let json = self.object(datum, view);
            self.open.pop();
            json
        };
        self.is_repeating = was_repeating;
        json
    }

    fn object(&mut self, datum: &Datum, view: &View) -> Result<Json> {
        let heap = self.heap;
        if let Some(value) = base_scalar(view)? {
            return self.value(&value);
        }
        match view.kind() {
            kind if holds_items(kind) => self.array(view),
            kind if kind.is_mapping() => self.entries(view.entries().map(|entry| {
                let (key, value) = entry?;
                Ok((heap.as_text(&key)?.map_or_else(|| heap.repr(&key), Ok)?, value))
            })),
            Kind::Dataclass | Kind::Model => self.entries(heap.own_attributes(view)),
            // It is as much a record as `Command`, but no dataclass.
            Kind::Instance if view.class.inherits("langgraph.types.Send") => self.entries(heap.own_attributes(view)),
            Kind::Enum if let Some(value) = view.field("value")? => self.value(&value),
            Kind::DateTime => Ok(self.text(&heap.str(datum)?.replacen(' ', "T", 1))),
            Kind::Date | Kind::Time | Kind::TimeDelta | Kind::Decimal | Kind::Uuid | Kind::Path => {
                Ok(self.text(&heap.str(datum)?))
            }
            Kind::ByteArray => self.value(&view.required("__value__")?),
            Kind::NdArray if let array @ NdArray { is_scalar: true, .. } = NdArray::of(view)? => {
                self.value(&array.element(0)?)
            }
            _ => self.placeholder(datum, Doubt::Opaque),
        }
    }

    fn array(&mut self, view: &View) -> Result<Json> {
        let mut items = Vec::new();
        for item in view.items() {
            if self.is_full() {
                break;
            }
            items.push(self.value(&item?)?);
        }
        Ok(Json::Array(items.into()))
    }

    fn entries(&mut self, given: impl Iterator<Item = Result<(String, Datum)>>) -> Result<Json> {
        let (mut entries, mut keys) = (Vec::new(), FxHashSet::default());
        for entry in given {
            if self.is_full() {
                break;
            }
            let (name, value) = entry?;
            // `1` and `"1"` are two keys in Python.
            let mut key = Rc::<str>::from(name);
            while !keys.insert(key.clone()) {
                key = format!("{key} #{}", entries.len()).into();
            }
            self.spend(PART + key.len());
            entries.push((key, self.value(&value)?));
        }
        Ok(Json::Object(entries.into()))
    }

    /// Whether the rest of a container must be left out, which is then noted.
    fn is_full(&self) -> bool {
        let is_full = self.room() == 0;
        if is_full {
            self.heap.note(Doubt::Cut);
        }
        is_full
    }
}
