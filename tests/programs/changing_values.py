"""Variables that change in every way that `last` and `history` tell apart."""

import asyncio
import dataclasses
import threading
import types

LIMIT = 1  # limit set


@dataclasses.dataclass
class Item:
    price: int


def discount(order):
    order.price -= 1  # discounted


def restock(items):
    items.append(Item(9))  # restocked


async def note(log, word):
    await asyncio.sleep(0)
    log.append(word)  # noted


async def notes(log):
    await asyncio.gather(note(log, "a"))


def shop():
    global LIMIT
    order = {"items": [Item(5), Item(7)], "open": True}  # ordered
    first = order["items"][0]
    discount(first)  # discount called
    order["items"][1].price = 8  # sibling changed
    order["items"][0] = Item(4)
    first.price = 0
    order["open"] = True
    worker = threading.Thread(target=restock, args=(order["items"],))
    worker.start()
    worker.join()
    LIMIT += 1  # limit raised
    log = []
    asyncio.run(notes(log))
    return order  # shopped


def rings():
    holder = [[]]
    ring = holder[0]
    ring.append(ring)
    holder.clear()  # ring dropped
    ring.append(1)
    return holder  # rings done


def counter():
    count = 0  # count set

    def bump():
        nonlocal count
        count += 1  # count bumped

    return bump


def many():
    tally = 0
    while tally < 250:
        tally += 1


def long_values():
    rows = [{"name": f"row {number}", "tags": []} for number in range(40)]
    rows[30]["tags"].append("late")
    rows.insert(2, "new")
    story = "word " * 30
    story += "end"


def unseen():
    lock = types.SimpleNamespace(inner=threading.Lock())
    return lock


shop()
rings()
counter()()
many()
long_values()
unseen()
