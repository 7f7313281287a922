//! The library classes that the recorder knows by name, so that it need not import them.

use adb_trace::Kind;

use super::layout::Source;
use crate::cpython::{Obj, Owned, Type, buffers};

/// A NumPy array up to this size is recorded with its contents.
const SMALL_ARRAY_BYTES: usize = 64 << 10;

pub const VALIDATION_ERROR: &str = "pydantic_core._pydantic_core.ValidationError";

/// Modules whose objects are plumbing or hold credentials. They reach most of the process, and change all the time.
const MACHINERY: &[&str] = &[
    "_pytest",
    "_frozen_importlib",
    "_frozen_importlib_external",
    "_io",
    "_pyio",
    "_weakrefset",
    "adb",
    "anthropic",
    "anyio",
    "asyncio",
    "concurrent",
    "contextlib",
    "functools",
    "httpx._client",
    "httpx2._client",
    "importlib",
    "langchain_core.callbacks",
    "langchain_core.tracers",
    "langgraph._internal",
    "langgraph.channels",
    "langgraph.checkpoint.memory",
    "langgraph.checkpoint.postgres",
    "langgraph.checkpoint.serde",
    "langgraph.checkpoint.sqlite",
    "langgraph.graph.state",
    "langgraph.pregel",
    "langgraph.store.memory",
    "langsmith",
    "logging",
    "multiprocessing",
    "openai",
    "os",
    "pydantic._internal",
    "pydantic.fields",
    "pydantic.types",
    "pydantic.v1.types",
    "selectors",
    "socket",
    "socketserver",
    "ssl",
    "subprocess",
    "tempfile",
    "threading",
    "typing",
    "typing_extensions",
    "weakref",
];

pub fn is_machinery(module: &str) -> bool {
    MACHINERY.iter().any(|name| module.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
}

/// The attributes in which instances of a class that is machinery keep secrets.
pub fn guarded_by(module: &str, name: &str) -> Option<&'static [&'static str]> {
    match (module, name) {
        ("pydantic.types", "_SecretBase" | "_SecretField") | ("pydantic.v1.types", "SecretField") => {
            Some(&["_secret_value"])
        }
        ("openai._base_client" | "anthropic._base_client", "BaseClient") => Some(&["api_key", "auth_token"]),
        _ => None,
    }
}

/// The kind of every class that has this one as its nearest known base.
pub fn kind_of(module: &str, name: &str) -> Option<Kind> {
    Some(match (module, name) {
        ("builtins", "list") => Kind::List,
        ("builtins", "tuple") => Kind::Tuple,
        ("builtins", "set") => Kind::Set,
        ("builtins", "frozenset") => Kind::FrozenSet,
        ("builtins", "dict") => Kind::Dict,
        ("builtins", "int" | "float" | "str" | "bytes") => Kind::Scalar,
        ("builtins", "complex") => Kind::Complex,
        ("builtins", "range") => Kind::Range,
        ("builtins", "slice") => Kind::Slice,
        ("builtins", "bytearray") => Kind::ByteArray,
        ("builtins", "cell") => Kind::Cell,
        ("builtins", "traceback") => Kind::Traceback,
        ("builtins", "BaseException") => Kind::Exception,
        ("types", "SimpleNamespace") => Kind::Instance,
        ("collections", "deque") => Kind::Deque,
        ("collections", "OrderedDict") => Kind::OrderedDict,
        ("collections", "defaultdict") => Kind::DefaultDict,
        ("collections", "Counter") => Kind::Counter,
        ("enum", "Enum") => Kind::Enum,
        ("datetime", "datetime") => Kind::DateTime,
        ("datetime", "date") => Kind::Date,
        ("datetime", "time") => Kind::Time,
        ("datetime", "timedelta") => Kind::TimeDelta,
        ("datetime", "timezone") | ("zoneinfo", "ZoneInfo") => Kind::TimeZone,
        ("re", "Pattern" | "Match") => Kind::Regex,
        ("decimal", "Decimal") => Kind::Decimal,
        ("uuid", "UUID") => Kind::Uuid,
        ("pathlib" | "pathlib._local", "PurePath") => Kind::Path,
        ("array", "array") => Kind::Array,
        ("numpy", "ndarray" | "generic") => Kind::NdArray,
        ("pydantic.main" | "pydantic.v1.main", "BaseModel") => Kind::Model,
        _ => return None,
    })
}

/// Whether a class of this module is one whose special methods its kind accounts for.
pub fn is_part_of_kind(module: &str, name: &str) -> bool {
    kind_of(module, name).is_some() || matches!(module, "enum" | "pathlib" | "pathlib._local" | "pathlib._abc")
}

/// The fields that a kind has, read through its known `base`.
pub fn fields_of(kind: Kind, base: &Type) -> Vec<(&'static str, Source)> {
    const DATE: &[&str] = &["year", "month", "day"];
    const TIME: &[&str] = &["hour", "minute", "second", "microsecond", "tzinfo", "fold"];
    let getters = |names: &[&'static str]| -> Vec<_> {
        let getter = |name| base.resolution_order().find_map(|ty| ty.getter(name));
        names.iter().filter_map(|&name| Some((name, Source::Getter(getter(name)?)))).collect()
    };
    let value = |compute| vec![("__value__", Source::Computed(compute))];
    let mut fields = match kind {
        Kind::Deque => getters(&["maxlen"]),
        Kind::Exception => getters(&["args", "__cause__", "__context__", "__traceback__"]),
        Kind::Traceback => getters(&["tb_lineno", "tb_next"]),
        Kind::Complex => getters(&["real", "imag"]),
        Kind::Date => getters(DATE),
        Kind::Time => getters(TIME),
        Kind::DateTime => getters(&[DATE, TIME].concat()),
        Kind::TimeDelta => getters(&["days", "seconds", "microseconds"]),
        Kind::Array => getters(&["typecode", "itemsize"]),
        _ => Vec::new(),
    };
    fields.extend(match kind {
        Kind::Cell => vec![("cell_contents", Source::Computed(|cell, _| cell.cell_contents()))],
        Kind::Enum => vec![
            ("name", Source::Computed(|member, _| member.instance_attribute("_name_"))),
            ("value", Source::Computed(|member, _| member.instance_attribute("_value_"))),
        ],
        Kind::Traceback => vec![
            ("file", Source::Computed(|entry, _| entry.traceback_code()?.native_attribute("co_filename"))),
            ("function", Source::Computed(|entry, _| entry.traceback_code()?.native_attribute("co_name"))),
        ],
        Kind::NdArray => vec![("dtype", Source::Computed(element_type)), ("__value__", Source::Computed(small_array))],
        Kind::Scalar => value(|scalar, _| scalar.base_scalar()),
        Kind::TimeZone | Kind::Regex => value(|zone, base| base.native_text(zone, true)),
        Kind::Decimal => value(|number, base| base.native_text(number, false)),
        Kind::Path => value(|path, _| path_text(path)),
        Kind::ByteArray | Kind::Array => value(|array, base| buffers::contents(array, base, usize::MAX)),
        _ => Vec::new(),
    });
    fields
}

/// Whether the repr of a pattern, a match or a time zone runs only built-in code. It shows their parts.
pub fn has_quiet_repr(object: &Obj, base: &Type) -> Option<bool> {
    let is_builtin = |part: &Obj| !part.ty().is_dynamic() && !part.is_builtin_container();
    Some(match ["pattern", "string", "key"].into_iter().find_map(|name| base.getter(name)) {
        Some(getter) => is_builtin(&*object.get_through(&getter)?),
        None => object.call_native(&*base.own_attribute("__getinitargs__")?)?.tuple_items().all(is_builtin),
    })
}

/// `str` of a dtype runs Python code; its `str` attribute does not.
fn element_type(array: &Obj, base: &Type) -> Option<Owned> {
    array.get_through(&*base.getter("dtype")?)?.native_attribute("str")
}

fn small_array(array: &Obj, base: &Type) -> Option<Owned> {
    let is_plain = element_type(array, base)?.to_text()?.contains(['b', 'i', 'u', 'f', 'c', 'S', 'U', 'M', 'm']);
    // Each of NumPy's scalar types has a buffer of its own, and their common base has none.
    let exporter = array.ty().resolution_order().find(|ty| !ty.is_dynamic() && ty.extends(base)).unwrap_or(base);
    is_plain.then(|| buffers::contents(array, exporter, SMALL_ARRAY_BYTES))?
}

/// What `str` gives for a POSIX path, which `pathlib` computes in Python and only on demand.
fn path_text(path: &Obj) -> Option<Owned> {
    if let Some(cached) = path.native_attribute("_str") {
        return Some(cached);
    }
    let pieces = path.native_attribute(if cfg!(Py_3_12) { "_raw_paths" } else { "_parts" })?;
    let (mut root, mut parts) = (0, Vec::new());
    for piece in pieces.list_items() {
        let piece = piece.raw_text()?.encode();
        match piece.iter().take_while(|&&byte| byte == b'/').count() {
            0 => {}
            // POSIX keeps exactly two leading slashes.
            slashes => (root, parts) = (if slashes == 2 { 2 } else { 1 }, Vec::new()),
        }
        parts.extend(piece.split(|&byte| byte == b'/').filter(|part| !matches!(part, [] | [b'.'])).map(<[u8]>::to_vec));
    }
    let text = [vec![b'/'; root], parts.join(&b'/')].concat();
    Owned::text(if text.is_empty() { b"." } else { &text })
}
