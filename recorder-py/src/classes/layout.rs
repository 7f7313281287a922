//! How to read the values of a class's instances.

use adb_trace::{Class, ClassId, Kind, Secrecy};

use super::known;
use crate::cpython::{Member, Obj, Owned, Sequence, Type};

/// Where one field's value comes from.
pub enum Source {
    Member(Member),
    /// A descriptor of a C type.
    Getter(Owned),
    /// A function of the instance and its known base.
    Computed(fn(&Obj, &Type) -> Option<Owned>),
    /// What was [supplied](crate::explanations::supply) for the instance.
    Explanation,
}

/// How far the recorder looks into a class's instances.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Containers, models and the user's own classes: always.
    Data,
    /// Other classes of libraries: only when the program holds one itself, and not inside another such.
    Library,
    /// Not at all.
    Opaque,
}

pub struct Layout {
    pub id: ClassId,
    /// As the trace has it.
    pub class: Class,
    pub kind: Kind,
    pub depth: Depth,
    pub fields: Vec<Source>,
    /// The nearest base that the recorder knows, or else `object`.
    pub base: Owned,
    /// Whether its values are made on each read, so that they must be compared by value.
    pub computes_values: bool,
    /// The indexes of the values that have a secret's name.
    pub secret_fields: Vec<(usize, Secrecy)>,
    /// The attributes in which an opaque instance keeps secrets.
    pub guarded: &'static [&'static str],
}

impl Layout {
    /// Visits an instance's fields and then its items.
    #[inline]
    pub fn each_value(&self, object: &Obj, explanation: Option<&Obj>, mut visit: impl FnMut(Option<&Obj>)) {
        let Some(base) = self.base.as_type() else { return };
        for field in &self.fields {
            match field {
                Source::Member(member) => visit(object.member(member)),
                Source::Explanation => visit(explanation),
                Source::Getter(getter) => visit(object.get_through(getter).as_deref()),
                Source::Computed(compute) => visit(compute(object, base).as_deref()),
            }
        }
        let mut item = |item: &Obj| visit(Some(item));
        match (self.kind, object.as_dict()) {
            (Kind::List, _) => object.list_items().for_each(item),
            (Kind::Tuple, _) => object.tuple_items().for_each(item),
            (Kind::Set | Kind::FrozenSet, _) => object.set_items().for_each(item),
            (Kind::Deque, _) => {
                self.sequence(object).into_iter().flat_map(Sequence::items).for_each(|owned| item(&owned))
            }
            (Kind::NdArray, _) => {
                let shape = base.getter("shape").and_then(|getter| object.get_through(&getter));
                shape.iter().flat_map(|shape| shape.tuple_items()).for_each(item);
            }
            (Kind::OrderedDict, Some(dict)) => {
                dict.ordered_entries(base).into_iter().flat_map(<[_; 2]>::from).for_each(item)
            }
            (Kind::Namespace, Some(dict)) => {
                dict.entries().filter(|(name, _)| is_public(name)).flat_map(<[_; 2]>::from).for_each(item)
            }
            (kind, Some(dict)) if kind.is_mapping() => {
                for (key, value) in dict.entries() {
                    item(key);
                    item(value);
                }
            }
            _ => {}
        }
    }

    /// Whether an instance can be read without running the program's code. That never changes.
    #[inline]
    pub fn can_read(&self, object: &Obj) -> bool {
        !matches!(self.kind, Kind::TimeZone | Kind::Regex)
            || self.base.as_type().and_then(|base| known::has_quiet_repr(object, base)) == Some(true)
    }

    /// Whether an instance has a reference of its own to each of its values.
    pub fn owns_values(&self) -> bool {
        !matches!(self.kind, Kind::Enum)
    }

    /// A list or a deque, as such.
    pub fn sequence<'a>(&'a self, object: &'a Obj) -> Option<Sequence<'a>> {
        matches!(self.kind, Kind::List | Kind::Deque).then(|| object.as_sequence(self.base.as_type()?))?
    }

    /// How many values a container has now, if that is quick to tell.
    #[inline]
    pub fn count_values(&self, object: &Obj) -> Option<usize> {
        let items = match self.kind {
            Kind::Namespace => return None,
            Kind::Deque => self.sequence(object)?.len(),
            kind if kind.is_mapping() => 2 * object.builtin_len()?,
            _ => object.builtin_len()?,
        };
        Some(self.fields.len() + items)
    }
}

/// Leaves out what Python and its libraries hang on a class, such as whole validation schemas.
fn is_public(name: &Obj) -> bool {
    name.raw_text().is_some_and(|name| !name.starts_with("__") && !name.starts_with("_abc_"))
}
