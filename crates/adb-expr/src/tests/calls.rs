use adb_trace::{Class, Kind, TextKind, Value};

use super::check;
use super::world::{World, class, strings};
use crate::Expr;

#[test]
fn generators_stop_as_soon_as_the_answer_is_known() {
    check("any(n > 2 for n in range(10**12)), 3 in map(abs, range(10**12))", "(True, True)");
    check("next(1 // n for n in [1, 0]), next((n for n in [] if x), 'none')", "(1, 'none')");
    check("[a for a, _ in zip('ab', (1 // n for n in [1, 1, 0]))]", "['a', 'b']");
}

#[test]
fn an_iterator_that_is_the_result_shows_its_items() {
    check("(n * n for n in range(3))", "generator([0, 1, 4])");
    check("[map(str, [1])]", "[<map object>]");
}

#[test]
fn a_built_set_of_ints_is_shown_in_ascending_order() {
    check("{n % 4 for n in [7, 5, 6, 3]}, frozenset([2, 0]), {3} | {1}", "({1, 2, 3}, frozenset({0, 2}), {1, 3})");
}

#[test]
fn slices_are_built_and_classes_compared() {
    check("slice(2), slice(1, None), 'abcde'[slice(1, 5, 2)]", "(slice(None, 2, None), slice(1, None, None), 'bd')");
    check("issubclass(bool, int), issubclass(type([]), Sequence), issubclass(int, (str, bool))", "(True, True, False)");
    check("issubclass(1, int)", "TypeError: issubclass() arg 1 must be a class");
}

#[test]
fn only_free_variables_are_names() {
    let input = "[f'{$step}{k}' for k, v in d.items() if isinstance(v, A | b.C)] + sorted(v, key=lambda k: k + max)";
    assert_eq!(Expr::parse(input).unwrap().names(), ["d", "$step", "v", "max"]);
}

#[test]
fn dollar_names_work_in_every_place() {
    let mut world = World::new();
    let state = world.dict(&[("n", Value::Int(2))]);
    world.name("$state", state);
    world.open().check("[f'$a {$state.n=:{$state.n}}' for _ in $state]", "['$a $state.n= 2']");
}

#[test]
fn a_key_named_like_a_method_is_the_key_until_it_is_called() {
    check("{'items': 1}.items, {'items': 1}.items()", "(1, dict_items([('items', 1)]))");
    check("(lambda d: max(d, key=d.get))({'get': 1, 'b': 2})", "'b'");
    check("{}.items", "AttributeError: 'dict' object has no key 'items'; for the method, write .items()");
    check("{'facts': 1}.fact", "AttributeError: 'dict' object has no attribute or key 'fact'. Did you mean: 'facts'?");
    check("hasattr({'a': 1}, 'a')", "False");
    check("'a'.uper()", "AttributeError: .. Did you mean: 'upper'?");
}

#[test]
fn other_languages_are_answered_with_python() {
    let world = World::new().open();
    for (input, python) in [
        ("a && b", "`and`"),
        ("a || b", "`or`"),
        ("!a", "`not x`"),
        ("a != '&&' and !(b)", "`not x`"),
        ("a === 1", "`==`"),
        ("a !== 1", "`!=`"),
        ("$a ? b : c", "`b if a else c`"),
        ("$a?.b", "`x and x.name`"),
        ("a.map(b => b)", "`lambda x: …`"),
        ("x = 1", "`==`"),
        ("max(a, key=b) = f'{a!r} {b=}'", "`==` (column 15)"),
        ("a > 1 AND b", "`and`"),
        ("NOT a", "`not`"),
        ("a == “b”", "straight quotes"),
        ("a == `b`", "quotes"),
        ("[].length", "`len(x)`"),
        ("'a'.includes('a')", "`item in x`"),
        ("'a'.startsWith('a')", "`x.startswith(…)`"),
        ("1 == null", "`None`"),
        ("undefined", "`None`"),
        ("[true]", "`True`"),
        ("false", "`False`"),
    ] {
        let shown = world.show(input);
        assert!(shown.contains(&format!("write {python}")), "{input} gave {shown}");
    }
}

#[test]
fn nothing_is_changed_and_nothing_is_run() {
    check("[].append(1)", "append() changes the list, and a recording cannot be changed; write `x + [item]`");
    check("{}.pop(1)", "pop() changes the dict .. write `x[key]` or `x.get(key)`");
    check("open('a')", "`open` is not one of the builtins that adb evaluates .. ");
    let mut world = World::new();
    let (function, module) = (world.opaque(".plan", Kind::Function), world.opaque(".json", Kind::Module));
    world.name("plan", function);
    world.name("json", module);
    let world = world.open();
    for input in ["plan()", "sorted([1], key=plan)", "json.dumps(1)", "ValueError()"] {
        assert!(world.show(input).contains("adb never runs the program's code"), "{input}");
    }
}

#[test]
fn a_subclasss_method_is_not_taken_for_the_built_in_one() {
    let mut world = World::new();
    let method = world.opaque(".Own.get", Kind::Function);
    let Value::Object(namespace) = world.dict(&[("get", method)]) else { unreachable!() };
    for (name, namespaces) in [("own", vec![namespace]), ("library", vec![])] {
        let class = Class { namespaces, bases: strings(&["builtins.dict"]), ..class("app.Sub", Kind::Dict, &[]) };
        let object = world.object(class, &[Value::str("a"), Value::Int(1)]);
        world.name(name, object);
    }
    let world = world.open();
    world.check("own.get('a')", "'get' is a method, and adb never runs .. ");
    world.check("own.a, list(own.keys()), dict.get(own, 'a'), library.a", "(1, ['a'], 1, 1)");
    world.check("library.get('a')", "1 [opaque]");
    world.check("str(own)", "\"{'a': 1}\" [opaque]");
}

#[test]
fn classes_are_known_by_name() {
    let mut world = World::new();
    for (name, path) in [("ours", "httpx._errors.Timeout"), ("theirs", "requests.errors.Timeout")] {
        let error = world.object(Class { bases: strings(&["net.Failure"]), ..class(path, Kind::Instance, &[]) }, &[]);
        world.name(name, error);
    }
    let world = world.open();
    for classes in ["Timeout", "Failure", "'Failure'", "httpx.Timeout", "(int, (str, Failure))", "None | net.Failure"] {
        world.check(&format!("isinstance(ours, {classes}), isinstance(1.5, {classes})"), "(True, False)");
    }
    world.check("isinstance(theirs, httpx.Timeout), isinstance(ours, ToolMessage)", "(False, False)");
    world.check("isinstance(ours, alias.Timeout)", "True [opaque]");
    world.check("isinstance({}, Mapping), isinstance(1, Sequence), isinstance(True, int)", "(True, False, True)");
    world.check("isinstance(ours, (Timeout, Falure))", "no class named 'Falure' .. Did you mean: 'Failure'?");
}

#[test]
fn doubts_flow_through_every_operation() {
    let mut world = World::new();
    let cut = world.log.text(TextKind::Str, b"abc", Some(1000));
    world.name("cut", Value::Long(cut));
    world.name("redacted", Value::str("key=[redacted:1]"));
    let (id, list) = (world.log.new_object(), world.list_class());
    let unsure = world.fill(id, list, &[]);
    world.name("interval", unsure);
    world.step();
    world.log.doubt(id, 1);
    let world = world.open();
    let of_any = "'k' in X; [1 for _ in X]; any(X); f'{X}' > ''; len(set(X)); X.count('k'); next(reversed(X), 0)";
    let of_text = "X.startswith('k'); X.isdigit(); len(X.split()); 'a'.find(X); ''.join([X]) == ''; X.encode()[0]";
    for (name, inputs) in
        [("interval", vec![of_any]), ("cut", vec![of_any, of_text]), ("redacted", vec![of_any, of_text])]
    {
        for input in inputs.iter().flat_map(|inputs| inputs.split("; ")) {
            world.check(&format!("bool({})", input.replace('X', name)), &format!(" .. e [{name}]"));
        }
    }
    world.check("len(redacted)", "16 [redacted]");
    world.check("isinstance(redacted, str), type(interval) is list, hasattr(cut, 'x')", "(True, True, False)");
}

#[test]
fn only_what_depends_on_a_built_sets_order_is_in_doubt() {
    for input in
        ["[*S]", "str(S)", "next(iter(S))", "sorted(S, key=abs)", "max(S, key=abs)", "any(1 // (n + 1) + 1 for n in S)"]
    {
        check(&input.replace('S', "{1, -1}"), " ..  [opaque]");
    }
    check("sorted([*{1, 2}][0] for _ in 'a')", "[1] [opaque]");
    check("sorted(-n for n in {2, 1}), max({1, 2}), sum({1, 2}), all({1, 2}), [*{1}]", "([-2, -1], 2, 3, True, [1])");
    check("sorted([2, float('nan'), 1])", " .. ] [opaque]");
}

#[test]
fn a_loop_of_look_ups_agrees_with_single_ones_and_costs_no_more_than_the_loop() {
    let mut world = World::new();
    let keys = (0..40_000).map(Value::Int).chain([Value::str("[redacted:1]")]);
    let items: Vec<_> = keys.flat_map(|key| [key, Value::Int(1)]).collect();
    let dict = world.object(class("builtins.dict", Kind::Dict, &[]), &items);
    world.name("d", dict);
    let world = world.open();
    world.check("sum(d[n / 1] for n in range(40_000))", "40000");
    world.check("[d.get(key) for key in [*range(20), 'secret']][-1]", "None [redacted]");
}

#[test]
fn runaway_expressions_are_refused() {
    let huge = "list(range(10**12)); f'{1:9999999999}'; f'{1.0:.9999999999f}'; bytes(10**10); 'a'.zfill(10**10); \
        ('a' * 10**5).replace('', 'b' * 10**5); ('a' * 10**5).join('b' * 10**5); '\\t'.expandtabs(10**10); \
        [['a' * 10**7] for _ in range(10**6)]; sorted(range(10**12))";
    for input in huge.split("; ") {
        check(input, "this would build or compare over 512 MB .. ");
    }
    check("[not 'a' * 10**7 for a in range(10**6) for b in range(10**6)]", "this takes too many steps .. ");
    check("pow(3, 2**10**6 - 1, 2**10**6 + 1)", "this takes too many steps .. ");
    check("round(1, -10**10)", "this needs an int of over .. ");
    check("(lambda f: f(f))(lambda f: f(f))", "calls nest over 3000 levels deep .. ");
}

#[test]
fn what_a_loop_has_let_go_of_is_not_held_against_it() {
    check("sum('b' in 'a' * 10**7 for _ in range(100)), [n for n in range(60) if not 'a' * 10**7]", "(0, [])");
}

#[test]
fn values_that_nest_to_any_depth_are_freed() {
    // Doubling a function's calls four times over makes 65,536 of them.
    for wrap in ["[x]", "lambda: x", "zip(x)", "{1: x}.values()"] {
        let input = format!("(lambda t: t(t)(t)(t)(lambda x: {wrap})([]) is None)(lambda f: lambda x: f(f(x)))");
        check(&input, "False");
    }
}
