"""The message alone is to come near the cause that each of these programs states."""

import io
import runpy
from contextlib import redirect_stdout
from pathlib import Path

BUGS = Path(__file__).parents[3] / "fixtures/bugs"


def run(name):
    with redirect_stdout(io.StringIO()):
        runpy.run_path(str(BUGS / f"{name}.py"), run_name="__main__")


def dropped_key():
    """dropped-key: `triage` returned `severity` = 'urgent'…no value for `priority` and chose `backlog`"""
    run("dropped_key")


def goto_plus_edge():
    """goto-and-edge: `moderate` chose `reject`…static edge to `publish` fired too"""
    run("goto_plus_edge")


def mutating_reducer():
    """
    state-mutated: The reducer `merge_cart` changed `cart` in place…`current.extend(added)`
    …`add_item` twice…which left ['desk', 'lamp', 'lamp']
    """
    run("mutating_reducer")


def retry_loop():
    """
    endless-loop: write_sql → validate → write_sql…`route` read `errors` = ['unknown table: order']
    …`validate` last wrote [] to it, and its reducer merged
    crash: GraphRecursionError
    """
    run("retry_loop")


def send_uneven_join():
    """join-ran-twice: `digest` ran in step 3…again in step 4…through `translate`…from 2 to 3 items"""
    run("send_uneven_join")
