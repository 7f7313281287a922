use adb_trace::{Class, Kind, TextKind, Value};

use super::world::{World, class, strings};
use crate::{Datum, Doubt, Error, Expr, Heap};

fn ints(values: &[i64]) -> Vec<Value> {
    values.iter().copied().map(Value::Int).collect()
}

#[test]
fn an_uncertain_object_taints_only_what_reads_it() {
    let mut world = World::new();
    let (id, list) = (world.log.new_object(), world.list_class());
    let unsure = world.fill(id, list, &ints(&[1]));
    let state = world.dict(&[("unsure", unsure), ("sure", Value::Int(2))]);
    world.name("state", state);
    world.step();
    world.log.doubt(id, 1);
    let world = world.open();

    world.check("state['sure'], state['unsure'] is None", "(2, False)");
    world.check("state", "{'unsure': [1], 'sure': 2} [interval]");
    world.check("len(state['unsure'])", "1 [interval]");
    world.check("5 in state['unsure']", "False [interval]");
    world.check("state['unsure'][1]", "IndexError: list index out of range [interval]");

    let heap = Heap::new(&world.trace);
    assert_eq!(heap.preview(&world.value("state"), 8).unwrap(), "{'unsur…");
    assert_eq!(heap.doubt(), None);
}

#[test]
fn pythons_failures_are_told_from_adbs() {
    let world = World::new().open();
    let failure = |input| Expr::parse(input).and_then(|it| it.evaluate(&Heap::new(&world.trace), &world));
    for (input, is_python) in [("x", true), ("{}[1]", true), ("1 +", false), ("9**9**9", false)] {
        assert_eq!(failure(input).unwrap_err().is_python(), is_python, "{input}");
    }
}

#[test]
fn a_cut_text_has_a_known_length() {
    let mut world = World::new();
    let id = world.log.text(TextKind::Str, b"abc", Some(1000));
    world.name("text", Value::Long(id));
    let world = world.open();
    world.check("len(text), not text", "(1000, False)");
    world.check("text", "'abc'… [cut]");
    world.check("'z' in text", "False [cut]");
    world.check("text[500]", "IndexError: string index out of range [cut]");
}

#[test]
fn attributes_come_from_the_instance_and_then_its_class() {
    let mut world = World::new();
    let (property, method) = (world.opaque("builtins.property", Kind::Opaque), world.opaque(".run", Kind::Function));
    let shared = [("limit", Value::Int(3)), ("total", property.clone()), ("both", property), ("run", method)];
    let Value::Object(namespace) = world.dict(&shared) else { unreachable!() };
    let own = world.dict(&[("items", Value::None), ("both", Value::Int(1))]);
    let order =
        Class { namespaces: vec![namespace], ..class("shop.Order", Kind::Instance, &["id", "unset", "__dict__"]) };
    let order = world.object(order, &[Value::Int(7), Value::Unbound, own]);
    world.name("order", order);
    let world = world.open();

    world.check("order", "Order(id=7, items=None, both=1)");
    world.check("order.id, order.items, order.limit, order.__class__.limit", "(7, None, 3, 3)");
    world.check("order.total", "'total' is a property, and adb never runs .. ");
    world.check("order.run", "'run' is a method, and adb never runs .. ");
    world.check("order.both", "1 [opaque]");
    world.check("order.unset", "AttributeError: 'Order' object has no attribute 'unset'");
    world.check("order.itmes", "AttributeError: .. 'itmes'. Did you mean: 'items'?");
}

#[test]
fn overridden_operators_are_never_guessed_silently() {
    let mut world = World::new();
    let overrides = strings(&["__getitem__", "__len__", "__eq__", "__radd__", "__getattr__"]);
    let odd = world.object(Class { overrides, ..class("app.Odd", Kind::List, &[]) }, &ints(&[1]));
    let lock = world.opaque("_thread.lock", Kind::Opaque);
    world.name("odd", odd);
    world.name("lock", lock);
    let world = world.open();

    world.check("odd, odd * 2, lock is None", "([1], [1, 1], False)");
    for input in ["odd[0] == 1", "len(odd) == 1", "[1] == odd", "odd in [[1]]", "not not odd", "lock == lock"] {
        world.check(input, "True [opaque]");
    }
    world.check("odd[5]", "this needs Odd.__getitem__, and adb never runs .. instead");
    world.check("1 + odd", "this needs Odd.__radd__ .. instead");
    world.check("odd.x", "this needs Odd.__getattr__ .. instead");
    world.check("lock", "<lock object> [opaque]");
    world.check("lock.locked", "the contents of a 'lock' object are not recorded");
}

#[test]
fn the_programs_own_len_is_not_mistaken_for_pythons() {
    let mut world = World::new();
    world.name("len", Value::Int(1));
    world.open().check("len([])", "the program has its own `len` here .. ");
}

#[test]
fn cycles_end() {
    let mut world = World::new();
    let list = world.list_class();
    for name in ["a", "b"] {
        let id = world.log.new_object();
        let ring = world.fill(id, list, &[Value::Int(1), Value::Object(id)]);
        world.name(name, ring);
    }
    let world = world.open();
    world.check("[a, a], a == a", "([[1, [...]], [1, [...]]], True)");
    world.check("a == b", "the value contains itself or is over 20000 levels deep .. ");
    assert!(Heap::new(&world.trace).same(&world.value("a"), &world.value("b")).unwrap());
}

#[test]
fn deep_values_are_shown_down_to_the_limit() {
    let mut world = World::new();
    let list = world.list_class();
    let deep = (0..20_001).fold(Value::None, |inner, _| world.instance(list, &[inner]));
    world.name("deep", deep);
    let world = world.open();
    let nested = |core| format!("{}{core}{}", "[".repeat(20_000), "]".repeat(20_000));
    world.check("deep[0]", &nested("None"));
    world.check("deep", &(nested("…") + " [cut]"));
}

#[test]
fn values_that_share_too_much_are_cut() {
    let mut world = World::new();
    let list = world.list_class();
    let shared = (0..40).fold(Value::None, |inner, _| world.instance(list, &vec![inner; 1000]));
    let wide = world.list(&vec![shared; 2]);
    world.name("wide", wide);
    world.open().check("wide", "[[[[ .. … [cut]");
}

#[test]
fn previews_fit_their_room() {
    let world = World::new().open();
    let (heap, value) = (Heap::new(&world.trace), world.value("['é東', 1]"));
    let previews = [0, 1, 4, 8, 9].map(|room| heap.preview(&value, room).unwrap());
    assert_eq!(previews, ["", "…", "['é…", "['é東', …", "['é東', 1]"]);
}

#[test]
fn sameness_is_stricter_than_equality_but_for_nan() {
    let world = World::new().open();
    let same = |left, right| Heap::new(&world.trace).same(&world.value(left), &world.value(right)).unwrap();
    assert!(same("{'a': [1e999 * 0], 'b': {1, 2}}", "{'b': {2, 1}, 'a': [1e999 * 0]}"));
    for (left, right) in [("[1]", "[1.0]"), ("[1]", "(1,)"), ("{1: 2}", "{1: 3}"), ("0.0", "-0.0")] {
        assert!(!same(left, right), "{left} and {right}");
    }
}

#[test]
fn one_object_at_two_positions_is_the_same_until_a_part_changes() {
    let mut world = World::new();
    let (id, list) = (world.log.new_object(), world.list_class());
    let inner = world.fill(id, list, &[]);
    let Value::Object(outer) = world.list(&[inner]) else { unreachable!() };
    world.step();
    world.step();
    world.log.splice(id, 0..0, 1).push(&Value::None);
    let world = world.open();
    let same = |at| Heap::new(&world.trace).same(&Datum::object(outer, 1), &Datum::object(outer, at));
    assert_eq!([same(2).unwrap(), same(3).unwrap()], [true, false]);
}

#[test]
fn a_look_up_converts_no_other_item() {
    let mut world = World::new();
    let missing = Value::Long(adb_trace::ObjectId(999));
    let items = [missing.clone(), missing, Value::str("key"), Value::Int(1)];
    let dict = world.object(class("builtins.dict", Kind::Dict, &[]), &items);
    world.name("dict", dict);
    let world = world.open();
    world.check("dict['key'], len(dict)", "(1, 2)");
    assert!(matches!(Heap::new(&world.trace).repr(&world.value("dict")), Err(Error::Trace(_))));
}

#[test]
fn an_incomplete_object_is_in_doubt_when_shown_whole() {
    let mut world = World::new();
    let own = world.dict(&[("tag", Value::Int(1))]);
    let file = world.object(Class { incomplete: true, ..class("app.File", Kind::Instance, &["__dict__"]) }, &[own]);
    world.name("file", file);
    let world = world.open();
    world.check("file", "File(tag=1) [opaque]");
    world.check("file.tag", "1");
}

#[test]
fn the_gravest_doubt_is_kept() {
    let world = World::new().open();
    let heap = Heap::new(&world.trace);
    [Doubt::Opaque, Doubt::Interval, Doubt::Cut].into_iter().for_each(|doubt| heap.note(doubt));
    assert_eq!([heap.take_doubt(), heap.doubt()], [Some(Doubt::Interval), None]);
}

/// Every kind, with all the fields that any kind has, holding values that make no sense.
#[test]
fn malformed_objects_give_errors_and_no_panic() {
    use Kind::*;
    const KINDS: [Kind; 34] = [
        List,
        Tuple,
        Set,
        FrozenSet,
        Deque,
        Dict,
        OrderedDict,
        DefaultDict,
        Counter,
        Namespace,
        Instance,
        Dataclass,
        Model,
        Exception,
        Traceback,
        Enum,
        Scalar,
        Complex,
        Range,
        Slice,
        Date,
        Time,
        DateTime,
        TimeDelta,
        TimeZone,
        Decimal,
        Uuid,
        Path,
        ByteArray,
        Array,
        NdArray,
        Cell,
        Frame,
        Opaque,
    ];
    const FIELDS: &str = "__value__ __dict__ maxlen default_factory args name value real imag start stop \
        step year month day hour minute second microsecond tzinfo fold days seconds microseconds int \
        typecode itemsize dtype cell_contents";
    const BASES: [&str; 4] = ["builtins.dict", "builtins.list", "builtins.set", "builtins.bytes"];
    const INPUTS: &str = "X; X == Y; X < Y; X[0]; X[::-1]; X[Y]; len(X); not X; Y in X; X + Y; X - Y; \
        X * 2; X | Y; X / Y; -X; {X, Y}; X.name; X.shape; '%s' % (X,); '%d' % (X,); [*X]; \
        [*reversed(X)]; sorted([X, Y]); dict(X); sum(X); int(X); round(X, 1); abs(X); bytes(X); f'{X:5}'; vars(X); \
        type(X); isinstance(X, Y); X.count(Y); X.copy(); X.items(); X.get(Y); X.union(Y); X.title(); X.split(Y)";
    let fields: Vec<_> = FIELDS.split_whitespace().collect();
    let mut world = World::new();
    let mut pairs = Vec::new();
    for kind in KINDS {
        let class = world.log.add_class(Class {
            declared: strings(&["name"]),
            bases: strings(&BASES),
            ..class("builtins.Odd", kind, &fields)
        });
        let garbled = Value::Short(TextKind::Str, b"\x80<f8\xf0"[..].into());
        let fillings = [Value::Unbound, Value::Int(i64::MIN), Value::Int(i64::MAX), Value::Int(0), garbled];
        for (index, filling) in fillings.iter().enumerate() {
            for side in ["x", "y"] {
                let count = if index == 0 { 1 } else { fields.len() + 3 };
                let object = world.instance(class, &vec![filling.clone(); count]);
                world.name(&format!("{side}{kind:?}{index}"), object);
            }
            pairs.push(format!("{kind:?}{index}"));
        }
    }
    let world = world.open();
    for (name, input) in pairs.iter().flat_map(|name| INPUTS.split("; ").map(move |it| (name, it))) {
        let shown = world.show(&input.replace('X', &format!("x{name}")).replace('Y', &format!("y{name}")));
        assert!(!shown.starts_with("NameError") && !shown.starts_with("SyntaxError"), "{shown}");
    }
    assert!(world.show("xDate0").contains("is damaged (an object of class Odd is malformed)"));
}
