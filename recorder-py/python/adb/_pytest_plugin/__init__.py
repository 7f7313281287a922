"""`pytest --adb-record`: a trace for each test. pytest loads this in every run, so the rest waits for the flag."""

import pytest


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


def pytest_configure(config: pytest.Config) -> None:
    if (mode := config.getoption("adb_record")) == "off":
        return
    from adb._pytest_plugin.folder import Folder
    from adb._pytest_plugin.recorder import Recorder
    from adb._pytest_plugin.reporter import Reporter

    folder = Folder(config.invocation_params.dir / config.getoption("adb_dir"))
    config.pluginmanager.register(Recorder(folder, keeps_all=mode == "all"), "adb-recorder")
    if not hasattr(config, "workerinput"):  # An xdist worker's reports go to the process that started it.
        config.pluginmanager.register(Reporter(folder), "adb-reporter")
