"""Changing what a task writes, for a fork's `--set` and a debugger's `set`."""

import ast
import dataclasses
import json
from typing import Any


class EditError(Exception):
    """The write cannot be changed in that way."""


def parse_value(text: str) -> object:
    """JSON, or else a Python literal, or else the text itself."""
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
    return text


def edited(output: Any, values: dict[str, object], loop: Any, *, shown: str, is_node: bool) -> object:
    """What a task would have returned, had it written these values. `shown` is its name in messages."""
    from langgraph.types import Command

    # In the functional API there is no state, and a task's write is what it returns.
    if "__previous__" in loop.specs or not is_node:
        if not isinstance(output, dict):
            raise EditError(f"`{shown}` returned a {type(output).__name__}, and only a dict has keys to set")
        return output | values
    is_several = isinstance(output, list | tuple) and any(isinstance(it, Command) for it in output)
    commands = [it if isinstance(it, Command) else Command(update=it) for it in (output if is_several else [output])]
    keys = [key for key in loop.specs if not key.startswith(("__", "branch:", "join:"))]
    if (unknown := [key for key in values if key not in keys]) and not any(it.graph for it in commands):
        raise EditError(f"the state of `{shown}` has no key `{unknown[0]}`; it has {', '.join(keys) or 'none'}")
    updates = [[pair for pair in it._update_as_tuples() if pair[0] not in values] for it in commands]
    updates[-1] += values.items()
    changed = [dataclasses.replace(it, update=update) for it, update in zip(commands, updates, strict=True)]
    return changed if is_several else changed[0] if isinstance(output, Command) else dict(updates[0])
