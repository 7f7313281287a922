//! Length, truth, membership and iteration.

use adb_trace::Kind;
use memchr::memmem;

use super::listing::Part;
use super::table::Table;
use super::{Operand, base_scalar, holds_items, is_set};
use crate::class::ClassExt;
use crate::error::raise;
use crate::types::array::Array;
use crate::types::number::Number;
use crate::types::numpy::{self, NdArray};
use crate::types::{datetime, decimal, range};
use crate::view::View;
use crate::{Datum, Error, Exception, Heap, Result, Text, text};

/// The containers of `collections` that are written in Python around plain ones.
const WRAPPERS: [&str; 3] = ["collections.UserDict", "collections.UserList", CHAIN_MAP];
const CHAIN_MAP: &str = "collections.ChainMap";

impl Heap<'_> {
    /// The items of a list, a tuple, a deque or a set.
    pub fn items(&self, datum: &Datum) -> Result<Option<Vec<Datum>>> {
        let view = self.container(datum)?.filter(|view| holds_items(view.kind()));
        view.map(|view| view.items().collect()).transpose()
    }

    /// The keys and values of a mapping.
    pub fn entries(&self, datum: &Datum) -> Result<Option<Vec<(Datum, Datum)>>> {
        self.mapping(datum)?.map(|view| view.entries().collect()).transpose()
    }

    /// What a mapping has under a key; none if it has nothing there, or is no mapping.
    pub fn get(&self, datum: &Datum, key: &str) -> Result<Option<Datum>> {
        self.mapping(datum)?.map_or(Ok(None), |view| view.get(key))
    }

    /// The text of a `str`, with any surrogates escaped.
    pub fn as_text(&self, datum: &Datum) -> Result<Option<String>> {
        Ok(match self.operand(datum)? {
            Operand::Str(bytes) => Some(text::to_string(&bytes)),
            _ => None,
        })
    }

    /// The value of an `int` that fits.
    pub fn as_int(&self, datum: &Datum) -> Option<i64> {
        match datum {
            Datum::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub(crate) fn mapping(&self, datum: &Datum) -> Result<Option<View<'_>>> {
        Ok(self.container(datum)?.filter(|view| view.kind().is_mapping()))
    }

    fn container(&self, datum: &Datum) -> Result<Option<View<'_>>> {
        match self.view(datum)? {
            Some(view) => self.wrapped(&view)?.map_or(Ok(Some(view)), |inner| self.view(&inner)),
            None => Ok(None),
        }
    }

    /// A container itself, or the plain one that it stands for.
    pub(crate) fn unwrapped(&self, datum: &Datum) -> Result<Datum> {
        Ok(self.view(datum)?.map(|view| self.wrapped(&view)).transpose()?.flatten().unwrap_or_else(|| datum.clone()))
    }

    /// The plain container that a `UserDict`, a `UserList` or a `ChainMap` stands for.
    fn wrapped(&self, view: &View) -> Result<Option<Datum>> {
        if view.kind() != Kind::Instance || !WRAPPERS.iter().any(|it| view.class.inherits(it)) {
            return Ok(None);
        }
        let Some(attributes) = view.dict("__dict__")? else { return Ok(None) };
        let is_plain = |datum: &Datum| -> Result<bool> {
            let class = self.class_of(datum)?;
            Ok(class.is_some_and(|it| it.is("builtins.dict") || it.is("builtins.list")))
        };
        if !view.class.inherits(CHAIN_MAP) {
            let Some(data) = attributes.get("data")? else { return Ok(None) };
            return Ok(is_plain(&data)?.then_some(data));
        }
        let maps = attributes.get("maps")?.unwrap_or(Datum::None);
        let Some(maps) = self.view(&maps)? else { return Ok(None) };
        let mut merged = Table::new(self);
        for index in (0..maps.item_count()).rev() {
            let map = maps.item(index)?;
            if !is_plain(&map)? {
                return Ok(None);
            }
            merged.update(&map)?;
        }
        Ok(Some(merged.into_dict()))
    }

    /// Does to a container what Python would do with one of `methods`.
    pub(super) fn on_container<T>(
        &self,
        datum: &Datum,
        methods: &[&str],
        structural: impl Fn(&Datum) -> Result<T>,
    ) -> Result<T> {
        let mut inner = None;
        if let Some(view) = self.view(datum)? {
            inner = self.wrapped(&view)?.or(base_scalar(&view)?);
            if let Some(inner) = &inner
                && WRAPPERS.iter().any(|wrapper| view.class.is(wrapper))
            {
                return structural(inner);
            }
        }
        let methods = methods.iter().map(|&method| (datum, method));
        self.dispatch(methods, || structural(inner.as_ref().unwrap_or(datum)))
    }

    /// What `len` gives.
    pub fn len(&self, datum: &Datum) -> Result<usize> {
        self.on_container(datum, &["__len__"], |datum| match self.size(datum)? {
            Some(size) => Ok(size),
            None => Err(self.not_a_container(datum, "has no len()")?),
        })
    }

    fn size(&self, datum: &Datum) -> Result<Option<usize>> {
        let whole = |text: &Text| {
            text.cut_from.map(|length| length.get() as usize).or_else(|| {
                self.note_redaction(&text.bytes);
                None
            })
        };
        let byte_count = |text: &Text| whole(text).unwrap_or(text.bytes.len());
        Ok(Some(match (datum, self.view(datum)?) {
            (Datum::Listing(listing), _) => return self.size(&listing.source),
            (Datum::Str(it), _) => {
                self.work(it.bytes.len() / 4)?;
                whole(it).unwrap_or_else(|| text::length(&it.bytes))
            }
            (Datum::Bytes(it), _) => byte_count(it),
            (_, None) => return Ok(None),
            (_, Some(view)) => match view.kind() {
                kind if holds_items(kind) || kind.is_mapping() => view.len(),
                Kind::ByteArray => byte_count(&view.text("__value__")?),
                Kind::Range => range::numbers(&view)?.len(),
                Kind::Array => Array::of(&view)?.len(),
                Kind::NdArray => NdArray::of(&view)?.len()?,
                _ => return Ok(None),
            },
        }))
    }

    /// What `bool` gives.
    #[inline]
    pub fn truth(&self, datum: &Datum) -> Result<bool> {
        match datum {
            Datum::Bool(value) => Ok(*value),
            _ => self.on_container(datum, &["__bool__", "__len__"], |it| self.is_nonempty(it)),
        }
    }

    fn is_nonempty(&self, datum: &Datum) -> Result<bool> {
        if let Datum::Str(text) | Datum::Bytes(text) = datum {
            return Ok(!text.bytes.is_empty());
        }
        Ok(match self.operand(datum)? {
            Operand::Number(number) => !number.is_zero(),
            Operand::Object(view) => match view.kind() {
                Kind::NdArray => numpy::truth(&view)?,
                Kind::TimeDelta => datetime::micros(&view)? != 0,
                Kind::Decimal => !decimal::is_zero(&view)?,
                Kind::Enum if view.class.inherits("enum.Flag") => !matches!(view.required("value")?, Datum::Int(0)),
                _ => self.size(datum)? != Some(0),
            },
            _ if matches!(datum, Datum::Listing(it) if it.part != Part::Drained) => self.size(datum)? != Some(0),
            _ => !datum.is_none(),
        })
    }

    /// `member in container`.
    pub(crate) fn contains(&self, container: &Datum, member: &Datum) -> Result<bool> {
        if self.is_flag(container)? {
            return Err(Error::not_computed("an operation on flags"));
        } else if let Datum::Listing(listing) = container {
            return self.listing_contains(listing, member);
        }
        self.on_container(container, &["__contains__"], |container| {
            let haystack = self.operand(container)?;
            if let Some(bytes) = haystack.binary_data()? {
                return self.bytes_contain(&bytes, member);
            }
            match (haystack, self.operand(member)?) {
                (Operand::Str(text), Operand::Str(part)) => self.has_part(&text, &part),
                (Operand::Str(_), _) => {
                    raise!(Type, "'in <string>' requires string as left operand, not {}", self.type_name(member)?)
                }
                (Operand::Object(view), Operand::Number(Number::Int(number))) if view.kind() == Kind::Range => {
                    Ok(range::contains(range::numbers(&view)?, number.into()))
                }
                (Operand::Object(view), wanted) if is_set(view.kind()) || view.kind().is_mapping() => {
                    // A set is looked for in a set as if it were frozen.
                    match is_set(view.kind()) && wanted.kind() == Some(Kind::Set) {
                        true => Ok(view.find(member)?.is_some()),
                        false => Ok(self.look_up(container, &view, member)?.is_some()),
                    }
                }
                (Operand::Object(view), _) if holds_items(view.kind()) => Ok(view.find(member)?.is_some()),
                _ => {
                    let items = Datum::list(self.iterate(container)?);
                    self.contains(&items, member)
                }
            }
        })
    }

    fn has_part(&self, text: &[u8], part: &[u8]) -> Result<bool> {
        self.work(text.len() / 4).map(|()| memmem::find(text, part).is_some())
    }

    fn bytes_contain(&self, bytes: &[u8], member: &Datum) -> Result<bool> {
        if self.class_of(member)?.is_some_and(|class| matches!(class.kind, Kind::Array | Kind::NdArray)) {
            return Err(Error::not_computed("a search for an array's memory"));
        }
        match (self.operand(member)?.binary_data()?, self.as_index(member)?) {
            (Some(part), _) => self.has_part(bytes, &part),
            (_, Some(byte @ 0..256)) => self.has_part(bytes, &[byte as u8]),
            (_, Some(_)) => raise!(Value, "byte must be in range(0, 256)"),
            _ => raise!(Type, "a bytes-like object is required, not '{}'", self.type_name(member)?),
        }
    }

    /// The error for a value that is no container, unless a metaclass or the like makes it one.
    pub(super) fn not_a_container(&self, datum: &Datum, complaint: &str) -> Result<Error> {
        let name = self.type_name(datum)?;
        Ok(match self.is_flag(datum)? || matches!(datum, Datum::Class(..) | Datum::Type(_) | Datum::DType(_)) {
            true => Error::not_computed(format_args!("this operation on a '{name}' object")),
            false => Exception::Type.saying(format!("'{name}' object {complaint}")),
        })
    }
}
