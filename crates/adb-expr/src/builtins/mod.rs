//! Python's builtins, as far as they change nothing and reach nothing outside their arguments.

mod classes;
mod loops;
mod numbers;
mod order;

use adb_trace::{Class, Kind};

pub(crate) use self::order::{Keyed, sort};
use crate::class::ClassExt;
use crate::error::raise;
use crate::eval::{Arguments, Evaluator, Function};
use crate::methods::codecs;
use crate::ops::Operand;
use crate::ops::table::Table;
use crate::syntax::Conversion;
use crate::types::standard;
use crate::{Datum, Doubt, Error, Heap, Result, text};

type Run = fn(&Evaluator, Arguments) -> Result<Datum>;

const BUILTINS: &[(&str, Run)] = &[
    ("abs", numbers::abs),
    ("all", loops::all),
    ("any", loops::any),
    ("ascii", |it, arguments| convert(it.heap, arguments, Conversion::Ascii)),
    ("bin", |it, arguments| numbers::in_radix(it.heap, arguments, b"#b")),
    ("bool", bool),
    ("bytes", bytes),
    ("callable", callable),
    ("chr", chr),
    ("dict", dict),
    ("divmod", numbers::divmod),
    ("enumerate", loops::enumerate),
    ("filter", loops::filter),
    ("float", numbers::float),
    ("format", format),
    ("frozenset", |it, arguments| container(it, arguments, Kind::FrozenSet)),
    ("getattr", getattr),
    ("hasattr", hasattr),
    ("hex", |it, arguments| numbers::in_radix(it.heap, arguments, b"#x")),
    ("int", numbers::int),
    ("isinstance", classes::isinstance),
    ("issubclass", classes::issubclass),
    ("iter", loops::iter),
    ("len", |it, arguments| arguments.exactly().and_then(|[sized]| it.heap.len(&sized)).map(Datum::count)),
    ("list", |it, arguments| container(it, arguments, Kind::List)),
    ("map", loops::map),
    ("max", order::max),
    ("min", order::min),
    ("next", loops::next),
    ("oct", |it, arguments| numbers::in_radix(it.heap, arguments, b"#o")),
    ("ord", ord),
    ("pow", numbers::pow),
    ("range", loops::range),
    ("repr", |it, arguments| convert(it.heap, arguments, Conversion::Repr)),
    ("reversed", loops::reversed),
    ("round", numbers::round),
    ("set", |it, arguments| container(it, arguments, Kind::Set)),
    ("slice", slice),
    ("sorted", order::sorted),
    ("str", str),
    ("sum", numbers::sum),
    ("tuple", |it, arguments| container(it, arguments, Kind::Tuple)),
    ("type", classes::type_of),
    ("vars", vars),
    ("zip", loops::zip),
];

/// Python's other builtin functions.
const ABSENT: &str = "__import__ aiter anext breakpoint compile delattr dir eval exec exit globals hash help id \
    input locals memoryview open print quit setattr super";

#[derive(Clone, Copy, Debug)]
pub(crate) struct Builtin {
    pub name: &'static str,
    run: Run,
}

impl Builtin {
    fn named(name: &str) -> Option<Self> {
        BUILTINS.iter().find(|(known, _)| *known == name).map(|&(name, run)| Self { name, run })
    }

    pub fn call(self, evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
        (self.run)(evaluator, Arguments { function: self.name, ..arguments })
    }
}

/// The function or the class that Python has under a name.
pub(crate) fn named(name: &str) -> Option<Datum> {
    standard::named(name).map(Datum::Type).or_else(|| Builtin::named(name).map(|it| Function::Builtin(it).into()))
}

/// What calling a class comes to, if it is one that can be called.
pub(crate) fn constructor(class: &Class) -> Option<Builtin> {
    Builtin::named(&class.name).filter(|_| class.module == "builtins")
}

/// The error for a name that is not in scope, if it is one of the builtins that are not here.
pub(crate) fn refusal(name: &str) -> Option<Error> {
    ABSENT.split(' ').any(|absent| absent == name).then(|| {
        let problem = format_args!("`{name}` is not one of the builtins that adb evaluates");
        Error::never_runs(problem, "use the pure ones, such as len, sorted and vars")
    })
}

fn bool(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let ([], [value]) = arguments.bind(&[])?;
    value.map_or(Ok(false), |value| evaluator.heap.truth(&value)).map(Datum::Bool)
}

fn container(evaluator: &Evaluator, arguments: Arguments, kind: Kind) -> Result<Datum> {
    let ([], [iterable]) = arguments.bind(&[])?;
    match (iterable, kind) {
        (None, _) => Ok(Datum::builtin(kind, Vec::new())),
        (Some(tuple), Kind::Tuple) if evaluator.heap.type_of(&tuple)?.is("builtins.tuple") => Ok(tuple),
        (Some(iterable), Kind::List | Kind::Tuple) => Ok(Datum::builtin(kind, evaluator.collect(&iterable)?)),
        (Some(iterable), _) => evaluator.heap.set_of(kind, evaluator.collect_any_order(&iterable)?),
    }
}

fn dict(evaluator: &Evaluator, mut arguments: Arguments) -> Result<Datum> {
    let (heap, keywords) = (evaluator.heap, std::mem::take(&mut arguments.keywords));
    let mut table = Table::new(heap);
    match arguments.bind(&[])? {
        ([], [Some(mapping)]) if heap.mapping(&mapping)?.is_some() => table.update(&mapping)?,
        ([], [Some(pairs)]) => table = evaluator.table_of_pairs(&pairs)?,
        ([], [None]) => {}
    }
    for (name, value) in keywords {
        table.add(Datum::text(name), value)?;
    }
    Ok(table.into_dict())
}

fn slice(_: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let bounds = match arguments.bind(&[])? {
        ([stop], [None, _]) => [None, Some(stop), None],
        ([start], [stop, step]) => [Some(start), stop, step],
    };
    Ok(Datum::builtin(Kind::Slice, bounds.map(|bound| bound.unwrap_or(Datum::None)).into()))
}

fn convert(heap: &Heap, arguments: Arguments, conversion: Conversion) -> Result<Datum> {
    let [value] = arguments.exactly()?;
    heap.format_field(&value, Some(conversion), b"").map(Datum::text)
}

fn str(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let heap = evaluator.heap;
    match arguments.bind(&["object", "encoding", "errors"])? {
        ([], [None, _, _]) => Ok(Datum::str("")),
        ([], [Some(value), None, None]) => heap.convert(&value, Conversion::Str).map(Datum::text),
        ([], [Some(value), encoding, errors]) => codecs::decode(heap, &heap.binary_argument(&value)?, encoding, errors),
    }
}

fn bytes(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let heap = evaluator.heap;
    let ([], [source, encoding, errors]) = arguments.bind(&["source", "encoding", "errors"])?;
    let source = source.unwrap_or(Datum::Int(0));
    heap.allow_for_any_method(&source)?;
    let bytes = match heap.operand(&source)? {
        Operand::Str(text) if encoding.is_some() => return codecs::encode(heap, &text, encoding, errors),
        Operand::Str(_) => raise!(Type, "string argument without an encoding"),
        _ if encoding.or(errors).is_some() => raise!(Type, "encoding without a string argument"),
        Operand::Object(view) if matches!(view.kind(), Kind::Array | Kind::NdArray) => {
            return Err(Error::not_computed("an array's memory"));
        }
        operand if let Some(bytes) = operand.binary_data()? => heap.spend(bytes.len()).map(|()| bytes.to_vec())?,
        Operand::Number(_) => match usize::try_from(heap.size_argument(&source)?) {
            Ok(count) => heap.spend(count).map(|()| vec![0; count])?,
            Err(_) => raise!(Value, "negative count"),
        },
        _ => {
            let byte = |item: &Datum| match u8::try_from(heap.index_argument(item)?) {
                Ok(byte) => Ok(byte),
                Err(_) => raise!(Value, "bytes must be in range(0, 256)"),
            };
            evaluator.collect(&source)?.iter().map(byte).collect::<Result<_>>()?
        }
    };
    Ok(Datum::binary_data(bytes, false))
}

fn format(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, ([value], [spec])) = (evaluator.heap, arguments.bind(&[])?);
    let spec = spec.map(|spec| heap.str_argument(&spec)).transpose()?;
    heap.format(&value, &spec.unwrap_or_default()).map(Datum::text)
}

fn chr(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, [code]) = (evaluator.heap, arguments.exactly()?);
    let mut character = Vec::new();
    match heap.index_argument(&code)? {
        code @ 0..0x11_0000 => text::encode(code as u32, &mut character),
        code if heap.python() < 13 && i32::try_from(code).is_err() => raise!(Overflow, "the int is too large"),
        _ => raise!(Value, "chr() arg not in range(0x110000)"),
    }
    heap.text(&character)
}

fn ord(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let [character] = arguments.exactly()?;
    match evaluator.heap.operand(&character)? {
        Operand::Str(text) if text.len() <= 4 && text::length(&text) == 1 => Ok(Datum::Int(text::decode(&text).into())),
        operand if let Some(&[byte]) = operand.binary_data()?.as_deref() => Ok(Datum::Int(byte.into())),
        _ => raise!(Type, "ord() expected a single character"),
    }
}

fn callable(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, [value]) = (evaluator.heap, arguments.exactly()?);
    let is_callable = matches!(value, Datum::Callable(_) | Datum::Class(..) | Datum::Type(_))
        || heap.class_of(&value)?.is_some_and(|class| class.kind == Kind::Function);
    if !is_callable {
        heap.allow_for_any_method(&value)?;
    }
    Ok(Datum::Bool(is_callable))
}

fn attribute_name(heap: &Heap, name: &Datum) -> Result<String> {
    heap.str_argument(name).map(|name| text::to_string(&name))
}

fn hasattr(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, [owner, name]) = (evaluator.heap, arguments.exactly()?);
    heap.has_attribute(&owner, &attribute_name(heap, &name)?).map(Datum::Bool)
}

fn getattr(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, ([owner, name], [default])) = (evaluator.heap, arguments.bind(&[])?);
    let name = attribute_name(heap, &name)?;
    match default {
        Some(default) if !heap.has_attribute(&owner, &name)? => Ok(default),
        _ => heap.dot(&owner, &name),
    }
}

fn vars(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, ([], [owner])) = (evaluator.heap, arguments.bind(&[])?);
    let Some(owner) = owner else {
        return Err(Error::Unknown("vars() needs an object here; the command `locals` lists the variables".into()));
    };
    match (heap.attribute(&owner, "__dict__")?, heap.type_of(&owner)?) {
        (Some(dict), _) => Ok(dict),
        // An object gets its `__dict__` when one is first asked for.
        (None, class) if class.fields.iter().any(|field| field == "__dict__") => {
            heap.view(&owner)?.filter(|view| view.class.incomplete).inspect(|_| heap.note(Doubt::Opaque));
            Ok(Datum::dict(Vec::new()))
        }
        (None, class) if matches!(owner, Datum::Class(..) | Datum::Type(_) | Datum::Opaque { .. }) => {
            Err(Error::not_computed(format_args!("vars() of a '{}' object", class.short_name())))
        }
        (None, _) => raise!(Type, "vars() argument must have __dict__ attribute"),
    }
}
