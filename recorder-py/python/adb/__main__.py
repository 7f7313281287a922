"""The `adb` command."""

import _signal  # type: ignore[import-not-found]  # Built in, so that no file in the working folder can shadow it.
import sys

from adb import _native


def main() -> None:
    """Runs the command line and exits with its status."""
    # Python's handler only sets a flag, which nothing reads while Rust runs.
    if _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler:
        _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    sys.exit(_native.main(sys.argv[1:], sys.executable))


if __name__ == "__main__":
    main()
