"""`find` in variables and output."""

import pytest
from driver import adb, record

PROGRAM = '''
    """A docstring about a walrus."""
    import dataclasses
    import uuid

    @dataclasses.dataclass
    class Order:
        notes: list

    def grow():
        text = "x" * 300
        for letter in "Éclair, and more":
            text += letter  # growing
        return len(text)

    def wander():
        order = Order([])
        order.notes.append({"animal": "a " + "Walrus"})
        price = 4000 + 711  # after
        wide, part, label = 2**70, price / 2, f"no. {price}1"
        print("one", "two")
        same = order.notes[0]["animal"]
        password = "".join(["sk-ant-api03-", "Zq7" * 12])
        small, large = uuid.UUID(int=0xABCDEF), uuid.UUID(int=2**128 - 2)
        grow()
        for number in range(30):
            line = f"row {number}"

    wander()
'''


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("find"), PROGRAM)


def names(replay, text):
    return [it["expression"] for it in replay.do(f"find {text}")["appearances"]]


def test_it_goes_to_the_first_appearance_from_anywhere(recording, replay):
    replay.do("end")
    reply = replay.do("find walrus")
    assert (reply["stop"]["reason"], reply["stop"]["line"]) == ("found", recording.line("after"))
    first = reply["appearances"][0]
    assert (first["holder"], first["expression"]) == ("variable", "order.notes[0]['animal']")
    assert first["excerpt"] == {"before": "a ", "matched": "Walrus", "after": ""}
    assert replay.value(first["expression"]) == "'a Walrus'"
    replay.do("reverse-step")
    assert replay.value("order.notes") == "[]"


def test_capitals_make_case_matter_and_quotes_are_optional(replay):
    assert names(replay, "a Walrus") == names(replay, "'a\\x20Walrus'") == names(replay, '"a walrus"')
    position = replay.do("where")["position"]
    assert "in no recorded text or number" in replay.attempt("find WALRUS")["error"]
    assert replay.do("where")["position"] == position
    assert "usage: find TEXT" in replay.attempt("find")["error"]


def test_a_uuid_object_is_found_by_its_text(replay):
    assert names(replay, "00000000-0000-0000-0000-000000abcdef") == ["small.int"]
    assert names(replay, "ffffffff-ffff-ffff-ffff-fffffffffffe") == ["large.int"]


def test_a_key_is_found_and_the_name_of_a_variable_is_not(replay):
    (found,) = replay.do("find animal")["appearances"]
    assert (found["expression"], found["is_key"]) == ("order.notes[0]", True)
    assert "in no recorded text or number" in replay.attempt("find wander")["error"]


def test_a_number_is_found_as_a_number_and_in_quotes_as_a_text(replay):
    assert names(replay, "4711") == ["price"]
    assert names(replay, "'4711'") == ["label"]
    assert names(replay, "2355.5") == ["part"]
    assert names(replay, 2**70) == ["wide"]


def test_a_text_that_grows_appears_once_when_it_is_complete(replay):
    assert names(replay, "xéclair") == ["text"]
    assert replay.value("text[-7:]") == "'xÉclair'"


def test_the_pieces_of_a_print_are_one_text(replay):
    (found,) = replay.do("find one two")["appearances"]
    assert (found["holder"], found["subject"]) == ("output", "stdout")


def test_a_secret_cannot_be_found_and_it_says_why(replay):
    assert "redacted" in replay.attempt("find Zq7Zq7")["error"]


def test_the_list_is_bounded_and_the_search_goes_on_both_ways(recording, replay):
    reply = replay.do("find row ")
    assert (reply["total"], len(reply["appearances"])) == (30, 12)
    for command, row in [("find-next", 1), ("find-next", 2), ("reverse-find", 1), ("find-next row 2", 2)]:
        replay.do(command)
        assert replay.value("line") == f"'row {row}'"
    replay.do("end")
    assert "no further" in replay.attempt("find-next row")["error"]
    assert "leaves out the last 18" in adb("replay", recording.trace, "-c", "find row").stdout
