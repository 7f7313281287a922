use adb_trace::Kind;

use super::Operand;
use crate::class::ClassExt;
use crate::error::raise;
use crate::nearest::did_you_mean;
use crate::types::slice::{Selection, Stride};
use crate::types::{array, numpy, range};
use crate::view::View;
use crate::{Datum, Error, Heap, Result, Text, text};

/// How many characters of a key a `KeyError` shows.
const KEY_PREVIEW: usize = 200;

/// How many keys are searched for one that a missing key could be a misspelling of.
const SUGGESTED_FROM: usize = 1000;

impl Heap<'_> {
    /// `owner[key]`.
    pub(crate) fn subscript(&self, owner: &Datum, key: &Datum) -> Result<Datum> {
        self.on_container(owner, &["__getitem__"], |container| {
            let operand = self.operand(container)?;
            if let Some(bytes) = operand.binary_data()? {
                return self.in_bytes(&bytes, key, operand.kind() == Some(Kind::ByteArray));
            }
            let view = match operand {
                Operand::Str(bytes) => return self.in_str(&bytes, key),
                Operand::Object(view) => view,
                _ => return Err(self.not_a_container(container, "is not subscriptable")?),
            };
            match view.kind() {
                kind if kind.is_mapping() => self.in_mapping(owner, container, &view, key),
                Kind::List => self.in_sequence(&view, key, "list"),
                Kind::Tuple => self.in_sequence(&view, key, "tuple"),
                Kind::Deque if self.as_index(key)?.is_none() => {
                    raise!(Type, "sequence index must be integer, not '{}'", self.type_name(key)?)
                }
                Kind::Deque => self.in_sequence(&view, key, "deque"),
                Kind::Range => range::subscript(&view, key),
                Kind::Array => array::subscript(&view, key),
                Kind::NdArray => numpy::subscript(&view, key),
                _ => Err(self.not_a_container(container, "is not subscriptable")?),
            }
        })
    }

    fn in_sequence(&self, view: &View, key: &Datum, what: &str) -> Result<Datum> {
        match self.select(key, view.len(), what)? {
            Selection::One(index) => view.item(index),

            Selection::Many(stride) => {
                self.spend_items(stride.len())?;
                let items = stride.indexes().map(|index| view.item(index));
                Ok(Datum::builtin(view.kind(), items.collect::<Result<_>>()?))
            }
        }
    }

    fn in_bytes(&self, bytes: &[u8], key: &Datum, mutable: bool) -> Result<Datum> {
        match self.select(key, bytes.len(), "byte")? {
            Selection::One(index) => Ok(Datum::Int(bytes[index].into())),
            Selection::Many(stride) => {
                self.spend(stride.len())?;
                Ok(Datum::binary_data(stride.indexes().map(|at| bytes[at]).collect(), mutable))
            }
        }
    }

    fn in_str(&self, bytes: &[u8], key: &Datum) -> Result<Datum> {
        self.work(bytes.len() / 4)?;
        let length = text::length(bytes);
        let stride @ Stride { start, step, .. } = self.select(key, length, "string")?.stride();
        let (count, step_size) = (stride.len(), step.unsigned_abs().min(length as u128) as usize);
        self.spend(count)?;
        let characters = text::characters(bytes);
        let selected: Vec<u8> = match step {
            _ if count == 0 => Vec::new(),
            _ if length == bytes.len() => stride.indexes().map(|at| bytes[at]).collect(),
            1.. => {
                let rest = characters.skip(start as usize);
                rest.step_by(step_size).take(count).flatten().copied().collect()
            }
            _ => {
                let rest = characters.rev().skip(length - 1 - start as usize);
                rest.step_by(step_size).take(count).flatten().copied().collect()
            }
        };
        Ok(Datum::Str(Text::whole(selected)))
    }

    fn in_mapping(&self, owner: &Datum, container: &Datum, view: &View, key: &Datum) -> Result<Datum> {
        if let Some(index) = self.look_up(container, view, key)? {
            return view.value(index);
        }
        // A `ChainMap`'s own `__missing__` raises as a dict does.
        let custom = self.class_of(owner)?.filter(|class| !class.is("collections.ChainMap"));
        if let Some(class) = custom.filter(|class| class.hides("__missing__")) {
            return Err(class.cannot_run("__missing__"));
        }
        match (view.kind(), view.field("default_factory")?) {
            (Kind::Counter, _) => Ok(Datum::Int(0)),
            (Kind::DefaultDict, Some(factory)) if !factory.is_none() => self.default(&factory, key),
            _ => {
                let suggestion = self.aside(|| self.similar_keys(view, key))?;
                raise!(Key, "{}{suggestion}", self.preview(key, KEY_PREVIEW)?)
            }
        }
    }

    /// What a `defaultdict` would put under a missing key.
    fn default(&self, factory: &Datum, key: &Datum) -> Result<Datum> {
        Ok(match self.as_class(factory)?.map(|class| (class.module.as_str(), class.name.as_str())) {
            Some(("builtins", "int")) => Datum::Int(0),
            Some(("builtins", "float")) => Datum::Float(0.0),
            Some(("builtins", "bool")) => Datum::Bool(false),
            Some(("builtins", "str")) => Datum::str(""),
            Some(("builtins", "list")) => Datum::list(Vec::new()),
            Some(("builtins", "tuple")) => Datum::tuple(Vec::new()),
            Some(("builtins", "dict")) => Datum::dict(Vec::new()),
            Some(("builtins", "set")) => Datum::builtin(Kind::Set, Vec::new()),
            _ => {
                return Err(Error::Unknown(format!(
                    "the defaultdict has no key {}, and adb never runs its default_factory",
                    self.preview(key, KEY_PREVIEW)?
                )));
            }
        })
    }

    fn similar_keys(&self, view: &View, key: &Datum) -> Result<String> {
        let Some(wanted) = self.as_text(key)? else { return Ok(String::new()) };
        let mut keys = Vec::new();
        for key in view.members().take(SUGGESTED_FROM) {
            keys.extend(self.as_text(&key?)?);
        }
        Ok(did_you_mean(&wanted, &keys))
    }
}
