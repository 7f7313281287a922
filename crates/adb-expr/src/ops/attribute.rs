//! Attributes that are stored: in slots, in dicts, and in the namespaces of classes and modules.

use adb_trace::{Class, Kind, Position};

use crate::error::raise;
use crate::nearest::did_you_mean;
use crate::view::{ClassExt, View};
use crate::{Datum, Doubt, Error, Heap, Result};

/// The fields that refer to dicts of attributes, in the order of look-up.
const DICTS: [&str; 3] = ["__dict__", "__pydantic_extra__", "__pydantic_private__"];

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

/// How many names are searched for one that a missing name could be a misspelling of.
const SUGGESTED_FROM: usize = 1000;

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

    /// `owner.name`.
    pub(crate) fn dot(&self, owner: &Datum, name: &str) -> Result<Datum> {
        const HOOK: &str = "__getattribute__";
        let hook = self.class_of(owner)?.filter(|class| class.defines(HOOK)).map(|_| (owner, HOOK));
        self.dispatch(hook, || match self.find_attribute(owner, name)? {
            Found::Value(value) => Ok(value),
            Found::Code(what) => Err(Error::Unknown(format!(
                "'{name}' is a {what}, and adb never runs the program's code; \
                 use the attributes that it reads instead"
            ))),
            Found::Nothing => self.dispatch([(owner, "__getattr__")], || match self.get(owner, name)? {
                Some(value) => self.on_container(owner, &["__getitem__"], |_| Ok(value.clone())),
                None => self.missing(owner, name),
            }),
        })
    }

    fn find_attribute(&self, owner: &Datum, name: &str) -> Result<Found> {
        let found = match (owner, self.view(owner)?) {
            (_, Some(view)) => self.on_instance(&view, name)?,
            (&Datum::Class(id, position), _) => match self.inherited(self.trace.class(id)?, position, name)? {
                Some(value) if self.is_instance(&value, "classmethod")? => Found::Code("method".into()),
                Some(value) if self.is_instance(&value, "staticmethod")? => Found::Code("method".into()),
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
            Some(class) if class.kind == Kind::Function => Found::Code("method".into()),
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

    fn namespaces<'a>(&'a self, class: &'a Class, at: Position) -> impl Iterator<Item = Result<View<'a>>> {
        class.namespaces.iter().filter_map(move |&id| self.view(&Datum::Recorded(id, at)).transpose())
    }

    fn inherited(&self, class: &Class, position: Position, name: &str) -> Result<Option<Datum>> {
        let mut values = self.namespaces(class, position).map(|namespace| namespace?.get(name));
        values.find_map(Result::transpose).transpose()
    }

    fn missing(&self, owner: &Datum, name: &str) -> Result<Datum> {
        let suggestion = did_you_mean(name, &self.aside(|| self.attribute_names(owner))?);
        let class = match owner {
            Datum::Class(id, _) => Some(self.trace.class(*id)?),
            _ => self.class_of(owner)?,
        };
        let subject = match (owner, class) {
            (Datum::Class(..), Some(class)) => format!("type object '{}'", class.short_name()),
            (_, Some(class)) if class.kind == Kind::Module => format!("module '{}'", class.name),
            _ => format!("'{}' object", self.type_name(owner)?),
        };
        if class.is_some_and(|class| class.incomplete && class.kind != Kind::Opaque) {
            self.note(Doubt::Opaque);
        }
        let is_all_recorded = class.map_or(owner.is_none(), |it| it.namespaces.len() > it.bases.len());
        let caveat = match is_all_recorded && !name.starts_with("__") {
            true => "",
            false => " in the trace, which does not hold the attributes and methods that libraries define",
        };
        raise!(Attribute, "{subject} has no attribute '{name}'{caveat}{suggestion}")
    }

    fn attribute_names(&self, owner: &Datum) -> Result<Vec<String>> {
        let (mut names, mut dicts) = (Vec::new(), Vec::new());
        let mut place = match *owner {
            Datum::Class(class, position) | Datum::Opaque { class, position, .. } => {
                Some((self.trace.class(class)?, position))
            }
            _ => None,
        };
        if let Some(view) = self.view(owner)? {
            names.extend(view.class.fields.iter().filter(|it| !is_bookkeeping(it)).cloned());
            names.extend(view.class.declared.iter().cloned());
            names.extend(super::natural::names(view.kind()).iter().map(|&name| name.into()));
            dicts.extend(DICTS.iter().filter_map(|name| view.dict(name).transpose()));
            place = view.position().map(|position| (view.class, position));
        }
        dicts.extend(self.mapping(owner).transpose());
        dicts.extend(place.into_iter().flat_map(|(class, at)| self.namespaces(class, at)));
        for dict in dicts {
            for key in dict?.members().take(SUGGESTED_FROM) {
                names.extend(self.as_text(&key?)?);
            }
        }
        Ok(names)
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

fn is_bookkeeping(field: &str) -> bool {
    field.starts_with("__") && field.ends_with("__")
}

fn is_descriptor(class: &Class) -> bool {
    DESCRIPTORS.iter().any(|descriptor| class.inherits(descriptor)) || class.defines("__get__")
}

fn is_data_descriptor(class: &Class) -> bool {
    class.inherits("builtins.property") || (class.defines("__get__") && class.defines("__set__"))
}
