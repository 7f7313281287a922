//! Working out what a class is, by looking at it and its bases.

use adb_trace::{Class, ClassId, Kind};

use super::known;
use super::layout::{Depth, Layout, Source};
use crate::code::filter::Filter;
use crate::cpython::callables::Function;
use crate::cpython::{Obj, Owned, Scalar, Type, runtime};

/// The special methods that an expression can reach.
const OPERATORS: &[&str] = &[
    "abs",
    "add",
    "and",
    "bool",
    "contains",
    "eq",
    "floordiv",
    "format",
    "ge",
    "get",
    "getattr",
    "getattribute",
    "getitem",
    "gt",
    "hash",
    "index",
    "invert",
    "iter",
    "le",
    "len",
    "lshift",
    "lt",
    "matmul",
    "missing",
    "mod",
    "mul",
    "ne",
    "neg",
    "or",
    "pos",
    "pow",
    "radd",
    "repr",
    "rlshift",
    "rpow",
    "rrshift",
    "rand",
    "rfloordiv",
    "rmatmul",
    "rmod",
    "rmul",
    "ror",
    "rshift",
    "rsub",
    "rtruediv",
    "rxor",
    "set",
    "str",
    "sub",
    "truediv",
    "xor",
];

/// Slots that hold only a library's bookkeeping.
const IGNORED_SLOTS: &[&str] = &["__dict__", "__weakref__", "__pydantic_fields_set__", "__fields_set__", "is_safe"];

pub struct Description {
    /// Complete but for its `namespaces`.
    pub class: Class,
    /// Complete but for its `id`.
    pub layout: Layout,
    /// The dicts of the user's classes among its bases.
    pub namespaces: Vec<Owned>,
}

struct Base<'a> {
    ty: &'a Type,
    module: String,
    name: String,
    in_python: bool,
}

/// `sample` is any class that was written in Python.
pub fn describe(ty: &Type, sample: &Type, filter: &Filter) -> Description {
    let base = |ty| Base {
        ty,
        module: ty.module_name(),
        name: ty.qualified_name(),
        in_python: ty.is_written_in_python(sample),
    };
    let order: Vec<Base<'_>> = ty.resolution_order().map(base).collect();
    let own = base(ty);
    let (root, bases) = order.split_last().unwrap_or((&own, &[]));
    let is_users = |base: &Base<'_>| base.in_python && is_user_module(&base.module, filter);

    // An enum or a NumPy scalar may list `str`, `int` or `float` first.
    let known = bases.iter().filter_map(|base| Some((known::kind_of(&base.module, &base.name)?, base)));
    let known = known.min_by_key(|(kind, _)| *kind == Kind::Scalar);
    let is_unknown_c = |base: &Base<'_>| !base.in_python && !is_stateless(base);
    let incomplete = match known {
        None => bases.iter().any(is_unknown_c),
        // The built-in exceptions keep their state in members. An extension's may keep it anywhere.
        Some((Kind::Exception, known)) => {
            bases.iter().any(|base| is_unknown_c(base) && base.module != "builtins" && base.ty.is_larger_than(known.ty))
        }
        // Such as a masked array, whose data alone would mislead.
        Some((Kind::NdArray, _)) => own.in_python,
        Some(_) => false,
    };
    let (kind, known_base) = known.unwrap_or_else(|| {
        (if ty.lookup("__dataclass_fields__").is_some() { Kind::Dataclass } else { Kind::Instance }, root)
    });
    let depth = match kind {
        // Such a finalizer sees the object alive again, which would never end if the recorder then held it.
        _ if ty.has_legacy_finalizer() => Depth::Opaque,
        _ if is_users(&own) => Depth::Data,
        Kind::Instance | Kind::Dataclass if incomplete || known::is_machinery(&own.module) => Depth::Opaque,
        Kind::Instance if known.is_none() => Depth::Library,
        _ => Depth::Data,
    };
    let kind = if depth == Depth::Opaque { Kind::Opaque } else { kind };
    let (names, fields) =
        if depth == Depth::Opaque { Vec::new() } else { fields(ty, kind, known_base.ty, bases) }.into_iter().unzip();
    Description {
        class: Class {
            bases: bases.iter().skip(1).map(|base| format!("{}.{}", base.module, base.name)).collect(),
            fields: names,
            declared: declared(ty, kind).unwrap_or_default(),
            namespaces: Vec::new(),
            overrides: if depth == Depth::Opaque { Vec::new() } else { overrides(ty, kind, bases) },
            incomplete,
            cut: false,
            kind,
            name: own.name.clone(),
            module: own.module.clone(),
        },
        layout: Layout {
            class: Class::default(),
            id: ClassId::default(),
            kind,
            depth,
            fields,
            base: known_base.ty.owned(),
            computes_values: matches!(kind, Kind::ByteArray | Kind::Array | Kind::NdArray | Kind::Deque)
                || (kind.is_frozen() && kind != Kind::Enum),
            secret_fields: Vec::new(),
            guarded: bases.iter().find_map(|base| known::guarded_by(&base.module, &base.name)).unwrap_or_default(),
        },
        namespaces: bases.iter().filter(|base| is_users(base)).filter_map(|base| base.ty.namespace()).collect(),
    }
}

/// From 3.12 `Generic` is written in C.
fn is_stateless(base: &Base<'_>) -> bool {
    base.module == "typing" && base.name == "Generic"
}

/// A module that cannot be found was loaded by hand, which libraries rarely do.
fn is_user_module(name: &str, filter: &Filter) -> bool {
    runtime::module_globals(name).is_none_or(|globals| is_user_globals(&globals, filter) || name == "__main__")
}

pub fn is_user_globals(globals: &Obj, filter: &Filter) -> bool {
    let file = globals.as_dict().and_then(|globals| globals.find("__file__")?.to_text());
    file.is_some_and(|file| filter.is_user_file(&file))
}

fn fields(ty: &Type, kind: Kind, known_base: &Type, bases: &[Base<'_>]) -> Vec<(String, Source)> {
    let mut fields: Vec<_> =
        known::fields_of(kind, known_base).into_iter().map(|(name, source)| (name.to_owned(), source)).collect();
    // These fill their slots lazily, or show their items again as members.
    if !matches!(kind, Kind::Path | Kind::Tuple | Kind::Traceback | Kind::NdArray | Kind::TimeZone) {
        for (name, member) in bases.iter().flat_map(|base| ty.members(base.ty)) {
            if !IGNORED_SLOTS.contains(&name.as_str()) && fields.iter().all(|(known, _)| *known != name) {
                fields.push((name, Source::Member(member)));
            }
        }
    }
    if ty.c_name() == known::VALIDATION_ERROR.as_bytes() {
        fields.push(("errors".into(), Source::Explanation));
    }
    if ty.has_dict() {
        // A frozen object is read once, so it must be given its dict now.
        let place = ty.dict_member().filter(|_| !kind.is_frozen());
        fields.push((
            "__dict__".into(),
            place.map_or(Source::Computed(|object, _| object.instance_dict()), Source::Member),
        ));
    }
    fields
}

fn declared(ty: &Type, kind: Kind) -> Option<Vec<String>> {
    match kind {
        Kind::Tuple => {
            ty.lookup("_fields").or_else(|| ty.lookup("__match_args__"))?.tuple_items().map(Obj::to_text).collect()
        }
        Kind::Dataclass => dataclass_fields(ty, "repr"),
        _ => None,
    }
}

/// The names of the fields that have an option, such as `repr`, turned on.
fn dataclass_fields(ty: &Type, option: &str) -> Option<Vec<String>> {
    let has_option = |field: &Obj| {
        let is_real = field.native_attribute("_field_type")?.instance_attribute("name")?.raw_text()?.is("_FIELD");
        Some(is_real && matches!(field.native_attribute(option)?.as_scalar()?, Scalar::Bool(true)))
    };
    let fields = ty.lookup("__dataclass_fields__")?;
    fields
        .as_dict()?
        .entries()
        .filter(|(_, field)| has_option(field) == Some(true))
        .map(|(name, _)| name.to_text())
        .collect()
}

fn overrides(ty: &Type, kind: Kind, bases: &[Base<'_>]) -> Vec<String> {
    let mut found = Vec::new();
    let custom = bases.iter().filter(|base| base.in_python && !known::is_part_of_kind(&base.module, &base.name));
    for namespace in custom.filter_map(|base| base.ty.namespace()) {
        for (name, method) in namespace.as_dict().into_iter().flat_map(|dict| dict.entries()) {
            let Some(name) = name.raw_text().filter(|name| name.starts_with("__")).and_then(|_| name.to_text()) else {
                continue;
            };
            let is_operator = OPERATORS.contains(&name.trim_matches('_')) && method.as_scalar().is_none();
            let is_implied = match (kind, &*name) {
                (Kind::Dataclass, "__eq__") => is_generated(method),
                (Kind::Dataclass, "__repr__") => is_generated_repr(method),
                // An enum's class copies the methods of `enum` and of the type that it mixes in.
                (Kind::Enum, _) => !is_defined_outside_enum(method),
                _ => false,
            };
            if is_operator && !is_implied && !found.contains(&name) {
                found.push(name);
            }
        }
    }
    // The kind implies that exactly the declared fields are compared, and shown.
    let compares_declared = || {
        ty.own_attribute("__eq__").is_some_and(|method| is_generated(&method))
            && dataclass_fields(ty, "compare") == declared(ty, kind)
    };
    let shows_declared = || ty.own_attribute("__repr__").is_some_and(|method| is_generated_repr(&method));
    if kind == Kind::Dataclass {
        for (name, is_implied) in [("__eq__", compares_declared()), ("__repr__", shows_declared())] {
            if !is_implied && !found.iter().any(|other| other == name) {
                found.push(name.into());
            }
        }
    }
    found
}

fn is_generated(method: &Obj) -> bool {
    let Some(Function::Python { code, .. }) = method.as_function() else { return false };
    code.native_attribute("co_filename").is_some_and(|file| file.raw_text().is_some_and(|file| file.is("<string>")))
}

/// It is wrapped in a guard against recursion.
fn is_generated_repr(method: &Obj) -> bool {
    method.instance_attribute("__wrapped__").is_some_and(|inner| is_generated(&inner))
}

fn is_defined_outside_enum(method: &Obj) -> bool {
    let Some(Function::Python { globals, .. }) = method.as_function() else { return false };
    runtime::module_globals("enum").is_none_or(|module| !module.is(globals))
}
