use serde::{Deserialize, Serialize};

use super::ObjectId;

/// A Python class, and the layout of its instances' values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Class {
    /// Its `__qualname__`.
    pub name: String,
    /// Its `__module__`.
    pub module: String,
    /// What its instances are.
    pub kind: Kind,
    /// The rest of its method resolution order as `module.qualname`, without `object`.
    pub bases: Vec<String>,
    /// The names of an instance's leading values: those of its [`Kind`], its slots, and `__dict__`,
    /// which refers to an ordinary dict.
    pub fields: Vec<String>,
    /// The fields that the class's own `repr` shows, for a named tuple or a dataclass.
    pub declared: Vec<String>,
    /// The attributes of the user's classes in its resolution order, or a user module's globals.
    pub namespaces: Vec<ObjectId>,
    /// The special methods, such as `__getitem__` or `__eq__`, that Python code defines for it and
    /// that its [`Kind`] does not account for. A reader cannot know their results.
    pub overrides: Vec<String>,
    /// Whether instances also have state inside a C base class, which was not recorded.
    pub incomplete: bool,
    /// Whether it stands for containers that are past the size limit.
    pub cut: bool,
}

impl Class {
    /// Its `__name__`.
    pub fn short_name(&self) -> &str {
        match self.kind {
            Kind::Module => &self.name,
            _ => self.name.rsplit('.').next().unwrap_or(&self.name),
        }
    }
}

/// The families of objects. Subclasses have the kind of their base.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A `list`.
    List,
    /// A `tuple`; a named one has `declared` names for its items.
    Tuple,
    /// A `set`, with its items in iteration order.
    Set,
    /// A `frozenset`, with its items in iteration order.
    FrozenSet,
    /// A `deque`, with the field `maxlen`.
    Deque,
    /// A `dict`.
    Dict,
    /// An `OrderedDict`.
    OrderedDict,
    /// A `defaultdict`, with the field `default_factory`.
    DefaultDict,
    /// A `Counter`.
    Counter,
    /// The attributes of a class, laid out as a dict, without the names that begin with `__`.
    Namespace,
    /// An object that is its slots and its `__dict__`.
    Instance,
    /// An instance of a dataclass.
    Dataclass,
    /// A pydantic model; extra and private attributes are dicts in the fields `__pydantic_extra__`
    /// and `__pydantic_private__`.
    Model,
    /// An exception, with the fields `args`, `__cause__`, `__context__` and `__traceback__`.
    /// pydantic's `ValidationError` also has `errors`: what that method returned, if it was asked.
    Exception,
    /// One entry of a traceback, with the fields `file`, `function`, `tb_lineno` and `tb_next`.
    Traceback,
    /// A member of an enum, with the fields `name` and `value`.
    Enum,
    /// An instance of a subclass of `int`, `float`, `str` or `bytes`, with the field `__value__`.
    Scalar,
    /// A `complex`, with the fields `real` and `imag`.
    Complex,
    /// A `range`, with the fields `start`, `stop` and `step`.
    Range,
    /// A `slice`, with the fields `start`, `stop` and `step`.
    Slice,
    /// A `date`, with the fields `year`, `month` and `day`.
    Date,
    /// A `time`, with the fields `hour`, `minute`, `second`, `microsecond`, `tzinfo` and `fold`.
    Time,
    /// A `datetime`, with the fields of a date and of a time.
    DateTime,
    /// A `timedelta`, with the fields `days`, `seconds` and `microseconds`.
    TimeDelta,
    /// A `timezone` or a `ZoneInfo`, with its `repr` in the field `__value__`.
    TimeZone,
    /// A compiled pattern or a match, with its `repr` in the field `__value__`.
    Regex,
    /// A `Decimal`, with its `str` in the field `__value__`.
    Decimal,
    /// A `UUID`, with the field `int`.
    Uuid,
    /// A `pathlib` path, with its `str` in the field `__value__`.
    Path,
    /// A `bytearray`, with its bytes in the field `__value__`.
    ByteArray,
    /// An `array.array`, with the fields `typecode`, `itemsize` and `__value__` (its bytes).
    Array,
    /// A NumPy array or scalar, with the fields `dtype` (such as `<f8`) and `__value__` (its bytes
    /// in C order; unbound if it is large or not plain data). Its items are its shape.
    NdArray,
    /// A variable that closures share, with the field `cell_contents`.
    Cell,
    /// A running function; see [`Frame`](crate::Frame).
    Frame,
    /// Not a class but one function or method, known by name alone.
    Function,
    /// Not a class but one module.
    Module,
    /// Anything whose contents are not recorded.
    #[default]
    Opaque,
}

impl Kind {
    /// Whether the items are alternating keys and values.
    pub fn is_mapping(self) -> bool {
        matches!(self, Self::Dict | Self::OrderedDict | Self::DefaultDict | Self::Counter | Self::Namespace)
    }

    /// Whether an object's own values never change, although the objects that they refer to may.
    pub fn is_frozen(self) -> bool {
        use Kind::*;
        matches!(self, Tuple | FrozenSet | Traceback | Enum | Scalar | Complex | Range | Slice)
            || matches!(self, Date | Time | DateTime | TimeDelta | TimeZone | Regex | Decimal | Uuid | Path)
    }
}
