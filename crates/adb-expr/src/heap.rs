use std::cell::{Cell, RefCell};
use std::num::NonZeroU64;

use adb_trace::{Bytes, Class, Kind, Object, ObjectId, Position, TextKind, Value};
use num_bigint::BigInt;
use rustc_hash::FxHashSet;

use crate::budget::Budget;
use crate::class::ClassExt;
use crate::datum::ClassRef;
use crate::eval::Function;
use crate::ops::Searched;
use crate::types::numpy::NdArray;
use crate::types::standard::{self, NUMPY_SCALAR};
use crate::{Datum, Doubt, Error, Result, Store, Text};

/// How many levels of a value are followed. CPython's own `repr` gives up before that.
pub(crate) const DEPTH_LIMIT: usize = 20_000;

/// An object with so many values is costly to rebuild.
const LARGE: usize = 10_000;

/// How many objects are kept at hand.
const RECENT_LIMIT: usize = 8;

/// Reads values from a trace, and remembers the gravest doubt that it has met.
pub struct Heap<'t> {
    pub(crate) trace: &'t dyn Store,
    /// The object that was read last, since one operation asks several things of its operand; and the
    /// large ones before it, which a loop comes back to and the trace's cache may have no room for.
    recent: RefCell<Vec<(ObjectId, Position, Object)>>,
    doubt: Cell<Option<Doubt>>,
    pub(crate) budget: Cell<Budget>,
    depth: Cell<usize>,
    /// The large dicts and sets that were searched last, the latest first.
    pub(crate) searched: RefCell<Vec<Searched>>,
    /// The names that `isinstance` has found a class for.
    pub(crate) class_names: RefCell<FxHashSet<String>>,
}

impl<'t> Heap<'t> {
    /// A reader with no doubts yet. Making one costs nothing.
    pub fn new(trace: &'t dyn Store) -> Self {
        let (recent, doubt, depth, searched, class_names) = Default::default();
        Self { trace, recent, doubt, budget: Budget::WHOLE.into(), depth, searched, class_names }
    }

    /// Why something that was read so far may be wrong.
    pub fn doubt(&self) -> Option<Doubt> {
        self.doubt.get()
    }

    /// The same as [`doubt`](Self::doubt), which it then forgets.
    pub fn take_doubt(&self) -> Option<Doubt> {
        self.doubt.take()
    }

    /// Remembers a doubt, unless there is a graver one.
    pub fn note(&self, doubt: Doubt) {
        self.doubt.set(Some(self.doubt().map_or(doubt, |earlier| earlier.min(doubt))));
    }

    /// A recorded value as it was at a position.
    pub fn load(&self, value: &Value, position: Position) -> Result<Datum> {
        Ok(match *value {
            Value::Unbound => {
                return Err(Error::Unavailable("it has no value at this position".into()));
            }
            Value::None => Datum::None,
            Value::Bool(value) => Datum::Bool(value),
            Value::Int(value) => Datum::Int(value),
            Value::Float(value) => Datum::Float(value),
            Value::Short(kind, ref bytes) => self.load_text(kind, Text::whole(bytes.clone()))?,
            Value::Long(id) => {
                let adb_trace::Text { kind, bytes, cut_from } = self.trace.text(id)?;
                self.load_text(kind, Text { bytes, cut_from: cut_from.and_then(NonZeroU64::new) })?
            }
            Value::Object(id) => Datum::Recorded(id, position),
            Value::Class(id) => Datum::Class(id, position),
            Value::Opaque { class, .. } if self.trace.class(class)?.is("builtins.ellipsis") => Datum::Ellipsis,
            Value::Opaque { class, address } => {
                if self.trace.class(class)?.cut {
                    self.note(Doubt::Cut);
                }
                Datum::Opaque { class, address, position }
            }
        })
    }

    fn load_text(&self, kind: TextKind, text: Text) -> Result<Datum> {
        match kind {
            TextKind::Str => Ok(Datum::Str(text)),
            TextKind::Bytes => Ok(Datum::Bytes(text)),
            TextKind::Int => {
                let hex = self.read(&text);
                let magnitude = hex.strip_prefix(b"-").unwrap_or(hex);
                let value = magnitude
                    .strip_prefix(b"0x")
                    .and_then(|digits| BigInt::parse_bytes(digits, 16))
                    .ok_or_else(|| self.trace.damaged("an int is not hexadecimal"))?;
                Ok(Datum::wide(if magnitude.len() < hex.len() { -value } else { value }))
            }
        }
    }

    /// The `__name__` of a value's type.
    pub fn type_name(&self, datum: &Datum) -> Result<String> {
        if let Some(view) = self.view(datum)?.filter(|view| view.origin == ClassRef::NumpyScalar) {
            return Ok(NdArray::of(&view)?.dtype.scalar_name());
        }
        Ok(self.type_of(datum)?.short_name().into())
    }

    /// The type of any value. For a NumPy scalar that was computed, it is the base of them all.
    pub(crate) fn type_of(&self, datum: &Datum) -> Result<&'t Class> {
        Ok(standard::class(match (datum, self.class_of(datum)?) {
            (_, Some(class)) if class.kind == Kind::Function => "function",
            (_, Some(class)) if class.kind == Kind::Module => "module",
            (_, Some(class)) => return Ok(class),
            (Datum::Lazy(lazy), _) => return Ok(lazy.class),
            (Datum::Listing(listing), _) => return Ok(listing.class),
            (Datum::None, _) => "NoneType",
            (Datum::Ellipsis, _) => "ellipsis",
            (Datum::Bool(_), _) => "bool",
            (Datum::Int(_) | Datum::BigInt(_), _) => "int",
            (Datum::Float(_), _) => "float",
            (Datum::Str(_), _) => "str",
            (Datum::Bytes(_), _) => "bytes",
            (Datum::DType(_), _) => "dtype",
            (Datum::Callable(callable), _) if matches!(callable.0, Function::Lambda(_)) => "function",
            (Datum::Callable(_), _) => "builtin_function_or_method",
            _ => "type",
        }))
    }

    /// What `type` gives.
    pub(crate) fn class_datum(&self, datum: &Datum) -> Result<Datum> {
        let class = self.type_of(datum)?;
        // Metaclasses are not recorded, nor are methods told from functions; iterators have many classes.
        let is_rough = match datum {
            Datum::Class(..) => self.as_class(datum)?.is_some_and(Class::may_define_any),
            Datum::Opaque { .. } => class.name == "function",
            _ => ["iterator", "reversed", "generic", "dtype"].contains(&&*class.name) && datum.identity().is_none(),
        };
        if is_rough {
            self.note(Doubt::Opaque);
        }
        Ok(match *datum {
            Datum::Recorded(id, position) => Datum::Class(self.object(id, position)?.class, position),
            Datum::Opaque { class: id, position, .. } if class.kind == Kind::Opaque => Datum::Class(id, position),
            // Only a class without attributes of its own has instances built, so any position will do.
            Datum::Computed(ref object) if let ClassRef::Recorded(id) = object.class => Datum::Class(id, 0),
            _ if class.is("numpy.generic") => Datum::Type(&NUMPY_SCALAR),
            _ => Datum::Type(standard::class(&class.name)),
        })
    }

    /// The class that a value is, if it is one.
    pub(crate) fn as_class(&self, datum: &Datum) -> Result<Option<&'t Class>> {
        Ok(match *datum {
            Datum::Class(id, _) => Some(self.trace.class(id)?),
            Datum::Type(class) => Some(class),
            _ => None,
        })
    }

    /// Whether a value's type or one of its bases has this `__name__`.
    pub fn is_instance(&self, datum: &Datum, short_name: &str) -> Result<bool> {
        let is_named = |base: &String| base.rsplit('.').next() == Some(short_name);
        Ok(self.type_name(datum)? == short_name
            || self.class_of(datum)?.is_some_and(|class| class.bases.iter().any(is_named))
            || matches!((datum, short_name), (Datum::Bool(_), "int") | (_, "object")))
    }

    pub(crate) fn object(&self, id: ObjectId, position: Position) -> Result<Object> {
        let mut recent = self.recent.borrow_mut();
        if let Some((.., object)) = recent.iter().find(|it| (it.0, it.1) == (id, position)) {
            return Ok(object.clone());
        }
        // Those of other positions are dropped first: the trace must copy an object to change one that is held.
        recent.retain(|(_, at, object)| *at == position && object.values.len() >= LARGE);
        let object = self.trace.object(id, position)?;
        recent.truncate(RECENT_LIMIT - 1);
        recent.insert(0, (id, position, object.clone()));
        Ok(object)
    }

    pub(crate) fn class(&self, class: ClassRef) -> Result<&'t Class> {
        Ok(match class {
            ClassRef::Recorded(id) => self.trace.class(id)?,
            ClassRef::Builtin(kind) => standard::of_kind(kind),
            ClassRef::NumpyScalar => &NUMPY_SCALAR,
        })
    }

    /// The class of an object; none for a scalar or a class.
    pub(crate) fn class_of(&self, datum: &Datum) -> Result<Option<&'t Class>> {
        let class = match *datum {
            Datum::Recorded(id, at) => ClassRef::Recorded(self.object(id, at)?.class),
            Datum::Computed(ref object) => object.class,
            Datum::Opaque { class, .. } => ClassRef::Recorded(class),
            _ => return Ok(None),
        };
        self.class(class).map(Some)
    }

    /// Remembers a doubt if these bytes of a text have a placeholder.
    pub(crate) fn note_redaction(&self, bytes: &[u8]) {
        if self.doubt().is_none() && self.trace.metadata().is_redacted(bytes) {
            self.note(Doubt::Redacted);
        }
    }

    /// The bytes of a text, which are in doubt if it was cut or redacted.
    pub(crate) fn read<'a>(&self, text: &'a Text) -> &'a [u8] {
        if text.cut_from.is_some() {
            self.note(Doubt::Cut);
        }
        self.note_redaction(&text.bytes);
        &text.bytes
    }

    /// Remembers any doubt about the whole of a text, of which a preview reads only the beginning.
    pub fn note_whole_text(&self, datum: &Datum) {
        if let Datum::Str(text) | Datum::Bytes(text) = datum {
            self.read(text);
        }
    }

    /// The same as [`read`](Self::read), to keep.
    pub(crate) fn share(&self, text: &Text) -> Bytes {
        self.read(text);
        text.bytes.clone()
    }

    /// Runs an operation that Python would leave to special methods of the operands.
    ///
    /// Where one of them is code that adb cannot run, the structural answer is only a guess: it
    /// comes with a doubt, and if there is none then Python's is unknown.
    pub(crate) fn dispatch<'a, T>(
        &self,
        methods: impl IntoIterator<Item = (&'a Datum, &'a str)>,
        structural: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        for (operand, method) in methods {
            let Some(class) = self.class_of(operand)?.filter(|class| class.hides(method)) else {
                continue;
            };
            let answer = structural().map_err(|error| match error {
                Error::Raised { .. } => class.cannot_run(method),
                other => other,
            })?;
            self.note(Doubt::Opaque);
            return Ok(answer);
        }
        structural()
    }

    /// Reads something that the answer does not rest on, and so leaves no doubt.
    pub(crate) fn aside<T>(&self, read: impl FnOnce() -> T) -> T {
        let doubt = self.doubt();
        let result = read();
        self.doubt.set(doubt);
        result
    }

    /// The minor version of the Python 3 that was recorded.
    pub(crate) fn python(&self) -> u32 {
        let minor = self.trace.metadata().python_version.split('.').nth(1);
        minor.and_then(|minor| minor.parse().ok()).unwrap_or(u32::MAX)
    }

    /// Goes one level into a value, on a stack that grows as needed.
    pub(crate) fn descend<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let depth = self.depth.get();
        if depth == DEPTH_LIMIT {
            return Err(Error::Limit(format!(
                "the value contains itself or is over {DEPTH_LIMIT} levels deep; use a part of it"
            )));
        }
        self.spend_items(4)?;
        self.depth.set(depth + 1);
        let result = with_stack(work);
        self.depth.set(depth);
        result
    }
}

/// Makes sure that there is stack for one more level of a recursion over values.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}
