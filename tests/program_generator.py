"""Random programs that change their data in every way that the recorder has to notice."""

import random

PRELUDE = """\
import asyncio, collections, contextlib, dataclasses, heapq, operator

@dataclasses.dataclass
class Box:
    items: list
    count: int = 0

@dataclasses.dataclass(slots=True)
class Slim:
    label: object

TOTAL = 0
SEEN = []

def push(target, value):
    target.append(value)
    return len(target)

def ticks(log):
    for turn in range(2):
        log.append(turn)
        yield turn

@contextlib.contextmanager
def noted(log):
    log.append("in")
    yield
    log.append("out")

async def waiter(log, name):
    log.append(name)
    await asyncio.sleep(0)
    log[-1] = name * 2

async def waiters(log):
    await asyncio.gather(waiter(log, "a"), waiter(log, "b"))
"""

# The large containers are past the size up to which the recorder checks an object whole.
VARIABLES = """\
global TOTAL
xs, ys, wide = [1, 2, 3], [[0], "y"], list(range(300))
table, index = {"a": 1, "b": [2]}, dict.fromkeys(range(200), 0)
box, slim, tags = Box([7]), Slim("s"), {1, 2}
queue, ring = collections.deque(range(40)), collections.deque(range(30), maxlen=30)
groups, ordered = collections.defaultdict(list), collections.OrderedDict(a=1, b=2)
data, text, n, shared = bytearray(b"ab"), "t" * 60, 1, 0
def bump(step):
    nonlocal shared
    shared += step
"""

CHOICES = {
    "list": ["xs", "ys", "wide", "box.items", "SEEN"],
    "dict": ["table", "index", "ordered"],
    "deque": ["queue", "ring"],
    "key": ["'a'", "'c'", "n", "7", "(1, n)", "None"],
    "at": ["0", "-1", "1", "n"],
    "value": [
        "n",
        "-n",
        "n / 3",
        "2 ** 70 + n",
        "None",
        "True",
        "'é' * n",
        "text",
        "[n]",
        "{'k': [n]}",
        "(n, [])",
        "b'x'",
    ],
}

STATEMENTS = [
    "n = (n * 7 + 3) % 11",
    "TOTAL += n",
    "bump(n)",
    "shared -= 1",
    "text += 'more ✓'",
    "text = text[3:] + str(n)",
    "xs = {list}",
    "ys = {list}[:40] + [{value}]",
    "xs, ys = ys, xs",
    "ys.append(xs)",
    "table['alias'] = xs",
    "{list}.append({value})",
    "{list}.append({value}); {list}.pop()",
    "{list}.extend([{value}, {value}])",
    "{list}.extend(ticks(SEEN))",
    "{list}.insert({at}, {value})",
    "{list}.pop()",
    "{list}.pop({at})",
    "{list}.reverse()",
    "{list}[{at}] = {value}",
    "{list}[1:3] = [{value}]",
    "del {list}[{at}]",
    "{list} += [{value}]",
    "wide[0], wide[-1] = wide[-1], wide[0]",
    "push({list}, {value})",
    "{dict}[{key}] = {value}",
    "del {dict}[{key}]",
    "{dict}.pop({key})",
    "{dict}.popitem()",
    "{dict}.setdefault({key}, []).append({value})",
    "{dict}.update(z={value})",
    "{dict} |= dict(w={value})",
    "ordered.move_to_end('a')",
    "groups[{key}].append({value})",
    "{deque}.append({value})",
    "{deque}.appendleft({value})",
    "{deque}.extend(range(n))",
    "{deque}.pop()",
    "{deque}.popleft()",
    "{deque}[{at}] = {value}",
    "{deque}.rotate(n)",
    "tags.add(n)",
    "tags -= set([n, 1])",
    "data.append(n)",
    "data[0] = n",
    "box.count += 1",
    "box.items = [{value}]",
    "box = Box([{value}], n)",
    "slim.label = {value}",
    "setattr(box, 'count', n)",
    "vars(box)['count'] = -n",
    "operator.setitem({dict}, {key}, {value})",
    "heapq.heappush(groups['heap'], n)",
    "list(map({list}.append, range(2)))",
    "ys = [push(SEEN, item) for item in range(2)]",
    "table['sum'] = sum(item * n for item in range(2))",
    "extra = [{value}]; del extra",
    "asyncio.run(waiters({list}))",
    "raise ValueError(n)",
]

BLOCKS = [
    "for turn in range(2):",
    "for turn in ticks({list}):",
    "for _ in map({list}.append, 'pq'):",
    "if n % 2:",
    "with noted({list}):",
]


def generate(seed, statements=45):
    chance = random.Random(seed)

    def fill(template):
        for name, choices in CHOICES.items():
            while f"{{{name}}}" in template:
                choice = chance.choice(choices)
                # Augmented assignment would make a global local.
                choice = "xs" if choice == "SEEN" and template.startswith("{list} +=") else choice
                template = template.replace(f"{{{name}}}", choice, 1)
        return template

    def guarded():
        return [
            "try:",
            f"    {fill(chance.choice(STATEMENTS))}",
            "except Exception as error:",
            "    n = len(error.args)",
        ]

    body = VARIABLES.splitlines()
    for _ in range(statements):
        if chance.random() < 0.2:
            body += [fill(chance.choice(BLOCKS)), *(f"    {line}" for line in guarded() + guarded())]
        else:
            body += guarded()
    return "\n".join(
        [PRELUDE, "def main():", *(f"    {line}" for line in body), "    return n", "", "main()", "TOTAL = -1", ""]
    )
