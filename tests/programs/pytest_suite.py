"""A user's tests, for the pytest plugin to record."""

import asyncio
import os
import unittest

import adb
import pytest


@pytest.fixture
def broken_setup():
    print("setting up")
    raise KeyError


@pytest.fixture
def broken_teardown():
    yield
    print("tearing down")
    raise KeyError


@pytest.fixture
def anyio_backend():
    return "asyncio"


def test_passes():
    pass


def test_fails():
    total = sum([1, 2])
    print("the total is", total)
    assert abs(total) == 4  # compare


def test_until_mended():
    assert "MENDED" in os.environ


def test_setup(broken_setup):
    pass


def test_teardown(broken_teardown):
    pass


def test_skipped():
    pytest.skip()


@pytest.mark.xfail
def test_xfails():
    raise KeyError


@pytest.mark.xfail(strict=True)
def test_xpasses():
    pass


@pytest.mark.parametrize("text", ["../a/b", "../a.b", "long" * 100, "long" * 101], ids=str)
def test_größe(text):
    raise KeyError


@pytest.mark.anyio
async def test_async():
    await asyncio.sleep(0)
    print("awake")
    raise KeyError


def test_capsys(capsys):
    print("mine")
    assert capsys.readouterr() == ("mine\n", "")


def test_capfd(capfd):
    print("mine")
    assert capfd.readouterr() == ("mine\n", "")


def test_records_itself(tmp_path, capsys):
    with adb.record(tmp_path / "own.adb"):
        pass
    assert os.listdir(tmp_path) == ["own.adb"]
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_moves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    raise KeyError


class Old(unittest.TestCase):
    def test_subtest(self):
        for number in (0, 1):
            with self.subTest(number):
                assert number
