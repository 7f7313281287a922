"""A record-and-replay time-travel debugger for LangGraph agents."""

# Until LangGraph is loaded, this package imports only what every interpreter has loaded or built in. A module
# imported early would win over the program's own `types.py` or `queue.py`, and one imported late would lose to it.

from adb._block import record
from adb._native import RecordError

__all__ = ["RecordError", "record"]
