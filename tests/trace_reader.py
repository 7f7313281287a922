"""A second reader, which follows docs/trace-format.md alone. It replays the whole trace and uses no index."""

import json
import re
import sqlite3
import struct
from contextlib import closing
from io import BytesIO

import msgpack
from blake3 import blake3
from zstandard import decompress

UNBOUND = object()


class Stream(BytesIO):
    def number(self):
        byte = self.read(1)[0]
        return byte if byte < 0x80 else byte - 0x80 + (self.number() << 7)


class Ids:
    highest = previous = 0

    def read(self, stream):
        offset, mode = divmod(stream.number(), 4)
        self.previous = (offset, self.highest + offset, self.highest - offset, self.previous + offset)[mode]
        self.highest = max(self.highest, self.previous)
        return self.previous


class Reference(int):
    pass


def decode_text(kind, data):
    return data.decode("utf-8", "surrogatepass") if kind == 0 else data if kind == 1 else int(data, 16)


def row_hash(cells):
    hasher = blake3()
    for cell in cells:
        match cell:
            case None:
                tag, data = b"n", b""
            case int():
                tag, data = b"i", struct.pack("<q", cell)
            case str():
                tag, data = b"t", cell.encode()
            case bytes():
                tag, data = b"b", cell
        hasher.update(tag + struct.pack("<Q", len(data)) + data)
    return int.from_bytes(hasher.digest())


def extended(base, tail):
    repeated = re.match(rb"\[redacted:\d+\]", tail)
    return base + (tail[repeated.end() :] if repeated and base.endswith(repeated[0]) else tail)


def read_events(column):
    latest = {"position": 0, "micros": 0, "id": 0}

    def advance(register, difference):
        latest[register] += (difference >> 1) ^ -(difference & 1)
        return latest[register]

    for position, micros, *middle, fields in msgpack.unpackb(column):
        for _, value in fields:
            for key in value.keys() & {"long", "object"} if isinstance(value, dict) else ():
                value[key] = advance("id", value[key])
        yield [advance("position", position), advance("micros", micros), *middle, fields]


class Reader:
    def __init__(self, path):
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            names = ("metadata", "spans", "sources", "summaries", "chunks", "blobs", "seal")
            self.tables = {name: database.execute(f"SELECT * FROM {name} ORDER BY 1").fetchall() for name in names}
        seal = 0
        for name in names[:4]:
            for row in self.tables[name]:
                seal ^= row_hash((name, *row))
        assert seal == int.from_bytes(self.tables["seal"][0][1])
        self.metadata = json.loads(self.tables["metadata"][0][1])
        self.summaries = [msgpack.unpackb(decompress(summary)) for _, summary in self.tables["summaries"]]
        self.classes = [cls for summary in self.summaries for cls in summary["classes"]]
        self.codes = [code for summary in self.summaries for code in summary["codes"]]
        self.objects, self.texts = {}, {}

    def blob(self, key):
        data = decompress(dict(self.tables["blobs"])[key])
        assert blake3(data).digest() == key
        return data

    def events(self):
        return [event for *_, events in self.tables["chunks"] for event in read_events(decompress(events))]

    def steps(self):
        """Yields (kind, frame, code, line) for each position, with the heap as it was there."""
        for summary, (_, *columns) in zip(self.summaries, self.tables["chunks"], strict=True):
            assert [blake3(column).digest() for column in columns] == summary["checks"]
            heap = self.apply_heap(Stream(decompress(columns[1])))
            due = next(heap)
            stream, frames = Stream(decompress(columns[0])), Ids()
            frame = code = 0
            for index in range(summary["steps"]):
                while due <= index:
                    due = next(heap)
                tag = stream.read(1)[0]
                if tag & 0x10:
                    stream.number()
                if tag & 0x20:
                    frame, code = frames.read(stream), stream.number()
                yield (tag & 0x0F, None, None, None) if tag & 0x40 else (tag & 0x0F, frame, code, stream.number())
            for _ in heap:
                pass

    def apply_heap(self, data):
        """Yields the step from which each record holds, and applies the record when resumed."""
        structure = Stream(data.read(data.number()))
        number, subjects, references, step = structure.number, Ids(), Ids(), 0
        self.recent = [0] * 8

        def values():
            return [self.read_value(structure, data, references) for _ in range(number())]

        while kind := structure.read(1):
            step += number()
            yield step
            subject = subjects.read(structure)
            match kind[0]:
                case 0:
                    self.objects[subject] = (number(), values())
                case 1:
                    cls, base = self.objects[subject - number()]
                    self.objects[subject] = (cls, base[: number()] + values())
                case 2:
                    start, removed = number(), number()
                    self.objects[subject][1][start : start + removed] = values()
                case 3:
                    text_kind, distance = number(), number()
                    base = self.texts[subject - distance][1] if distance else b""
                    self.texts[subject] = (text_kind, extended(base, data.read(number())))
                case 4:
                    text_kind, _cut = number(), number()
                    self.texts[subject] = (text_kind, self.blob(data.read(32)))
                case 5:
                    number()
                case 6:
                    index = number()
                    self.objects[subject][1][index] = self.read_value(structure, data, references)
        yield float("inf")

    def read_value(self, structure, data, references):
        match tag := structure.read(1)[0]:
            case 0 | 1 | 2 | 3:
                return (UNBOUND, None, False, True)[tag]
            case 4:
                return self.read_int(data, 0)
            case _ if 16 <= tag < 24:
                return self.recent[tag - 16]
            case _ if 24 <= tag < 32:
                return self.read_int(data, self.recent[tag - 24])
            case 5:
                return struct.unpack("<d", data.read(8))[0]
            case 6 | 7:
                return Reference(references.read(structure))
            case 8:
                return self.classes[structure.number()]["name"]
            case 9:
                return self.classes[structure.number()]["name"], data.number()
        return decode_text(tag - 10, data.read(structure.number()))

    def read_int(self, data, base):
        coded = data.number()
        number = (base + ((coded >> 1) ^ -(coded & 1)) + 2**63) % 2**64 - 2**63
        if abs(number) > 127:
            self.recent = [number, *self.recent[:7]]
        return number

    def build(self, value):
        """Plain data as itself, and any other object as a dict of its fields."""
        if not isinstance(value, Reference):
            return value
        if value in self.texts:
            return decode_text(*self.texts[value])
        cls, values = self.objects[value]
        fields, values = self.classes[cls]["fields"], [self.build(value) for value in values]
        items = values[len(fields) :]
        match self.classes[cls]["kind"]:
            case "list":
                return items
            case "tuple":
                return tuple(items)
            case "dict":
                return dict(zip(items[::2], items[1::2], strict=True))
        return dict(zip(fields, values, strict=False))

    def variables(self, frame):
        code, _, _, _, _, _, *values = self.objects[frame][1]
        pairs = zip(self.codes[code]["variables"], values, strict=True)
        return {name: self.build(value) for name, value in pairs if value is not UNBOUND}
