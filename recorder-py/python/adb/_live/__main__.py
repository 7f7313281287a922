"""The program of `adb attach MODULE:GRAPH`."""

import sys

from adb._live import graphs

sys.exit(graphs.chat_with_target())
