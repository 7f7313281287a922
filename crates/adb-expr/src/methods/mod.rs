//! The methods of the built-in types, as far as they change nothing.

mod case;
pub mod codecs;
mod containers;
mod split;
mod template;
mod text;

use adb_trace::Class;

use crate::class::ClassExt;
use crate::error::raise;
use crate::eval::{Arguments, Evaluator};
use crate::ops::Operand;
use crate::syntax::Binary;
use crate::types::datetime;
use crate::types::number::Number;
use crate::{Datum, Doubt, Error, Heap, Result};

type Run = fn(&Evaluator, &Datum, Arguments) -> Result<Datum>;

/// All the methods that one standard class adds to its bases'.
#[derive(Debug)]
struct Family {
    class: &'static str,
    pure: &'static [&'static str],
    mutating: &'static str,
    run: Run,
}

const TEXT: &str = "lower upper strip split startswith endswith join replace find count capitalize center expandtabs \
    index isalnum isalpha isascii isdigit islower isspace istitle isupper ljust lstrip maketrans partition \
    removeprefix removesuffix rfind rindex rjust rpartition rsplit rstrip splitlines swapcase title translate zfill";
const STR: &str = "casefold encode format format_map isdecimal isidentifier isnumeric isprintable";
const BYTES: &str = "decode fromhex hex";
const MAPPING: &str = "get keys values items copy fromkeys";
const SEQUENCE: &str = "count index";
const SET: &str = "copy difference intersection isdisjoint issubset issuperset symmetric_difference union";
const NUMBER: &str = "as_integer_ratio conjugate is_integer";

const CHANGES_LIST: &str = "append clear extend insert pop remove reverse sort";
const CHANGES_DICT: &str = "clear pop popitem setdefault update";
const CHANGES_DEQUE: &str = "append appendleft clear extend extendleft insert pop popleft remove reverse rotate";
const CHANGES_SET: &str =
    "add clear difference_update discard intersection_update pop remove symmetric_difference_update update";

static FAMILIES: [Family; 21] = [
    family("builtins.str", &[TEXT, STR], "", text::call),
    family("builtins.dict", &[MAPPING], CHANGES_DICT, containers::mapping),
    family("builtins.list", &[SEQUENCE, "copy"], CHANGES_LIST, containers::sequence),
    family("builtins.tuple", &[SEQUENCE], "", containers::sequence),
    family("builtins.set", &[SET], CHANGES_SET, containers::set),
    family("builtins.frozenset", &[SET], "", containers::set),
    family("builtins.bytes", &[TEXT, BYTES], "", text::call),
    family("builtins.bytearray", &[TEXT, BYTES, "copy"], "append clear extend insert pop remove reverse", text::call),
    family("builtins.int", &[NUMBER, "bit_count bit_length from_bytes to_bytes"], "", number),
    family("builtins.float", &[NUMBER, "fromhex hex"], "", number),
    family("builtins.range", &[SEQUENCE], "", containers::sequence),
    family("builtins.dict_keys", &["isdisjoint"], "", containers::set),
    family("builtins.dict_items", &["isdisjoint"], "", containers::set),
    family("collections.deque", &[SEQUENCE, "copy"], CHANGES_DEQUE, containers::sequence),
    family("collections.defaultdict", &[], "", containers::mapping),
    family("collections.OrderedDict", &[], "move_to_end", containers::mapping),
    family("collections.Counter", &["elements most_common total"], "subtract", containers::mapping),
    family("collections.ChainMap", &[MAPPING, "new_child"], CHANGES_DICT, containers::mapping),
    family("collections.UserDict", &[MAPPING], CHANGES_DICT, containers::mapping),
    family("collections.UserList", &[SEQUENCE, "copy"], CHANGES_LIST, containers::sequence),
    family("datetime.timedelta", &["total_seconds"], "", number),
];

const fn family(class: &'static str, pure: &'static [&str], mutating: &'static str, run: Run) -> Family {
    Family { class, pure, mutating, run }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Method {
    family: &'static Family,
    pub name: &'static str,
}

/// The methods that a class inherits from the standard ones.
pub(crate) fn of(class: &Class) -> impl Iterator<Item = Method> {
    FAMILIES.iter().filter(|family| class.inherits(family.class)).flat_map(|family| {
        let names = family.pure.iter().chain([&family.mutating]).flat_map(|names| names.split_ascii_whitespace());
        names.map(move |name| Method { family, name })
    })
}

/// Whether [`of`] gives all the methods of the class that has this module and name.
pub(crate) fn are_all_known(path: (&str, &str)) -> bool {
    FAMILIES.iter().any(|family| family.class.rsplit_once('.') == Some(path))
}

impl Method {
    pub fn class_name(self) -> &'static str {
        self.family.class.rsplit('.').next().unwrap_or_default()
    }

    /// Whether the recorded version of Python has it.
    pub fn is_in(self, heap: &Heap) -> bool {
        (self.family.class, self.name) != ("builtins.int", "is_integer") || heap.python() >= 12
    }

    /// Without a receiver, it was taken from the class, and the first argument is the receiver.
    pub fn call(self, evaluator: &Evaluator, receiver: Option<&Datum>, mut arguments: Arguments) -> Result<Datum> {
        let (heap, Self { family, name }) = (evaluator.heap, self);
        if family.mutating.split(' ').any(|mutating| mutating == name) {
            return Err(self.refusal());
        }
        arguments.function = name;
        let receiver = match (receiver, arguments.positional.first()) {
            (Some(receiver), _) => {
                // A library's subclass may have a method of this name, which the trace would not show.
                if heap.type_of(receiver)?.has_library_base() {
                    heap.note(Doubt::Opaque);
                }
                receiver.clone()
            }
            _ if (family.class, name) == ("builtins.dict", "fromkeys") => Datum::dict(Vec::new()),
            _ if (family.class, name) == ("builtins.str", "maketrans") => Datum::str(""),
            _ if (family.class, name) == ("builtins.bytes", "fromhex") => Datum::binary_data(Vec::new(), false),
            _ if name.starts_with("from") || name == "maketrans" => return Err(not_computed(name)),
            (None, Some(first)) if heap.type_of(first)?.inherits(family.class) => arguments.positional.remove(0),
            _ => raise!(Type, "{0}.{name}() needs a '{0}' object as its first argument", self.class_name()),
        };
        (family.run)(evaluator, &receiver, arguments)
    }

    fn refusal(self) -> Error {
        let is_set = self.family.class == "builtins.set";
        let pure = match (self.name, self.family.mutating == CHANGES_DICT) {
            ("append", _) => "`x + [item]`",
            ("appendleft", _) => "`[item, *x]`",
            ("extend" | "extendleft", _) => "`[*x, *items]`",
            ("insert", _) => "`[*x[:index], item, *x[index:]]`",
            ("sort", _) => "`sorted(x)`",
            ("reverse", _) => "`list(reversed(x))`",
            ("popleft", _) => "`x[0]`",
            ("pop", true) => "`x[key]` or `x.get(key)`",
            ("pop", _) if is_set => "`next(iter(x))`",
            ("pop", _) => "`x[-1]` for the item, or `x[:-1]` for the rest",
            ("popitem", _) => "`list(x.items())[-1]`",
            ("setdefault", _) => "`x.get(key, default)`",
            ("add", _) => "`x | {item}`",
            ("update", _) => "`x | other`",
            ("remove" | "discard", _) if is_set => "`x - {item}`",
            ("remove", _) => "`[other for other in x if other != item]`",
            ("difference_update", _) => "`x.difference(other)`",
            ("intersection_update", _) => "`x.intersection(other)`",
            ("symmetric_difference_update", _) => "`x.symmetric_difference(other)`",
            ("clear", _) => "an empty one, such as `[]`",
            _ => "a comprehension",
        };
        let (class, name) = (self.class_name(), self.name);
        Error::Unknown(format!("{name}() changes the {class}, and a recording cannot be changed; write {pure}"))
    }
}

fn not_computed(method: &str) -> Error {
    Error::not_computed(format_args!("{method}() on this value"))
}

fn number(evaluator: &Evaluator, receiver: &Datum, arguments: Arguments) -> Result<Datum> {
    let (heap, name) = (evaluator.heap, arguments.function);
    let result = match (heap.operand(receiver)?, name) {
        (Operand::Object(_), "total_seconds") => {
            let second = datetime::duration(1_000_000)?;
            heap.binary(Binary::Divide, receiver, &second)?
        }
        (Operand::Number(Number::Float(value)), "is_integer") => Datum::Bool(value.fract() == 0.0),
        (Operand::Number(_), "is_integer") => Datum::Bool(true),
        (Operand::Number(_), "bit_length") => Datum::wide(heap.int_argument(receiver)?.bits()),
        (Operand::Number(_), "bit_count") => Datum::wide(heap.int_argument(receiver)?.magnitude().count_ones()),
        _ => return Err(not_computed(name)),
    };
    arguments.exactly().map(|[]| result)
}
