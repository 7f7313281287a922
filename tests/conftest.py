import pytest


@pytest.fixture
def replay(recording):
    """A fresh session on the module's `recording`."""
    with recording.replay() as replay:
        yield replay


@pytest.fixture
def bench(tmp_path):
    # Most tests never load LangChain into their own process.
    from rerunning import Bench

    return Bench(tmp_path)
