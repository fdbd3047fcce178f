"""Other programs that the slow tests run."""

import os
import shutil

import pytest

from tests.support.slow import only_in_slow_tests


def missing(what):
    """Skip the test, except in CI, which installs everything and must not pass without it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def needs(program):
    """Give the program's path."""
    only_in_slow_tests(program)
    return shutil.which(program) or missing(program)
