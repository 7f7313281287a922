//! The walk over a value that writes its `repr`, and the limits that keep it finite.

use adb_trace::Kind;
use rustc_hash::FxHashMap;

use crate::class::ClassExt;
use crate::datum::Address;
use crate::heap::{DEPTH_LIMIT, with_stack};
use crate::types::dtype::DType;
use crate::types::{float, int};
use crate::view::View;
use crate::{Datum, Doubt, Error, Heap};

/// How many values may be shown as parts of objects that were shown before. A few dozen lists that
/// share one another have a `repr` that no memory holds.
const REPEAT_LIMIT: usize = 4_000_000;

const ELLIPSIS: &str = "…";

/// Why printing ends early.
pub(super) enum Stop {
    Full,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(super) type Printed = Result<(), Stop>;

pub(super) struct Repr {
    pub text: String,
    pub is_whole: bool,
    pub is_pythons: bool,
}

pub(super) struct Printer<'h> {
    pub heap: &'h Heap<'h>,
    shown: String,
    /// How many more characters may be written.
    pub room: usize,
    /// Each object met so far, and whether its `repr` is still being written.
    met: FxHashMap<Address, bool>,
    /// Whether all so far is spelled as Python spells it.
    pub is_pythons: bool,
    repeats: usize,
    depth: usize,
}

impl<'h> Printer<'h> {
    /// At most `room` characters of a `repr`.
    pub fn print(heap: &'h Heap<'h>, datum: &Datum, room: usize) -> Result<Repr, Error> {
        let (shown, met) = Default::default();
        let mut printer = Self { heap, shown, room, met, is_pythons: true, repeats: 0, depth: 0 };
        let is_whole = match printer.value(datum) {
            Ok(()) => true,
            Err(Stop::Full) => false,
            Err(Stop::Failed(error)) => return Err(error),
        };
        if !is_whole && (printer.room > 0 || printer.shown.pop().is_some()) {
            printer.shown.push_str(ELLIPSIS);
        }
        Ok(Repr { text: printer.shown, is_whole, is_pythons: printer.is_pythons })
    }

    pub fn write(&mut self, text: &str) -> Printed {
        let excess = (text.len() > self.room).then(|| text.char_indices().nth(self.room)).flatten();
        let fitting = &text[..excess.map_or(text.len(), |(end, _)| end)];
        self.shown.push_str(fitting);
        self.room -= fitting.chars().count();
        excess.map_or(Ok(()), |_| Err(Stop::Full))
    }

    /// Writes what Python would spell otherwise.
    pub fn in_own_words(&mut self, text: &str) -> Printed {
        self.is_pythons = false;
        self.write(text)
    }

    /// Marks that something is left out here.
    pub fn omit(&mut self) -> Printed {
        self.heap.note(Doubt::Cut);
        self.write(ELLIPSIS)
    }

    /// Writes items with commas between them.
    pub fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = Result<T, Error>>,
        mut write: impl FnMut(&mut Self, T) -> Printed,
    ) -> Printed {
        for (index, item) in items.into_iter().enumerate() {
            self.write(if index == 0 { "" } else { ", " })?;
            write(self, item?)?;
        }
        Ok(())
    }

    pub fn values(&mut self, items: impl IntoIterator<Item = Result<Datum, Error>>) -> Printed {
        self.separated(items, |printer, item| printer.value(&item))
    }

    pub fn value(&mut self, datum: &Datum) -> Printed {
        if self.room == 0 {
            return Err(Stop::Full);
        }
        match datum {
            Datum::None => self.write("None"),
            Datum::Ellipsis => self.write("Ellipsis"),
            Datum::Bool(value) => self.write(if *value { "True" } else { "False" }),
            Datum::Int(value) => self.write(&value.to_string()),
            Datum::BigInt(value) => {
                self.heap.trace.spend(int::repr_work(value)).map_err(Error::from)?;
                self.write(&int::repr(value))
            }
            Datum::Float(value) => self.write(&float::repr(*value)),
            Datum::Str(text) => self.str_literal(text),
            Datum::Bytes(text) => self.bytes_literal(text, false),
            Datum::DType(notation) => self.write(&DType::parse(notation).repr()),
            Datum::Class(id, _) => self.class(self.heap.trace.class(*id).map_err(Error::from)?),
            Datum::Type(class) => self.class(class),
            Datum::Callable(callable) => self.callable(&callable.0),
            Datum::Lazy(lazy) => self.in_own_words(&format!("<{} object>", lazy.class.name)),
            Datum::Listing(listing) => self.listing(datum, listing),
            Datum::Opaque { class, .. } => self.opaque(self.heap.trace.class(*class).map_err(Error::from)?),
            Datum::Recorded(..) | Datum::Computed(_) => match datum.address().zip(self.heap.view(datum)?) {
                Some((address, view)) if self.depth < DEPTH_LIMIT => self.enter(address, &view),
                _ => self.omit(),
            },
        }
    }

    fn enter(&mut self, address: Address, view: &View) -> Printed {
        let was_open = self.met.insert(address, true);
        if was_open == Some(true)
            && let Some(marker) = cycle_marker(view)
        {
            return self.write(&marker);
        }
        if was_open.is_some() {
            self.repeats += 1 + view.item_count();
            if self.repeats > REPEAT_LIMIT {
                self.heap.note(Doubt::Cut);
                return Err(Stop::Full);
            }
        }
        if view.class.incomplete {
            self.heap.note(Doubt::Opaque);
        }
        self.is_pythons &= is_spelled_as_in_python(view);
        self.depth += 1;
        with_stack(|| self.object(view))?;
        self.depth -= 1;
        self.met.insert(address, was_open == Some(true));
        Ok(())
    }
}

/// What stands for an object within itself. Python leaves some kinds to the container between.
fn cycle_marker(view: &View) -> Option<String> {
    let name = view.class.short_name();
    Some(match view.kind() {
        Kind::List | Kind::Deque => "[...]".into(),
        Kind::Tuple if view.class.declared.is_empty() => "(...)".into(),
        Kind::Dict | Kind::Namespace => "{...}".into(),
        Kind::Set | Kind::FrozenSet => format!("{name}(...)"),
        Kind::Instance if view.class.is("types.SimpleNamespace") => "namespace(...)".into(),
        Kind::Tuple | Kind::Exception | Kind::Slice => return None,
        Kind::DefaultDict => {
            let factory = view.field("default_factory").ok()??;
            let is_plain = factory.address().is_none();
            let factory = if is_plain { view.heap.repr(&factory).ok()? } else { "...".into() };
            format!("{name}({factory}, {{...}})")
        }
        _ => "...".into(),
    })
}

fn is_spelled_as_in_python(view: &View) -> bool {
    match view.kind() {
        Kind::Enum | Kind::Dataclass => !view.class.hides("__repr__"),
        _ if view.is_shuffled() || view.class.may_define_any() => false,
        Kind::Instance => view.class.is("types.SimpleNamespace"),
        Kind::NdArray => view.item_count() == 0,
        kind => !matches!(kind, Kind::Model | Kind::Traceback | Kind::Cell | Kind::Namespace),
    }
}
