//! The classes that an expression can name or build, whether or not the trace has them.

use std::sync::LazyLock;

use adb_trace::{Class, Kind};
use rustc_hash::FxHashMap;

/// Those whose instances an expression builds as the recorder lays them out.
const LAID_OUT: [(Kind, &str, &str, &[&str]); 11] = [
    (Kind::List, "builtins", "list", &[]),
    (Kind::Tuple, "builtins", "tuple", &[]),
    (Kind::Dict, "builtins", "dict", &[]),
    (Kind::Slice, "builtins", "slice", &["start", "stop", "step"]),
    (Kind::Set, "builtins", "set", &[]),
    (Kind::FrozenSet, "builtins", "frozenset", &[]),
    (Kind::Complex, "builtins", "complex", &["real", "imag"]),
    (Kind::Range, "builtins", "range", &["start", "stop", "step"]),
    (Kind::ByteArray, "builtins", "bytearray", &["__value__"]),
    (Kind::TimeDelta, "datetime", "timedelta", &["days", "seconds", "microseconds"]),
    (Kind::NdArray, "numpy", "ndarray", &["dtype", "__value__"]),
];

/// The others that have a name in `builtins`.
const NAMED: &str = "bytes enumerate filter float int map object reversed str type zip BaseException";

/// And those that have a base, under that.
const DERIVED: [(&str, &str); 13] = [
    ("int", "bool"),
    ("BaseException", "BaseExceptionGroup Exception GeneratorExit KeyboardInterrupt SystemExit"),
    ("BaseExceptionGroup", "ExceptionGroup"),
    (
        "Exception",
        "ArithmeticError AssertionError AttributeError EOFError ExceptionGroup ImportError LookupError MemoryError \
         NameError OSError RuntimeError StopAsyncIteration StopIteration SyntaxError TypeError ValueError Warning",
    ),
    ("ArithmeticError", "OverflowError ZeroDivisionError"),
    ("ConnectionError", "BrokenPipeError ConnectionRefusedError ConnectionResetError"),
    ("ImportError", "ModuleNotFoundError"),
    ("LookupError", "IndexError KeyError"),
    ("NameError", "UnboundLocalError"),
    (
        "OSError",
        "ConnectionError FileExistsError FileNotFoundError IsADirectoryError NotADirectoryError PermissionError \
         TimeoutError",
    ),
    ("RuntimeError", "NotImplementedError RecursionError"),
    ("UnicodeError", "UnicodeDecodeError UnicodeEncodeError"),
    ("ValueError", "UnicodeError"),
];

/// Those that only `type` gives, by module.
const UNNAMED: [(&str, &str); 3] = [
    (
        "builtins",
        "NoneType ellipsis function builtin_function_or_method module generator iterator \
         dict_keys dict_values dict_items odict_keys odict_values odict_items",
    ),
    ("collections.abc", "KeysView ValuesView ItemsView"),
    ("numpy", "dtype"),
];

pub(crate) static NUMPY_SCALAR: LazyLock<Class> =
    LazyLock::new(|| new(Kind::NdArray, "numpy", "generic", &["dtype", "__value__"]));

static BY_KIND: LazyLock<[Class; 11]> =
    LazyLock::new(|| LAID_OUT.map(|(kind, module, name, fields)| new(kind, module, name, fields)));

static BY_NAME: LazyLock<FxHashMap<&str, Class>> = LazyLock::new(|| {
    let others = UNNAMED.into_iter().chain([("builtins", NAMED)]).chain(DERIVED.map(|(_, names)| ("builtins", names)));
    let others =
        others.flat_map(|(module, names)| names.split(' ').map(move |name| (Kind::Instance, module, name, &[][..])));
    let all = LAID_OUT.into_iter().chain(others);
    all.map(|(kind, module, name, fields)| (name, new(kind, module, name, fields))).collect()
});

fn new(kind: Kind, module: &str, name: &str, fields: &[&str]) -> Class {
    let fields = fields.iter().map(|&field| field.into()).collect();
    let view = name.strip_prefix("odict").map(|part| format!("dict{part}"));
    let bases = view.iter().map(String::as_str).chain(ancestors(name)).map(|base| format!("builtins.{base}")).collect();
    Class { name: name.into(), module: module.into(), kind, fields, bases, ..Class::default() }
}

/// In the order of resolution, in which a common base comes after all that derive from it.
fn ancestors(name: &str) -> Vec<&'static str> {
    let bases = DERIVED.into_iter().filter(|(_, names)| names.split(' ').any(|it| it == name));
    let all = Vec::from_iter(bases.flat_map(|(base, _)| [base].into_iter().chain(ancestors(base))));
    all.iter().enumerate().filter(|&(index, base)| !all[index + 1..].contains(base)).map(|(_, &base)| base).collect()
}

/// The standard class of a kind, or `object` for a kind that expressions do not build.
pub(crate) fn of_kind(kind: Kind) -> &'static Class {
    BY_KIND.iter().find(|class| class.kind == kind).unwrap_or_else(|| class("object"))
}

/// The class of this name, or `object`.
pub(crate) fn class(name: &str) -> &'static Class {
    BY_NAME.get(name).unwrap_or_else(|| &BY_NAME["object"])
}

/// The class that Python has under a name without an import.
pub(crate) fn named(name: &str) -> Option<&'static Class> {
    let is_unnamed = || UNNAMED.iter().any(|(_, names)| names.split(' ').any(|it| it == name));
    BY_NAME.get(name).filter(|class| class.module == "builtins" && !is_unnamed())
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    BY_NAME.keys().copied()
}
