"""A record-and-replay time-travel debugger for LangGraph agents.

`record` records a block or a function, and `start` and `stop` all that lies between them. `set_trace` marks a place.
`rerun` serves a trace's answers to a block.

PYTEST_DONT_REWRITE keeps pytest from warning when `adb record` has imported this package before it.
"""

# Until LangGraph is loaded, this package imports only what every interpreter has loaded or built in. A module
# imported early would win over the program's own `types.py` or `queue.py`, and one imported late would lose to it.

from adb._block import Block, record, start, stop
from adb._native import RecordError
from adb._rerun.block import RerunBlock, RerunError, rerun
from adb._set_trace import set_trace
from adb._sharing import Trace

__all__ = ["Block", "RecordError", "RerunBlock", "RerunError", "Trace", "record", "rerun", "set_trace", "start", "stop"]
