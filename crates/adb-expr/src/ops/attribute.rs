//! Attributes that are stored: in slots, in dicts, and in the namespaces of classes and modules.

use adb_trace::{Class, Kind, Position};

use crate::class::ClassExt;
use crate::error::raise;
use crate::eval::Function;
use crate::view::View;
use crate::{Datum, Doubt, Error, Heap, Result, foreign, methods};

/// The fields that refer to dicts of attributes, in the order of look-up.
pub(super) const DICTS: [&str; 3] = ["__dict__", "__pydantic_extra__", "__pydantic_private__"];

/// The library classes whose instances compute an attribute when they are found on a class.
const DESCRIPTORS: [&str; 8] = [
    "builtins.property",
    "builtins.classmethod",
    "builtins.staticmethod",
    "builtins.getset_descriptor",
    "enum.property",
    "functools.cached_property",
    "functools.partialmethod",
    "functools._lru_cache_wrapper",
];

const METHOD: &str = "method";

enum Found {
    Value(Datum),
    /// Code that Python would run, and what it is called.
    Code(String),
    Nothing,
}

impl Heap<'_> {
    /// An attribute, if its value is known without running anything.
    pub fn attribute(&self, owner: &Datum, name: &str) -> Result<Option<Datum>> {
        Ok(match self.find_attribute(owner, name)? {
            Found::Value(value) => Some(value),
            Found::Code(_) | Found::Nothing => None,
        })
    }

    /// The attributes that an instance, a dataclass, a model or an exception holds itself.
    pub fn attributes(&self, datum: &Datum) -> Result<Option<Vec<(String, Datum)>>> {
        use Kind::{Dataclass, Exception, Instance, Model};
        let view = self.view(datum)?;
        let view = view.filter(|view| matches!(view.kind(), Instance | Dataclass | Model | Exception));
        view.map(|view| self.own_attributes(&view).collect()).transpose()
    }

    /// Slots, then `__dict__`, then a model's extras, each read only when it is reached.
    pub(crate) fn own_attributes<'a>(&'a self, view: &'a View) -> impl Iterator<Item = Result<(String, Datum)>> {
        let slots = view.class.fields.iter().filter(|name| !is_bookkeeping(name));
        let slots = slots.filter_map(|name| view.field(name).transpose().map(|it| Ok((name.clone(), it?))));
        let dicts = DICTS[..2].iter().filter_map(|name| view.dict(name).transpose());
        slots.chain(dicts.flat_map(move |dict| -> Box<dyn Iterator<Item = _>> {
            match dict {
                Ok(dict) => Box::new((0..dict.len()).map(move |index| self.named(&dict, index))),
                Err(error) => Box::new(std::iter::once(Err(error))),
            }
        }))
    }

    fn named(&self, dict: &View, index: usize) -> Result<(String, Datum)> {
        let name = self.as_text(&dict.member(index)?)?;
        Ok((name.unwrap_or_else(|| "<not a name>".into()), dict.value(index)?))
    }

    /// The values of a dataclass's fields.
    pub(crate) fn declared_values(&self, view: &View) -> Result<Vec<Datum>> {
        let value = |name: &String| match self.held_or_inherited(view, name)? {
            Some(value) => Ok(value),
            None => {
                raise!(Attribute, "'{}' object has no attribute '{name}'", view.class.short_name())
            }
        };
        view.class.declared.iter().map(value).collect()
    }

    /// A field of a dataclass, whose default may be all there is.
    pub(crate) fn held_or_inherited(&self, view: &View, name: &str) -> Result<Option<Datum>> {
        Ok(match self.on_instance(view, name)? {
            Found::Value(value) => Some(value),
            Found::Code(_) | Found::Nothing => None,
        })
    }

    /// `owner.name`, as in Python.
    pub(crate) fn dot(&self, owner: &Datum, name: &str) -> Result<Datum> {
        self.attribute_or(owner, name, || match self.method(owner, name)? {
            Some(method) => Ok(method),
            None => self.dispatch([(owner, "__getattr__")], || self.missing(owner, name)),
        })
    }

    /// `owner.name` where it is not called. On a mapping that is a key, even one that is named like a method.
    pub(crate) fn dot_or_key(&self, owner: &Datum, name: &str) -> Result<Datum> {
        let Some(mapping) = self.mapping(owner)? else { return self.dot(owner, name) };
        self.attribute_or(owner, name, || {
            self.dispatch([(owner, "__getattr__")], || match mapping.get(name)? {
                Some(value) => self.on_container(owner, &["__getitem__"], |_| Ok(value.clone())),
                None if self.method(owner, name)?.is_some() => {
                    let class = self.type_name(owner)?;
                    raise!(Attribute, "'{class}' object has no key '{name}'; for the method, write .{name}()")
                }
                None => self.missing(owner, name),
            })
        })
    }

    /// `owner.name` where it is called.
    pub(crate) fn callee(&self, owner: &Datum, name: &str) -> Result<Datum> {
        self.attribute_or(owner, name, || match self.method(owner, name)? {
            Some(method) => Ok(method),
            None if self.would_show(owner, name)? || foreign::attribute(name).is_some_and(|_| self.is_plain(owner)) => {
                self.dot_or_key(owner, name)
            }
            None => Err(Error::cannot_call(name)),
        })
    }

    /// Whether it is a scalar or a container, and no object of the program's or a library's.
    fn is_plain(&self, datum: &Datum) -> bool {
        self.type_of(datum).is_ok_and(|class| class.is_standard()) && !matches!(datum, Datum::Opaque { .. })
    }

    /// What `hasattr` gives.
    pub(crate) fn has_attribute(&self, owner: &Datum, name: &str) -> Result<bool> {
        let hides = |hook| self.class_of(owner).map(|class| class.is_some_and(|class| class.defines(hook)));
        let (is_there, is_certain) = match self.find_attribute(owner, name)? {
            Found::Value(_) => (true, true),
            // A property may raise `AttributeError`.
            Found::Code(what) => (true, what == METHOD),
            Found::Nothing if self.method(owner, name)?.is_some() => (true, true),
            Found::Nothing => (false, self.would_show(owner, name)? && !hides("__getattr__")?),
        };
        if !is_certain || hides("__getattribute__")? {
            self.note(Doubt::Opaque);
        }
        Ok(is_there)
    }

    /// A stored attribute, or else whatever stands in for one.
    fn attribute_or(&self, owner: &Datum, name: &str, otherwise: impl FnOnce() -> Result<Datum>) -> Result<Datum> {
        const HOOK: &str = "__getattribute__";
        let hook = self.class_of(owner)?.filter(|class| class.defines(HOOK)).map(|_| (owner, HOOK));
        self.dispatch(hook, || match self.find_attribute(owner, name)? {
            Found::Value(value) => Ok(value),
            Found::Code(what) => {
                Err(Error::never_runs(format_args!("'{name}' is a {what}"), "use the attributes that it reads instead"))
            }
            Found::Nothing => otherwise(),
        })
    }

    /// A method that a value or a class has from one of the standard classes.
    fn method(&self, owner: &Datum, name: &str) -> Result<Option<Datum>> {
        let (class, receiver) = match self.as_class(owner)? {
            Some(class) if class.module == "builtins" => (class, None),
            Some(_) => return Ok(None),
            None => (self.type_of(owner)?, Some(owner)),
        };
        let Some(method) = methods::of(class).find(|it| it.name == name).filter(|it| it.is_in(self)) else {
            return Ok(None);
        };
        self.spend_items(3).map(|()| Some(Function::Method(method, receiver.cloned()).into()))
    }

    fn find_attribute(&self, owner: &Datum, name: &str) -> Result<Found> {
        let found = match (owner, self.view(owner)?) {
            (_, Some(view)) => self.on_instance(&view, name)?,
            (&Datum::Class(id, position), _) => match self.inherited(self.trace.class(id)?, position, name)? {
                Some(value) if self.is_instance(&value, "classmethod")? => Found::Code(METHOD.into()),
                Some(value) if self.is_instance(&value, "staticmethod")? => Found::Code(METHOD.into()),
                value => value.map_or(Found::Nothing, Found::Value),
            },
            (&Datum::Opaque { class, position, .. }, _) => {
                let module = Some(self.trace.class(class)?).filter(|it| it.kind == Kind::Module);
                let global = module.map(|it| self.inherited(it, position, name)).transpose()?;
                global.flatten().map_or(Found::Nothing, Found::Value)
            }
            _ => Found::Nothing,
        };
        Ok(match found {
            Found::Nothing => self.natural(owner, name)?.map_or(Found::Nothing, Found::Value),
            found => found,
        })
    }

    fn on_instance(&self, view: &View, name: &str) -> Result<Found> {
        let position = view.position();
        let inherited = || position.map_or(Ok(None), |at| self.inherited(view.class, at, name));
        if let Some(value) = held(view, name)? {
            // A property comes before what the instance holds under the same name.
            if let Some(shadow) = self.aside(inherited)?
                && self.class_of(&shadow)?.is_some_and(is_data_descriptor)
            {
                self.note(Doubt::Opaque);
            }
            return Ok(Found::Value(value));
        }
        let Some(value) = inherited()? else { return Ok(Found::Nothing) };
        Ok(match self.class_of(&value)? {
            Some(class) if class.kind == Kind::Function => Found::Code(METHOD.into()),
            // A slot that was never set.
            Some(class) if class.is("builtins.member_descriptor") => Found::Nothing,
            Some(class) if is_descriptor(class) => Found::Code(class.short_name().into()),
            class => {
                if class.is_some_and(|class| class.kind == Kind::Opaque) {
                    self.note(Doubt::Opaque);
                }
                Found::Value(value)
            }
        })
    }

    pub(super) fn namespaces<'a>(&'a self, class: &'a Class, at: Position) -> impl Iterator<Item = Result<View<'a>>> {
        class.namespaces.iter().filter_map(move |&id| self.view(&Datum::Recorded(id, at)).transpose())
    }

    fn inherited(&self, class: &Class, position: Position, name: &str) -> Result<Option<Datum>> {
        let mut values = self.namespaces(class, position).map(|namespace| namespace?.get(name));
        values.find_map(Result::transpose).transpose()
    }
}

/// What an instance itself has under a name.
fn held(view: &View, name: &str) -> Result<Option<Datum>> {
    let is_raw = name == "__value__" || (view.kind(), name) == (Kind::NdArray, "dtype");
    if !is_raw && let Some(value) = view.field(name)? {
        return Ok(Some(value));
    }
    for dict in DICTS {
        if let Some(value) = view.dict(dict)?.map(|dict| dict.get(name)).transpose()?.flatten() {
            return Ok(Some(value));
        }
    }
    let index = view.class.declared.iter().position(|declared| declared == name);
    let index = index.filter(|&index| view.kind() == Kind::Tuple && index < view.len());
    index.map(|index| view.item(index)).transpose()
}

pub(super) fn is_bookkeeping(field: &str) -> bool {
    field.starts_with("__") && field.ends_with("__")
}

fn is_descriptor(class: &Class) -> bool {
    DESCRIPTORS.iter().any(|descriptor| class.inherits(descriptor)) || class.defines("__get__")
}

fn is_data_descriptor(class: &Class) -> bool {
    class.inherits("builtins.property") || (class.defines("__get__") && class.defines("__set__"))
}
