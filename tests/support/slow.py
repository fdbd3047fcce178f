"""Which tests are slow. They are left out of `make test`, whose environment lacks their packages and programs."""

import re
from pathlib import Path

import pytest

_TESTS = Path(__file__).parents[1]
# The modules here import packages that only the slow tests install, so a quick run must not even collect them.
_PATHS = [_TESTS / name for name in ("api/web", "test_deploy.py", "test_ray_serve.py")]
_FIXTURES = {"compose", "libreoffice", "postgres"}

_running = None


def _is_in_slow_path(path):
    return any(map(path.is_relative_to, _PATHS))


def pytest_ignore_collect(collection_path, config):
    selects_no_slow_test = re.match(r"not slow\b(?!.* or )|hub$", config.option.markexpr)
    return True if selects_no_slow_test and _is_in_slow_path(collection_path) else None


def pytest_itemcollected(item):
    if _is_in_slow_path(item.path) or _FIXTURES.intersection(item.fixturenames):
        item.add_marker(pytest.mark.slow)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    global _running
    _running = item


def only_in_slow_tests(what):
    """Fail the running test if it would bring `what` into the quick set."""
    if _running and not any(map(_running.get_closest_marker, ("slow", "hub"))):
        pytest.fail(f"this test uses {what}, so it must be marked slow")
