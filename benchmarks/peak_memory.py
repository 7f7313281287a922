"""Reads a process's peak resident memory on Linux."""

from pathlib import Path


def peak_memory(pid):
    """In bytes, or 0 once it has ended. `getrusage` would not do, as a child's figure starts from its parent's."""
    _, found, rest = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")
    return 1024 * int(rest.split()[0]) if found else 0
