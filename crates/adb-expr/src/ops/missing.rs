//! What can be said of an attribute that the trace does not have.

use adb_trace::{Class, Kind};

use super::attribute::{DICTS, is_bookkeeping};
use crate::class::ClassExt;
use crate::error::raise;
use crate::nearest::did_you_mean;
use crate::{Datum, Doubt, Heap, Result, foreign, methods};

/// How many names are searched for one that a missing name could be a misspelling of.
const SUGGESTED_FROM: usize = 1000;

/// The library classes that have no public attributes.
const BARE: &str = "builtins.NoneType builtins.ellipsis builtins.bool types.SimpleNamespace typing.Generic abc.ABC \
    builtins.dict_values builtins.odict_keys builtins.odict_values builtins.odict_items";

/// What some of the standard classes have beside the methods that adb knows.
const OF_STANDARD: &str = "from_number mapping max min parents resize resolution take_bytes";

/// What pydantic's models and LangChain's messages get from their classes, beside `model_*` and `lc_*`.
const OF_MODELS: &str = "coerce_args construct content_blocks copy dict from_orm get_lc_namespace \
    init_server_tool_calls init_tool_calls is_lc_serializable json parse_file parse_obj parse_raw pretty_print \
    pretty_repr schema schema_json text to_json to_json_not_implemented update_forward_refs validate";

impl Heap<'_> {
    /// Whether a value would have an attribute of this name in the trace if it had one in the program.
    pub(super) fn would_show(&self, owner: &Datum, name: &str) -> Result<bool> {
        let class = self.holder(owner)?;
        let is_of_models = ["model_", "lc_"].iter().any(|prefix| name.starts_with(prefix))
            || OF_MODELS.split(' ').any(|known| known == name);
        let lacks_it = |path: (&str, &str)| match path {
            _ if name.starts_with('_') => false,
            ("pydantic.main", "BaseModel") | ("langchain_core.load.serializable", "Serializable") => !is_of_models,
            (module, _) if module.starts_with("langchain_core.messages.") => !is_of_models,
            _ if OF_STANDARD.split(' ').any(|known| known == name) => false,
            _ => methods::are_all_known(path) || BARE.split(' ').any(|bare| bare.rsplit_once('.') == Some(path)),
        };
        let unknown = class.lineage().filter(|&path| !lacks_it(path)).count();
        Ok(!name.starts_with("__") && !class.incomplete && unknown <= class.namespaces.len())
    }

    /// The class or the module in which a value's attributes are looked for.
    fn holder<'a>(&'a self, owner: &'a Datum) -> Result<&'a Class> {
        self.as_class(owner)?.or(self.class_of(owner)?).map_or_else(|| self.type_of(owner), Ok)
    }

    pub(super) fn missing(&self, owner: &Datum, name: &str) -> Result<Datum> {
        let class = self.holder(owner)?;
        let subject = match owner {
            Datum::Class(..) | Datum::Type(_) => format!("type object '{}'", class.short_name()),
            _ if class.kind == Kind::Module => format!("module '{}'", class.name),
            _ => format!("'{}' object", self.type_name(owner)?),
        };
        if class.incomplete && class.kind != Kind::Opaque {
            self.note(Doubt::Opaque);
        }
        let what = if self.aside(|| self.mapping(owner))?.is_some() { "attribute or key" } else { "attribute" };
        let caveat = match self.would_show(owner, name)? {
            true => "",
            false => " in the trace, which does not hold the attributes and methods that libraries define",
        };
        raise!(Attribute, "{subject} has no {what} '{name}'{caveat}{}", self.advice(owner, name)?)
    }

    /// What may have been meant, to append to a message.
    pub(super) fn advice(&self, owner: &Datum, name: &str) -> Result<String> {
        Ok(match foreign::attribute(name) {
            Some(python) => format!("; in Python, write {python}"),
            None if ["text", "content_blocks"].contains(&name) && self.is_instance(owner, "BaseMessage")? => {
                "; it is made from `.content`, so use that".into()
            }
            None => did_you_mean(name, &self.aside(|| self.attribute_names(owner))?),
        })
    }

    fn attribute_names(&self, owner: &Datum) -> Result<Vec<String>> {
        let class = self.holder(owner)?;
        let (mut names, mut dicts) = (Vec::new(), Vec::from_iter(self.mapping(owner)?.map(Ok)));
        let mut position = match *owner {
            Datum::Class(_, position) | Datum::Opaque { position, .. } => Some(position),
            _ => None,
        };
        if let Some(view) = self.view(owner)? {
            names.extend(class.fields.iter().filter(|it| !is_bookkeeping(it)).cloned());
            names.extend(class.declared.iter().cloned());
            names.extend(super::natural::names(view.kind()).iter().map(|&name| name.into()));
            dicts.extend(DICTS.iter().filter_map(|name| view.dict(name).transpose()));
            position = view.position();
        }
        names.extend(methods::of(class).map(|method| method.name.into()));
        dicts.extend(position.into_iter().flat_map(|position| self.namespaces(class, position)));
        for dict in dicts {
            for key in dict?.members().take(SUGGESTED_FROM) {
                names.extend(self.as_text(&key?)?);
            }
        }
        Ok(names)
    }
}
