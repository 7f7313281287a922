"""Starts the recorder in each interpreter under `adb record`, and leaves no sign of itself.

It may find itself in any Python from 2.7 on, with or without adb. So it has no functions, which would need annotations,
and imports only what start-up has already loaded.
"""

import os
import sys

FOLDER = os.path.dirname(__file__)

sys.path[:] = [entry for entry in sys.path if entry != FOLDER]
sys.path_importer_cache.pop(FOLDER, None)

# Bytecode can only have been written under PYTHONPYCACHEPREFIX.
if getattr(sys, "pycache_prefix", None) and __spec__ and __spec__.cached:
    try:
        os.remove(__spec__.cached)
        os.rmdir(os.path.dirname(__spec__.cached))
    except OSError:
        pass

this_module = sys.modules.pop(__name__)
try:
    # If there is no other, `site` takes the ImportError to mean that there was none at all.
    __import__(__name__)
finally:
    kind, cause = "too-old", sys.version.split()[0]
    try:
        if sys.hexversion >= 0x030B0000:
            kind = "not-installed"
            from adb._bootstrap import enter_process

            kind = "failed"
            enter_process(FOLDER)
            kind = ""
    except Exception as error:
        cause = str(error)
    purpose = os.path.join(FOLDER, "purpose-" + str(os.getppid()))
    if kind and os.path.exists(purpose):
        # To go on would be to make every call for real, and to pass every breakpoint.
        with open(purpose) as file:
            refusal = "adb: cannot " + file.read() + " with " + sys.executable + " (" + cause + ")"
        sys.stderr.write(refusal + "; give --python one that has this adb\n")
        sys.stderr.flush()
        open(os.path.join(FOLDER, "stopped"), "w").close()
        os._exit(2)
    if kind:
        report = "\0".join([kind, sys.executable or "Python", cause, ""])
        try:
            with open(os.path.join(FOLDER, "failures"), "ab") as failures:
                failures.write(report.encode("utf-8", "backslashreplace"))
        except Exception:
            # `adb record` has ended, and nobody is left to tell.
            pass
