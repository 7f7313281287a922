"""Recording tests, and serving traces to them. pytest loads this in every run, so the recorder waits for its flag."""

import sys

import pytest

from adb._pytest_plugin import reruns


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("adb", "recording tests with adb")
    group.addoption(
        "--adb-record",
        choices=("failed", "all", "off"),
        default="off",
        help="Record each test, and keep the traces of those that failed, or of all.",
    )
    group.addoption(
        "--adb-dir", default="adb-traces", metavar="FOLDER", help="Where the traces go (default: %(default)s)."
    )
    group.addoption(
        "--adb-rerecord",
        action="store_true",
        help="Run the tests that use adb_rerun or adb.rerun for real, and record their traces anew.",
    )


def pytest_configure(config: pytest.Config) -> None:
    mode = config.getoption("adb_record")
    if mode != "off":
        _record_tests(config, keeps_all=mode == "all")
    config.addinivalue_line("markers", reruns.MARKER)
    config.pluginmanager.register(reruns.Reruns(records_anew=config.getoption("adb_rerecord")), "adb-reruns")
    is_under_adb_record = "adb._bootstrap" in sys.modules
    if mode != "off" or is_under_adb_record:
        from adb._pytest_plugin.relay import Relay

        config.pluginmanager.register(Relay(), "adb-relay")


def _record_tests(config: pytest.Config, *, keeps_all: bool) -> None:
    from adb._pytest_plugin.folder import Folder
    from adb._pytest_plugin.recorder import Recorder
    from adb._pytest_plugin.reporter import Reporter

    folder = Folder(config.invocation_params.dir / config.getoption("adb_dir"))
    config.pluginmanager.register(Recorder(folder, keeps_all=keeps_all), "adb-recorder")
    if not hasattr(config, "workerinput"):  # An xdist worker's reports go to the process that started it.
        config.pluginmanager.register(Reporter(folder), "adb-reporter")
