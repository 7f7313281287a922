"""Holds `print EXPR` against CPython's own `eval` and `repr`, over the values of one recorded program."""

import ast
import json
import os
import random
import re
import struct
import sys

import pytest
from driver import PROGRAMS, record, run
from expression_grammar import FORMS, fill, of_kind

PROGRAM = PROGRAMS / "every_kind.py"

SEEDS = range(int(os.environ.get("ADB_TEST_SEEDS", "1")))

# It runs in a process of its own for the recording's hash seed, on which the order of sets depends.
ORACLE = """
import json, runpy, sys, warnings

def answer(expression):
    try:
        return {"repr": repr(eval(expression, names))}
    except Exception as error:
        return {"raises": type(error).__name__}

warnings.simplefilter("ignore")
names = runpy.run_path(sys.argv[1], run_name="__main__")
print(json.dumps([answer(expression) for expression in json.load(sys.stdin)]))
"""

AS_IN_PYTHON = r"""
text; unicode; data; huge; numbers; nested; members; frozen; tags; ring; queue; ordered; groups; counts; point; name
order; key; plan; space; color; level; role; access; day; noon; moment; east; utc; delay; instant; price; tiny; ident
path; relative; wave; span; cut; buffer; packed; singles; score; error; no_file; Order; Color; Access; Point
text[1]; text[::-1]; text[-3:]; len(text); text[99]; '東' in text; 1 in text; data[-1]; data[1:]; 97 in data
nested['a'][1]['b'][0]; nested[3.0]; nested[1, 2]; nested['user']; nested[role]; nested['z']; nested[[]]; [*nested]
numbers[level]; numbers[::2]; numbers[1.0]; numbers[::0]; 1 in numbers; ring[1]['ring'] is ring; ring == ring
members - frozen == {3, 'x'}; frozen & {2}; frozen == {1, 2}; {1, 2} in {frozen}; tags | tags; members[0]
queue[-1]; queue[1:]; queue + queue; queue * 2; queue.maxlen; queue == [1, 2, 3]
ordered == {'a': 2, 'b': 1}; ordered | {'c': 3}; {'c': 3} | ordered; groups | {}; groups['a']; counts['z']; counts | {}
chain['a']; chain['b']; chain['z']; len(chain); 'b' in chain; wrapped['a']; wrapped['z']; rows[-1]; len(rows); not rows
point.y; point[0]; point + (3,); point == (1, [2]); point._fields; point.z; name + '!'
name == 'ann'; len(name); plan in nested; order in nested; key in nested; {space}; rows in members; np.__name__
order.items; order == reorder; order is reorder; order < reorder; order.__dict__; key.name; {key: 1}[key]; len(order)
plan.steps; plan.note; plan._tries; plan == replan; plan.nothing; space.b; space == space; account.owner
account.currency; Account.currency; account.__class__.__name__; account == account; account + 1; not account
message.content; message.tool_calls[0]['args']; message.type
color.name; color.value; color is Color.RED; color == Color.GREEN; color == 1; color < color; Level.LOW < level
level + 1; level == 2; role == 'tool'; role[0]; role in ('tool',); not access; access.value
day.year; day + delay; day - delay; day - day; day < moment; day == moment; moment + delay; moment - moment
east == utc; east - utc; east.tzinfo; moment < utc; moment == utc; noon.second; utc.tzinfo == east.tzinfo
-delay; delay * 3; delay * 0.37; delay / 2; delay // 7; delay / delay; delay % -delay; delay < instant; not instant
price == 1.5; price > 1; tiny < 0; price == '1.50'; not tiny; {1.5: 'a'}[price]; ident.hex; ident.int; ident.version
path.name; path.stem; path.suffix; path.parts; path.parent; path / 'b/../c'; '/' / relative; relative.suffix
relative.parent; path == path.parent / path.name; path < relative; wave.imag; wave * wave; 1 / wave; wave < 1
span[-1]; span[1:4]; span[::-1]; len(span); 8 in span; 8.0 in span; span == span[:]; numbers[cut]; cut.step
buffer[0]; buffer[1:]; buffer + data; data + buffer; buffer == b"a'\0"; packed[1]; packed[::2]; len(packed); 3 in packed
grid.shape; grid.dtype; grid[1]; grid[1, -1]; grid[:, 0]; grid[2]; len(grid); grid.size; not grid; grid[1][0] + 1
singles[0]; singles[0] == 0.1; words[1]; words.dtype; large.shape; score > 0.5; score * 2; numbers[grid[0, 1]]
error.args; error.__cause__; error.__context__; error.__traceback__.tb_lineno; no_file.errno; no_file.filename
'%s %s %s %s %s' % (day, noon, moment, east, delay); '%s %s %s %s' % (price, ident, path, wave); '%.1f' % price
'%s %s %s %s %s' % (color, level, role, access, name); '%s|%s|%s' % (error, error.__cause__, no_file)
words[0] == 'a'; len(words[1]); score == None; grid[0, 0] != 'a'; blank is ...; blank
'%(a)s' % nested; '%a' % text; '%s' % point; '%s %d' % (score, grid[1, 1]); '' % nested; '' % 1
unicode.lower(); unicode.upper(); unicode.title(); unicode.casefold(); unicode.swapcase(); unicode.split()
[c.title() for c in unicode if c.title() != c.upper()]; unicode.splitlines(); [int(c) for c in unicode if c.isdecimal()]
[''.join(filter(test, unicode)) for test in (str.isalpha, str.isalnum, str.isdigit, str.isnumeric, str.isidentifier)]
[''.join(filter(test, unicode)) for test in (str.islower, str.isupper, str.istitle, lambda c: ('a' + c).isidentifier())]
ordered.keys(); ordered.copy(); groups.get('z'); groups.copy(); counts.total(); list(counts.elements()); queue.copy()
chain.get('b'); list(chain.items()); list(wrapped.values()); rows.index(2); span.index(8); span.count(3); point.count(1)
name.upper(); role.title(); doubling.get('a'); sorted(tags.union([2])); list(members); list(reversed(nested.items()))
vars(order); vars(key); vars(1); vars(space); type(order) is Order; type(point).__name__; type(None); type(len); len
type(nested) is dict; type(ordered) == dict; isinstance(level, int); isinstance(message, AIMessage); isinstance(1, 2)
isinstance(path, PurePosixPath); isinstance(grid, np.ndarray); isinstance(moment, date); isinstance(error, LookupError)
isinstance(score, float); isinstance(Order, type); isinstance(nested, collections.abc.Mapping); type(error) is KeyError
getattr(message, 'tool_call_id', None); hasattr(message, 'tool_calls'); hasattr(nested, 'a'); getattr(nested, 'a')
hasattr(order, 'tax'); hasattr(plan, 'tax'); hasattr(None, 'x'); callable(Order); callable('a'.upper); callable(text)
int(price); float(price); int(score); round(score); f'{score:.1f} {day} {path} {error!r}'; abs(delay); abs(wave)
int(ident); [row.shape for row in grid]; sum(grid[1]); delay.total_seconds(); 2.0.is_integer(); 255 .bit_count()
[text for text in text]; [n for n in numbers for n in [n]]; [(next(it), list(it)) for it in [iter(span)]]; next(span)
list(next(iter(n)) for n in [[]]); list(map(lambda n: next(iter(n)), [[1], []])); next(iter('')); text(); len(1, 2)
sorted(numbers); sorted(span, cmp=1); dict(a=1, **{'a': 2}); dict(**{1: 2}); str.upper(1); [a for a, b in ['abc']]
"""

OWN_WORDS = {
    "account": "Account(owner='ann')",
    "grid": "array([[0, 1, 2], [3, 4, 5]])",
    "groups['new']": "[]",
    "Account.__name__, np, Account.balance is None": "('Account', <module 'numpy'>, False)",
    "doubling": "{'a': 1}",
    "nested.a[1].b, chain.b, message.tool_calls[0].args.x": "((2,), 3, 1)",
    "[isinstance(message, it) for it in ('BaseMessage', 'ToolMessage')]": "[True, False]",
    "isinstance(message, ToolMessage | langchain_core.messages.BaseMessage)": "True",
    "zip('ab', span)": "zip([('a', 2), ('b', 5)])",
}

IN_DOUBT = {
    "doubling['a']": ("1", "opaque"),
    "large": ("array(…, shape=(300, 400), dtype=float64)", "cut"),
    "'%s' % account": ("\"Account(owner='ann')\"", "opaque"),
    "hasattr(path, 'exists')": ("False", "opaque"),
    "Account.balance": ("<property object>", "opaque"),
}

REFUSED = {
    "account.balance": "is a property",
    "account.ownr": "Did you mean: 'owner'?",
    "large[0, 0]": "were not recorded",
    "price * 2": "cannot compute",
    "grid + 1": "cannot compute",
    "access & Access.READ": "cannot compute",
    "Account('bob')": "never runs the program's code",
    "message.pretty_repr()": "never runs the program's code",
    "np.sum(grid)": "never runs the program's code",
    "numbers.sort()": "write `sorted(x)`",
    "isinstance(message, AIMesage)": "Did you mean: 'AIMessage'",
    "nested.usr": "Did you mean: 'user'?",
}

INTS = ["0", "1", "2", "-1", "-3", "7", "255", "True", "level", "huge", "2**53 + 1", "2**63", "-2**63", "2**63 - 1"]
FLOATS = ["0.0", "-0.0", "0.1", "-2.5", "3.0", "1e16", "1e-7", "1e308", "1e999", "2.0**53"]
SEQUENCES = ["text", "''", "'ab'", "data", "buffer", "numbers", "[]", "[1, 2]", "(1, 2.0)", "point", "span", "queue"]
OTHERS = ["None", "nested", "ordered", "frozen", "order", "color", "role", "day", "moment", "utc", "delay", "path"]
ARITHMETIC = ["+", "-", "*", "/", "//", "%", "&", "|", "^"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]


def number(rng, depth=3):
    if depth == 0 or rng.random() < 0.2:
        return f"({rng.choice(INTS * 2 + FLOATS)})"
    left, right = number(rng, depth - 1), number(rng, depth - 1)
    return rng.choice(
        [
            *[f"({left} {rng.choice(ARITHMETIC[:6])} {right})"] * 4,
            f"({left} {rng.choice(ARITHMETIC + COMPARISONS)} {right})",
            f"({left} {rng.choice(['**', '<<', '>>'])} {rng.randint(-2, 9)})",
            f"({rng.choice('-+~')}{left})",
        ]
    )


def any_float(rng):
    (value,) = struct.unpack("d", rng.randbytes(8))
    return f"{value!r}, {rng.randint(1, 999) / 2 ** rng.randint(0, 60)!r}".replace("nan", "0")


def complex_number(rng):
    left, right = (rng.choice(["wave", "2j", "(-0j)", "(0.1+7j)", "3", "-0.0", "2.5"]) for _ in "ab")
    return f"{left} {rng.choice(['+', '-', '*', '/', '==', '<'])} {right}"


def sliced(rng):
    bounds = (rng.choice(["", "", "None", "10**18", "-10**18", *map(str, range(-7, 8))]) for _ in range(3))
    return f"{rng.choice(SEQUENCES)}[{':'.join(bounds)}]"


def mixed(rng, depth=2):
    if depth == 0:
        return f"({rng.choice(INTS[:9] + FLOATS[:5] + SEQUENCES + OTHERS)})"
    first, second, third = (mixed(rng, rng.randrange(depth)) for _ in range(3))
    return rng.choice(
        [
            f"({first} {rng.choice(['+', '-', '*', '/', '|', 'and', 'or'])} {second})",
            f"({first} {rng.choice([*COMPARISONS, 'in', 'not in'])} {second})",
            f"({first} {rng.choice(COMPARISONS)} {second} {rng.choice(COMPARISONS)} {third})",
            f"({first} if {second} else {third})",
            f"{first}[{second}]",
            f"[{first}, len({second})]",
            f"(not {first}, {second})",
        ]
    )


def formatted(rng):
    flags = "".join(rng.sample("-+ #0", rng.randrange(3)))
    spec = flags + rng.choice(["", "1", "9", "25"]) + rng.choice(["", ".", ".0", ".3", ".20"])
    return f"'<%{spec}{rng.choice('sradixXoeEfFgGc')}>' % ({rng.choice([*INTS, *FLOATS, 'text', 'None'])},)"


def specified(rng):
    parts = [["<", ">", "^", "=", "0=", "é^"], "+- ", "z", "#", "0", ["1", "8", "13"], ",_", [".0", ".2", ".17", "."]]
    spec = "".join(rng.choice(part) for part in parts if rng.random() < 0.3)
    value = rng.choice([*INTS, *FLOATS, "-0.004", "1234567.891", "-1234567", "100.0", "text", "None"])
    spec += rng.choice(["", "", "", *"sbcdoxXeEfFgG%"])
    forms = [f"f'{{{value}:{spec}}}'", f"format({value}, '{spec}')", f"'{{0:{{1}}}}'.format({value}, '{spec}')"]
    return rng.choice(forms).replace("level", "12")


def template(rng):
    pieces = ["{}", "{0}", "{1[0]}", "{k}", "{k.real}", "{!r}", "{{", "}}", "{:{}}", " "] * 3 + [*"{}[]!:.0kr"]
    return f"{''.join(rng.choices(pieces, k=rng.randint(1, 4)))!r}.format(4, 'é', 2, k=1.5)"


def called(rng):
    return of_kind(rng, rng.choice(["int", "float", "bool", "str", "str", "bytes", "list", "dict"]), 4)


def mistyped(rng):
    """A call in which one argument may be of any kind."""
    form = rng.choice([form for kind in ("int", "str", "list", "bool") for form in FORMS[kind] if "(<" in form])
    stray = rng.choice(["<small>", "<word>", "<list>", "None", "0.5", "ordered", "..."])
    return fill(rng, re.sub(r"(?<=\w\()<\w+>", stray, form, count=1), 1)


def over_a_set(rng):
    forms = (
        "list(S) | sorted(S) | sorted(S, key=<test>) | max(S, key=<test>) | min(S) | sum(S) | sum(n / 10 for n in S)"
    )
    forms += " | any(6 // n for n in S) | next(iter(S), 0) | str(S) | dict(enumerate(S)) | len({-n for n in S})"
    return fill(rng, rng.choice(forms.split(" | ")).replace("S", "<set>.union([9, 0, 17, -8])"), 2)


def generated(generate, count=600):
    rngs = (random.Random(f"{generate.__name__}{seed or ''}") for seed in SEEDS)
    return [generate(rng) for rng in rngs for _ in range(count)]


QUESTIONS = {
    "table": [expression for line in AS_IN_PYTHON.strip().split("\n") for expression in line.split("; ")],
    **{each.__name__: generated(each) for each in (number, any_float, complex_number, sliced, mixed, formatted)},
    **{each.__name__: generated(each) for each in (specified, template, mistyped)},
    "called": generated(called, 2000),
}
OVER_A_SET = generated(over_a_set, 200)


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    with record(tmp_path_factory.mktemp("expressions"), PROGRAM).replay() as replay:
        replay.go_to("ready")
        yield replay


@pytest.fixture(scope="module")
def answers():
    expressions = [expression for group in (*QUESTIONS.values(), OVER_A_SET) for expression in group]
    result = run(sys.executable, "-c", ORACLE, PROGRAM, stdin=json.dumps(expressions))
    assert result.returncode == 0, result.stderr
    return dict(zip(expressions, json.loads(result.stdout), strict=True))


def outcome(reply):
    if not reply["ok"]:
        return {"raises": reply["error"].split(":")[0]}
    return {"repr": reply["repr"]} if reply["certain"] else reply


@pytest.mark.parametrize("group", QUESTIONS)
def test_an_expression_gives_what_python_gives(replay, answers, group):
    # adb does not know the characters that are new in Unicode 17.
    questions = [it for it in QUESTIONS[group] if sys.version_info < (3, 15) or "unicode" not in it]
    outcomes = {expression: outcome(replay.attempt(f"print {expression}")) for expression in questions}
    wrong = [f"{it}: {got}, not {answers[it]}" for it, got in outcomes.items() if got != answers[it]]
    assert not wrong, "\n".join(line[:300] for line in wrong)
    assert sum("repr" in got for got in outcomes.values()) > len(outcomes) / 4


def test_what_depends_on_the_order_of_a_built_set_is_marked(replay, answers):
    replies = {expression: replay.attempt(f"print {expression}") for expression in OVER_A_SET}
    certain = {expression: outcome(reply) for expression, reply in replies.items() if reply.get("certain")}
    assert certain == {expression: answers[expression] for expression in certain}
    assert len(replies) / 4 < len(certain) < len(replies)


def test_no_attribute_of_a_message_or_a_built_in_value_is_denied_for_certain(replay):
    values = "message plan text data buffer numbers nested members frozen queue ordered groups counts span delay chain"
    values += " wrapped rows space point huge 1.5 True None nested.keys() nested.items() ordered.values()"
    listed = run(sys.executable, "-c", ORACLE, PROGRAM, stdin=json.dumps([f"dir({it})" for it in values.split()]))
    for value, names in zip(values.split(), json.loads(listed.stdout), strict=True):
        public = [name for name in ast.literal_eval(names["repr"]) if not name.startswith("__")]
        replies = {name: replay.do(f"print hasattr({value}, {name!r})") for name in public}
        assert not [name for name, reply in replies.items() if reply["certain"] and reply["repr"] != "True"], value


@pytest.mark.parametrize(("expression", "shown"), OWN_WORDS.items())
def test_what_python_would_hide_or_run_code_for_is_shown_by_its_structure(replay, expression, shown):
    assert replay.value(expression) == shown


def test_a_message_is_shown_with_all_its_fields(replay):
    shown = replay.value("message")
    assert shown.startswith("AIMessage(content='hi', additional_kwargs={}")
    assert "tool_calls=[{'name': 'add', 'args': {'x': 1}, 'id': '1', 'type': 'tool_call'}]" in shown


@pytest.mark.parametrize(("expression", "expected"), IN_DOUBT.items())
def test_a_guess_is_marked(replay, expression, expected):
    reply = replay.do(f"print {expression}")
    assert not reply["certain"]
    assert (reply["repr"], reply["doubt"]) == expected


@pytest.mark.parametrize(("expression", "reason"), REFUSED.items())
def test_what_cannot_be_known_is_refused_with_the_reason(replay, expression, reason):
    assert reason in replay.attempt(f"print {expression}")["error"]
