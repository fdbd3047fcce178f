import os
import shutil

import pytest
from hypothesis import settings

os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

from dragoman import Translator
from tests.support.zoo import Zoo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def zoo(pytestconfig):
    return Zoo(pytestconfig.cache.mkdir("zoo"))


@pytest.fixture(scope="session")
def t5(zoo):
    """The default model, as `make run` serves it."""
    with Translator(zoo.bundle("t5-small", "int8")) as translator:
        yield translator


@pytest.fixture
def bundle_copy(zoo, tmp_path):
    """A tiny bundle that a test may damage."""
    return shutil.copytree(zoo.bundle("marian"), tmp_path / "copy")
