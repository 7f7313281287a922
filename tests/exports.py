"""What the tests of `adb export` share."""

import json

from driver import adb


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def export(trace, format, *flags, **options):
    """The lines of an export that must succeed, read as strictly as JSON is defined."""
    result = adb("export", trace, "--format", format, *flags, **options)
    assert result.returncode == 0, result.stderr
    return [json.loads(line, parse_constant=refuse) for line in result.stdout.split("\n")[:-1]]


def only(records, **wanted):
    (found,) = [record for record in records if wanted.items() <= record.items()]
    return found


def doubts(record):
    return {doubt["path"]: doubt["doubt"] for doubt in record["doubts"]}


def attributes(owner):
    """The attributes of a span, an event or a resource in OTLP's JSON, as Python values."""

    def plain(value):
        ((kind, content),) = value.items()
        if kind == "arrayValue":
            return [plain(item) for item in content["values"]]
        return int(content) if kind == "intValue" else content

    return {attribute["key"]: plain(attribute["value"]) for attribute in owner["attributes"]}


def spans_in(requests):
    """Each span of some requests, with its attributes among its own fields."""
    scopes = [scope for request in requests for part in request["resourceSpans"] for scope in part["scopeSpans"]]
    return [span | attributes(span) for scope in scopes for span in scope["spans"]]
