import pytest
from driver import PROGRAMS, record
from exports import export, spans_in


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("é x"), PROGRAMS / "exported.py")


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    return record(tmp_path_factory.mktemp("routes"), PROGRAMS / "routes.py", "--no-lines")


@pytest.fixture(scope="module")
def report(recording):
    return export(recording.trace, "report")


@pytest.fixture(scope="module")
def events(recording):
    return export(recording.trace, "events")


@pytest.fixture(scope="module")
def spans(recording):
    return spans_in(export(recording.trace, "otlp", "--content"))
