import pytest


@pytest.fixture
def replay(recording):
    """A fresh session on the module's `recording`."""
    with recording.replay() as replay:
        yield replay
