import os
import shutil

import pytest
from hypothesis import settings

os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
# No test may reach Mozilla's registry. This is no URL, so an export that lacks a mock fails before it connects.
os.environ["DRAGOMAN_FIREFOX_REGISTRY"] = "none"
if "PYTEST_XDIST_WORKER" in os.environ:
    # There is a worker for each core already, and the thread pools of torch and BLAS spin while they wait for one.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")

import dragoman

pytest_plugins = ["tests.support.schedule", "tests.support.slow"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def zoo(pytestconfig):
    # This imports torch, which the process that only hands tests to the workers can do without.
    from tests.support.zoo import Zoo

    return Zoo(pytestconfig.cache.mkdir("zoo"))


@pytest.fixture(scope="session")
def t5(zoo):
    """The default model, as `make run` serves it."""
    with dragoman.Translator(zoo.bundle("t5-small", "int8")) as translator:
        yield translator


@pytest.fixture
def bundle_copy(zoo, tmp_path):
    """A tiny bundle that a test may damage."""
    return shutil.copytree(zoo.bundle("marian"), tmp_path / "copy")
