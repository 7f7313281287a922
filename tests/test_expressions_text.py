"""The text of an object is Python's own, or else it is marked."""

import ast
import builtins

from driver import record

PROGRAM = """
    from dataclasses import dataclass, field
    from enum import Enum, IntEnum

    @dataclass
    class Point:
        x: int
        hidden: int = field(default=0, repr=False)

    class Outer:
        @dataclass
        class Inner(Point):
            y: str = "y"

    @dataclass(repr=False)
    class Quiet(Point):
        y: int = 0

    @dataclass
    class Spoken(Point):
        def __repr__(self):
            return "spoken"

    @dataclass
    class Formatted(Point):
        def __format__(self, spec):
            return "formatted"

    Colour, Level = Enum("Colour", "RED"), IntEnum("Level", "LOW")

    class Role(str, Enum):
        USER = "user"

    class Loud(Enum):
        ON = 1
        def __repr__(self):
            return "loud"

    class Text(str):
        def __repr__(self):
            return "text"

    exact = [Point(1), Outer.Inner(2), Colour.RED, Level.LOW, Role.USER]
    values = [*exact, Quiet(3), Spoken(4), Formatted(5), Loud.ON, Text("a")]
    print([[f"{v}", f"{v!r}", repr(v), str([v])] for v in values])
"""

FORMS = ["f'{V}'", "f'{V!r}'", "repr(V)", "str([V])"]


def test_text_is_certain_only_where_it_is_pythons(tmp_path):
    recording = record(tmp_path, PROGRAM)
    with recording.replay() as replay:
        replay.do("end")
        for index, texts in enumerate(ast.literal_eval(recording.result.stdout)):
            for form, text in zip(FORMS, texts, strict=True):
                reply = replay.do("print " + form.replace("V", f"values[{index}]"))
                assert reply["certain"] or index >= int(replay.value("len(exact)")), (form, text)
                assert reply["repr"] == repr(text) or not reply["certain"], (form, text)


def test_the_built_in_exceptions_are_related_as_in_python(tmp_path):
    kinds = [it for it in vars(builtins).values() if isinstance(it, type) and issubclass(it, BaseException)]
    with record(tmp_path, "pass").replay() as replay:
        replay.do("end")
        known = [kind for kind in kinds if replay.attempt(f"print {kind.__name__}")["ok"]]
        listed = f"[{', '.join(kind.__name__ for kind in known)}]"
        table = replay.value(f"[[issubclass(a, b) for b in {listed}] for a in {listed}]")
    assert (len(known) > 35, table) == (True, repr([[issubclass(a, b) for b in known] for a in known]))
