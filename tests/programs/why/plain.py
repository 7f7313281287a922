"""Plain Python, with one route for each way that a value travels.

A line that calls `ask` is where `why` is asked about the argument. Each line of a route has a mark.
"""

import asyncio
import contextlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

LIMIT = 7  # limit
SETTINGS = {"tone": "dry"}  # settings


def ask(value):
    return value


def names():
    first = "seed"  # names born
    unrelated = "seed"
    second = first  # names copied
    ask(second)  # ask names
    count = 1
    count = 1  # names again
    ask(count)  # ask again
    return unrelated


def unpacking():
    a = 1  # unpack a
    b = 1  # unpack b
    left, (middle, *rest) = (  # unpack
        a,
        [b, 5, 6],
    )
    ask(middle)  # ask unpacking
    return left, rest


def displays():
    city = "Porto"  # display born
    other = "Porto"
    record = {"name": other, "home": {"city": city}, "size": len(other)}  # display built
    wider = {**record, "extra": other}  # display spread
    ask(wider["home"]["city"])  # ask displays


def text():
    short = "ok"
    long = "a rather long sentence"  # text born
    both = f"{short}: {long}!"  # text joined
    loud = both.upper().strip()  # text shouted
    ask(loud)  # ask text


def choices(flag):
    yes = 3
    no = 3  # choice born
    picked = yes if flag else no  # choice picked
    empty = ""
    result = empty or picked  # choice or
    ask(result)  # ask choices
    mood = SETTINGS.get("mood", "calm")  # choice default
    ask(mood)  # ask default
    tone = SETTINGS.get("tone", "calm")  # choice found
    ask(tone)  # ask found


def guessing():
    one = 2  # guess one
    two = 2
    larger = max(one, two)  # guess picked
    ask(larger)  # ask guessing
    queue = [one, two]  # guess queued
    queue.pop(0)
    ask(queue[0])  # ask shifted
    queue = [one]  # guess single
    queue.insert(0, two)
    ask(queue[0])  # ask inserted


def in_place():
    items = []
    first = "x"  # place first
    second = "x"
    items.append(first)  # place appended
    items.append(second)
    items.insert(0, "z")
    ask(items[1])  # ask appended
    table = {}
    alias = table
    alias["k"] = first  # place stored
    table.update({"j": second})
    ask(table["k"])  # ask stored
    table.update(k=LIMIT)  # place updated
    ask(table["k"])  # ask updated


@dataclass
class Point:
    x: int
    y: int


class Box:
    def __init__(self, content):
        self.content = content  # box kept

    def open(self, times=2):  # box default
        ask(times)  # ask parameter default
        return self.content  # box opened


def objects():
    a = 4
    b = 4  # point born
    point = Point(a, b)  # point made
    ask(point.y)  # ask point
    gift = "ring"  # box born
    box = Box(gift)  # box made
    out = box.open()  # box out
    ask(out)  # ask box


def pick(first, second, *rest, key=None, **more):
    ask(second)  # ask positional
    ask(rest[0])  # ask starred
    ask(key)  # ask keyword
    ask(more["extra"])  # ask keywords


def arguments():
    a = 0
    b = 0  # argument b
    c = 0  # argument c
    d = 0  # argument d
    tail = [b, c]  # argument tail
    named = {"extra": c}  # argument named
    pick(a, *tail, key=d, **named)  # argument call


def double(number):
    try:
        return number * 2  # doubled
    finally:
        print(end="")


def loops():
    a = 5
    b = 5  # loop born
    for index, item in enumerate([a, b + 1]):  # loop enumerated
        if index == 1:
            ask(item)  # ask enumerated
    both = [b, a]  # loop listed
    for item in both:  # loop taken
        ask(item)  # ask loop
    for key, item in {"a": a, "b": b, "c": a}.items():  # loop items
        if key == "b":
            ask(item)  # ask items
    total = 0
    for step in range(300):  # total step
        total += step  # total added
    ask(total)  # ask total
    following = 1  # recurrence born
    for _ in range(100):
        kept = following  # recurrence kept
        following = kept * 3 % 101  # recurrence next
    ask(following)  # ask recurrence


def comprehensions():
    low = 1
    high = 30  # comprehension born
    numbers = [low, high, 2]  # comprehension source
    doubled = [double(number) for number in numbers if number > 1]  # comprehension made
    ask(doubled[0])  # ask comprehension
    by_name = {f"n{number}": number for number in numbers}  # comprehension keyed
    ask(by_name["n30"])  # ask keyed


def words(prefix):
    yield "first"
    yield prefix  # generator yielded


@contextlib.contextmanager
def opened():
    handle = "handle"  # with born
    yield handle  # with yielded


def statements():
    word = "second"  # generator born
    for last in words(word):  # generator taken
        if last != "first":
            ask(last)  # ask generator
    with opened() as resource:  # with entered
        pass
    ask(resource)  # ask with
    if (size := LIMIT) > 3:  # walrus
        ask(size)  # ask walrus
    command = {"go": ["north", word]}  # match subject
    match command:
        case {"stop": target}:
            pass
        case {"go": [_, target]}:  # match case
            ask(target)  # ask match
    try:
        raise ValueError(word)  # raised
    except ValueError as error:  # caught
        ask(error)  # ask caught
    kept = word  # failure kept
    with contextlib.suppress(ValueError):
        kept = int(word)
    ask(kept)  # ask failure


def scopes(start):
    current = start

    def advance():
        nonlocal current
        current = LIMIT  # closure set

    def show():
        ask(start)  # ask closure parameter
        ask(current)  # ask closure

    advance()
    show()


def libraries():
    raw = '{"team": "platform"}'  # json born
    team = json.loads(raw)["team"]  # json parsed
    ask(team)  # ask json
    seven = json.loads("7")  # constant parsed
    ask(seven)  # ask constant
    process = os.getpid()  # library called
    ask(process)  # ask library
    seeds = [11, 21]  # pool born
    with ThreadPoolExecutor(1) as pool:
        results = list(pool.map(double, seeds))  # pool mapped
    ask(results[1])  # ask pool


async def fetch(query):
    await asyncio.sleep(0)
    return query  # fetched


async def awaiting():
    query = "needle"  # await born
    found = await fetch(query)  # awaited
    ask(found)  # ask await
    both = await asyncio.gather(fetch("hay"), fetch(query))  # gathered
    ask(both[1])  # ask gather


def building():
    fact = "owls hunt at night"  # building born
    prompt = "Say: "
    prompt += fact  # building added
    prompt += "!"  # building ended
    ask(prompt)  # ask building
    other = "bats do too"  # building other
    text = ""
    for line in (fact, other):
        text += line
    ask(text)  # ask rounds
    both = f"{other}, {fact}" if other else ""
    ask(both)  # ask tested
    lines = [fact, other]
    shouts = [line.upper() for line in lines]
    ask(shouts)  # ask all items
    points = [Point(0, 0), Point(fact, 0)]  # building listed
    ask(points)  # ask written out


class Shelf:
    def __init__(self, item):
        self.item = item  # shelf kept

    @property
    def top(self):
        return self.item  # shelf top


def unseen():
    zero = 0  # unseen born
    scores = {"best": 0}
    scores["best"] = zero  # unseen stored
    scores["other"] = 0
    ask(scores["best"])  # ask stored again
    shelf = Shelf(zero)  # shelf made
    top = shelf.top  # shelf read
    ask(top)  # ask property
    # fmt: off
    mood = "calm"  # guard first
    if zero: mood = "wild"  # noqa: E701
    ask(mood)  # ask guard failed
    if not zero: mood = "calm"  # noqa: E701  # guard passed
    ask(mood)  # ask guard passed
    if os.getpid() < 0: mood = "wild"  # noqa: E701
    ask(mood)  # ask guard unknown
    # fmt: on


names()
building()
unseen()
unpacking()
displays()
text()
choices(False)
guessing()
in_place()
objects()
arguments()
loops()
comprehensions()
statements()
scopes("begin")  # closure call
libraries()
asyncio.run(awaiting())
