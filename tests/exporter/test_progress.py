"""What an export prints during a long stage, where its output is not a terminal."""

import re
import threading
import time

import pytest

from dragoman_export import progress


@pytest.fixture
def wait_for_line(monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0.01)

    def wait(pattern):
        output, deadline = "", time.monotonic() + 30
        while not re.search(pattern, output := output + capsys.readouterr().out, re.MULTILINE):
            assert time.monotonic() < deadline, output
            time.sleep(0.01)

    return wait


def test_a_stage_is_named_at_once_and_falls_silent_when_it_ends(capsys):
    before = set(threading.enumerate())
    with progress.stage("Calibrating"):
        assert capsys.readouterr().out == "Calibrating\n"
    assert set(threading.enumerate()) <= before


def test_a_stage_that_reports_nothing_is_named_again(wait_for_line):
    with progress.stage("Downloading"):
        wait_for_line(r"^  Downloading: \d+ s so far$")


def test_a_stage_shows_how_much_is_done(wait_for_line):
    with progress.stage("Calibrating", 32) as advance:
        advance(1)
        advance(2)
        wait_for_line(r"^  Calibrating: 3 of 32$")


def test_a_failure_stops_the_other_workers():
    started, finished = threading.Event(), []

    def work(fails, advance):
        if fails:
            assert started.wait(30)
            raise KeyboardInterrupt
        started.set()
        for _ in range(3000):
            advance(1)
            time.sleep(0.01)
        finished.append(True)

    with pytest.raises(KeyboardInterrupt):
        progress.in_parallel("Translating", 3000, work, [True, False], workers=2)
    assert not finished
