//! `type`, and `isinstance` and `issubclass`, which take a class by its name as well as by its value.

use adb_trace::{Class, ClassId, Kind};

use crate::class::ClassExt;
use crate::error::raise;
use crate::eval::{Arguments, Evaluator};
use crate::nearest::did_you_mean;
use crate::types::standard;
use crate::{Datum, Doubt, Error, Heap, Result};

/// Classes that people test for whether or not their run has one.
const WELL_KNOWN: &str = "AIMessage AIMessageChunk BaseMessage BaseMessageChunk ChatMessage FunctionMessage \
    HumanMessage RemoveMessage SystemMessage ToolMessage ToolMessageChunk BaseModel Document Command Interrupt Send \
    GraphInterrupt GraphRecursionError Counter OrderedDict defaultdict deque Decimal Enum Path UUID date datetime";

const SEQUENCES: &str = "list tuple str bytes bytearray range deque";
const COLLECTIONS: &str =
    "list tuple str bytes bytearray range deque dict set frozenset dict_keys dict_values dict_items";
const ITERATORS: &str = "generator iterator map filter zip enumerate reversed";

/// The abstract classes, each with the standard classes that belong to it without inheriting from it.
const ABSTRACT: [(&str, &[&str]); 15] = [
    ("Mapping", &["dict mappingproxy"]),
    ("MutableMapping", &["dict"]),
    ("Sequence", &[SEQUENCES]),
    ("MutableSequence", &["list bytearray deque"]),
    ("Set", &["set frozenset dict_keys dict_items"]),
    ("MutableSet", &["set"]),
    ("Collection", &[COLLECTIONS]),
    ("Container", &[COLLECTIONS]),
    ("Sized", &[COLLECTIONS]),
    ("Iterable", &[COLLECTIONS, ITERATORS]),
    ("Iterator", &[ITERATORS]),
    ("Callable", &["function builtin_function_or_method type"]),
    ("Number", &["int float complex Decimal"]),
    ("Real", &["int float"]),
    ("Integral", &["int"]),
];

pub(super) fn type_of(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let [value] = arguments.exactly()?;
    evaluator.heap.class_datum(&value)
}

pub(super) fn isinstance(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let [value, classes] = arguments.exactly()?;
    is_of_any(evaluator.heap, evaluator.heap.type_of(&value)?, &classes).map(Datum::Bool)
}

pub(super) fn issubclass(evaluator: &Evaluator, arguments: Arguments) -> Result<Datum> {
    let (heap, [class, classes]) = (evaluator.heap, arguments.exactly()?);
    let Some(class) = heap.as_class(&class)? else { raise!(Type, "issubclass() arg 1 must be a class") };
    is_of_any(heap, class, &classes).map(Datum::Bool)
}

/// Every one of a tuple is looked at, so that a misspelt name shows at once.
fn is_of_any(heap: &Heap, own: &Class, classes: &Datum) -> Result<bool> {
    if let Some(class) = heap.as_class(classes)? {
        return Ok(is_subclass(heap, own, class));
    } else if let Some(name) = heap.as_text(classes)? {
        return is_named(heap, own, &name);
    }
    match heap.view(classes)?.filter(|view| view.kind() == Kind::Tuple) {
        Some(view) => heap.descend(|| view.items().try_fold(false, |is, it| Ok(is_of_any(heap, own, &it?)? || is))),
        None if matches!(classes, Datum::Opaque { .. }) => Err(heap.type_of(classes)?.cannot_run("__instancecheck__")),
        None => raise!(Type, "arg 2 must be a class, its name, a tuple or a union"),
    }
}

fn is_subclass(heap: &Heap, own: &Class, class: &Class) -> bool {
    if class.is("builtins.object") || own.inherits(&[&*class.module, &*class.name].join(".")) {
        return true;
    }
    let is_abstract = matches!(&*class.module, "collections.abc" | "numbers");
    let verdict = is_abstract.then(|| is_virtual(heap, own, &class.name)).flatten();
    if verdict.is_none() && (is_abstract || class.bases.first().is_some_and(|base| base.ends_with(".Protocol"))) {
        heap.note(Doubt::Opaque);
    }
    verdict == Some(true)
}

/// Whether a class belongs to the abstract class of this name, if there is one.
fn is_virtual(heap: &Heap, own: &Class, name: &str) -> Option<bool> {
    let (_, members) = ABSTRACT.iter().find(|(known, _)| *known == name)?;
    let is_listed = |name| members.iter().flat_map(|names| names.split(' ')).any(|member| member == name);
    let is_member = own.lineage().any(|(_, name)| is_listed(name));
    // Any other may have been registered, or have the methods that are asked for.
    if !is_member && (own.may_define_any() || matches!(own.kind, Kind::NdArray | Kind::Array | Kind::Opaque)) {
        heap.note(Doubt::Opaque);
    }
    Some(is_member)
}

fn is_named(heap: &Heap, own: &Class, dotted: &str) -> Result<bool> {
    let (qualifier, name) = dotted.rsplit_once('.').unwrap_or(("", dotted));
    let first = qualifier.split('.').next().unwrap_or_default();
    let has_name = |&(_, path): &(&str, &str)| short(path) == name;
    // A package such as `langchain` offers the classes of `langchain_core` too.
    let is_meant = |path @ (module, qualified): (&str, &str)| {
        let mut parts = module.split('.').chain(qualified.split('.'));
        has_name(&path) && parts.any(|part| part.trim_start_matches('_').starts_with(first))
    };
    if name == "object" || own.lineage().any(is_meant) {
        return Ok(true);
    } else if own.lineage().any(|path| has_name(&path)) {
        // Unless the trace has the class that was meant, the qualifier may be an alias.
        let is_alias = !recorded_classes(heap).flat_map(Class::lineage).any(is_meant);
        if is_alias {
            heap.note(Doubt::Opaque);
        }
        return Ok(is_alias);
    }
    is_virtual(heap, own, name).map_or_else(|| require_class(heap, name).map(|()| false), Ok)
}

/// Refuses a name that no class has, since it is more likely misspelt than meant.
fn require_class(heap: &Heap, name: &str) -> Result<()> {
    if heap.class_names.borrow().contains(name) {
        return Ok(());
    } else if known_names(heap).any(|known| known == name) {
        heap.class_names.borrow_mut().insert(name.into());
        return Ok(());
    }
    let suggestion = did_you_mean(name, &Vec::from_iter(known_names(heap)));
    Err(Error::Unknown(format!("no class named '{name:.200}' is in scope or in the trace{suggestion}")))
}

fn short(qualified: &str) -> &str {
    qualified.rsplit('.').next().unwrap_or(qualified)
}

fn recorded_classes<'t>(heap: &Heap<'t>) -> impl Iterator<Item = &'t Class> {
    let trace = heap.trace;
    let classes = (0..).map_while(move |id| trace.class(ClassId(id)).ok());
    classes.filter(|class| !matches!(class.kind, Kind::Function | Kind::Module))
}

fn known_names<'t>(heap: &Heap<'t>) -> impl Iterator<Item = &'t str> {
    let recorded = recorded_classes(heap).flat_map(Class::lineage).map(|(_, name)| short(name));
    let standard = standard::names().chain(WELL_KNOWN.split(' ')).chain(ABSTRACT.map(|(name, _)| name));
    standard.map(|name| -> &'t str { name }).chain(recorded)
}
