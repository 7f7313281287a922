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
const NAMED: &str = "bool bytes enumerate filter float int map object reversed str type zip \
    ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BrokenPipeError ConnectionError \
    ConnectionRefusedError ConnectionResetError EOFError Exception ExceptionGroup FileExistsError FileNotFoundError \
    GeneratorExit ImportError IndexError IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError \
    ModuleNotFoundError NameError NotADirectoryError NotImplementedError OSError OverflowError PermissionError \
    RecursionError RuntimeError StopAsyncIteration StopIteration SyntaxError SystemExit TimeoutError TypeError \
    UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError ValueError Warning ZeroDivisionError";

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
    let others = UNNAMED.into_iter().chain([("builtins", NAMED)]);
    let others =
        others.flat_map(|(module, names)| names.split(' ').map(move |name| (Kind::Instance, module, name, &[][..])));
    let all = LAID_OUT.into_iter().chain(others);
    all.map(|(kind, module, name, fields)| (name, new(kind, module, name, fields))).collect()
});

fn new(kind: Kind, module: &str, name: &str, fields: &[&str]) -> Class {
    let fields = fields.iter().map(|&field| field.into()).collect();
    let bases = match name {
        "bool" => vec!["builtins.int".into()],
        _ => name.strip_prefix("odict").map(|part| format!("builtins.dict{part}")).into_iter().collect(),
    };
    Class { name: name.into(), module: module.into(), kind, fields, bases, ..Class::default() }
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
